"""Drop-in replacements for the classes of `pyspark.ml.fpm`."""

from patmine_dist.ml.fpgrowth import FPGrowth, FPGrowthModel

__all__ = ["FPGrowth", "FPGrowthModel"]
