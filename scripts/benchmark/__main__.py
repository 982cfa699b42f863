"""Time patmine beside tuned peers, check that the answers are equal, and print the ratios.

    python scripts/benchmark [SUITE ...] [--only TEXT]

It needs `pip install -e ".[bench]"`, and `PATMINE_DATA` naming the folder of public data sets.
"""

import argparse
from pkgutil import resolve_name

from measuring import Table

SUITES = {  # by name, so that a suite needs only its own peers
    "mllib": "on_spark:beside_mllib",
    "inputs": "on_spark:kinds_of_input",
    "shuffle": "on_spark:shuffled_bytes",
    "balance": "on_spark:task_balance",
    "kernels": "in_process:counting",
    "results": "in_process:listing",
    "algorithms": "in_process:algorithms",
    "threads": "in_process:threads",
    "rules": "rules:beside_mllib",
    "transform": "rules:transform",
    "local-rules": "rules:in_process",
    "sequences": "sequences:beside_cspade",
    "closed-sequences": "sequences:closed_beside_spmf",
    "prefixspan": "sequences:beside_mllib",
    "discriminate": "classes:discriminate",
    "accuracy": "classes:accuracy",
    "nightly": "nightly:beside_mllib",
    "shapes": "shapes:alone",
    "episodes": "windows:episodes",
    "motifs": "windows:motifs",
    "graphs": "graphs:beside_gbolt",
    "reading": "reading:reading",
    "scale": "scale:growth",
    "skew": "scale:skew",
    "trees": "trees:beside_peers",
    "interfaces": "interfaces:each_feature",
}

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)} (default: all)")
parser.add_argument("--only", default="", help="run the cases whose name matches this regular expression")
parser.add_argument("--patience", type=float, default=3600, help="seconds after which MLlib is stopped")
arguments = parser.parse_args()
for name in arguments.suites or SUITES:
    with Table(name, arguments.only, arguments.patience) as table:
        resolve_name(SUITES[name])(table)
