"""Retail data and jobs."""
