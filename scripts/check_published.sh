#!/bin/sh
# For a CI job: run each method that has a published row which can be checked, and check it.
# With a config as its argument, it runs and checks that instead.
# Exits 0 if they agree, 1 if a run failed, 2 on bad input, and 3 if a figure differs.
set -eu

results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT

if [ $# -gt 0 ]; then
    dasuite sweep "$@" --out "$results"
else
    sweeps=$(python -c '
from dasuite.report.published import checkable_methods

for (benchmark, splits), methods in checkable_methods().items():
    print("--benchmark", benchmark, "--splits", splits, *(f"--method {m}" for m in methods))
')
    echo "$sweeps" | while read -r options; do
        # shellcheck disable=SC2086 # the options are meant to be split
        dasuite sweep leaderboard $options --out "$results"
    done
fi
dasuite check "$results" --against published
