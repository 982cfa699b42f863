"""Publish each run in a fresh folder, and make it visible in one step."""

from patmine_dist.retail.publishing.runs import latest_run, remove_old_runs

__all__ = ["latest_run", "remove_old_runs"]
