#!/usr/bin/env bash
# usage: bench/stopped_test.sh BENCHMARK_PROGRAM
#
# A benchmark program that is killed must leave whole JSON, with what it had measured.
set -euo pipefail

type -P python3 >/dev/null || exit 77
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
results=$scratch/results.json

"$1" --benchmark_filter=^operation --benchmark_repetitions=50 \
  --benchmark_report_aggregates_only --benchmark_out="$results" >/dev/null &
program=$!
while kill -0 $program && ! grep -qs '"name": "operation/low_keys' "$results"; do sleep 0.05; done
kill -KILL $program
status=0
wait $program || status=$?
((status == 137)) || {
  echo "The program ended with status $status before it could be killed" >&2
  exit 1
}
python3 -c 'import json, sys
assert json.load(open(sys.argv[1]))["benchmarks"][0]["seconds"] > 0' "$results"
