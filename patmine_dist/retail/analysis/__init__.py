"""From a window of line items to the nightly tables."""

from patmine_dist.retail.analysis.lines import source_of, window_lines
from patmine_dist.retail.analysis.steps import analyse

__all__ = ["analyse", "source_of", "window_lines"]
