"""Parquet, which PyArrow reads in the tasks."""
