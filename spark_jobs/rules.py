"""spark-submit spark_jobs/rules.py INPUT --min-support 0.01 -o OUT"""

import sys

from patmine_dist.cli.app import main

main(["rules", *sys.argv[1:]])
