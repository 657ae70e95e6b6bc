#!/bin/sh
# For a CI job: run every published cell that can be checked, or else a config, and check them.
# Exits 0 if they agree, 1 if a run failed, 2 on bad input, and 3 if a figure differs.
set -eu

results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT

# A check counts only the folder's last sweep.
sweep_and_check() {
    dasuite sweep "$@" --out "$results"
    dasuite check "$results" --against published
}

sweep() {
    benchmark=$1 splits=$2
    shift 2
    for method; do
        set -- "$@" --method "$method"
        shift
    done
    sweep_and_check leaderboard --benchmark "$benchmark" --splits "$splits" "$@"
}

if [ $# -gt 0 ]; then
    sweep_and_check "$@"
else
    sweep surf random nn pca jda tca tjm jgsa meda easytl dice
    sweep surf official nn dice
    sweep coil random nn pca tca jda dice
    sweep digits random nn pca tca jda artl
    sweep reviews random easytl
fi
