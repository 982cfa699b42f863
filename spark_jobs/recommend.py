"""spark-submit spark_jobs/recommend.py INPUT --min-support 0.01 -o OUT"""

import sys

from patmine_dist.cli.app import main

main(["recommend", *sys.argv[1:]])
