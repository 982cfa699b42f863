"""spark-submit spark_jobs/itemsets.py INPUT --min-support 0.01 -o OUT"""

import sys

from patmine_dist.cli.app import main

main(["itemsets", *sys.argv[1:]])
