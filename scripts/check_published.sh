#!/bin/sh
# For a CI job: run a config (by default the leaderboard) and check it against the published tables.
# Exits 0 if they agree, 1 if a run failed, 2 on bad input, and 3 if a figure differs.
set -eu

results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT

dasuite sweep "${1:-leaderboard}" --out "$results"
dasuite check "$results" --against published
