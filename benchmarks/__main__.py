"""python -m benchmarks [--scale 0.1] [--only TEXT] [suite ...]"""

import argparse
import importlib

from benchmarks.harness import HEADER, rows

SUITES = ["shrinkage", "likelihood", "regression", "nested", "decisions", "large"]

parser = argparse.ArgumentParser(description="Time eb_sql beside its baselines.")
parser.add_argument("suites", nargs="*", default=SUITES, help=f"default: {' '.join(SUITES)}")
parser.add_argument("--scale", type=float, default=1.0, help="multiplies the size of each input")
parser.add_argument("--only", default="", help="run the cases whose names contain this text")
arguments = parser.parse_args()

print(HEADER)
for suite in arguments.suites:
    for case in importlib.import_module(f"benchmarks.{suite}").cases(arguments.scale):
        if arguments.only in case.name:
            print(*rows(case), sep="\n", flush=True)
