"""spark-submit spark_jobs/nightly.py CONFIG --as-of 2025-06-30"""

import sys

from patmine_dist.cli.app import main

main(["nightly", *sys.argv[1:]])
