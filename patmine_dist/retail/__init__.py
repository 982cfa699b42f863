"""The nightly retail job."""

from typing import TYPE_CHECKING, Any

from patmine_dist.retail.publishing import latest_run, remove_old_runs

if TYPE_CHECKING:
    from patmine_dist.retail.nightly import run_nightly

__all__ = ["latest_run", "remove_old_runs", "run_nightly"]


def __getattr__(name: str) -> Any:
    """Load the job on first use, so that a reader of runs does not wait for Spark and Numba."""
    if name != "run_nightly":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from patmine_dist.retail.nightly import run_nightly

    return run_nightly
