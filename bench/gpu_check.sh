#!/usr/bin/env bash
# usage: [STEPS=REGEX] [DEADLINE=SECONDS] bench/gpu_check.sh OUTDIR [BUILD_TREE]
#
# Runs the tests, the benchmarks and NVIDIA's tools on this machine's GPU, and leaves up to six
# files in OUTDIR; docs/gpu-check.md describes them. The programs come from BUILD_TREE, from the
# archive of gpu_pack.sh that this script came in, or from build/.
#
# It ends within ten minutes, or a few seconds after DEADLINE. A step that fails or is stopped is
# recorded in summary.txt, the others still run, and the exit status is 1. A step that needs what
# the host lacks is recorded as not run, which is no failure. STEPS chooses steps by their names.
set -euo pipefail

deadline=${DEADLINE:-580}
if (($# < 1 || $# > 2)) || [[ $1 == -* || ! $deadline =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: [STEPS=REGEX] [DEADLINE=SECONDS] bench/gpu_check.sh OUTDIR [BUILD_TREE]" >&2
  exit 2
fi
out=$1
here=$(realpath "$(dirname "$0")")
root=$(dirname "$here")
[[ -d $root/vendor ]] || root+=/build
root=$(realpath "${2:-$root}")

# shellcheck source=bench/gpu_check/schedule.sh
source "$here/gpu_check/schedule.sh"
# shellcheck source=bench/gpu_check/steps.sh
source "$here/gpu_check/steps.sh"

# Every step needs a GPU, so without one the check ends here.
require_gpu() {
  run_step machine 15 machine.txt describe_machine
  run_step devices 30 machine.txt ours "$root/bin/gprelm" devices
  local gpu
  gpu=$(grep -m 1 -E '^cuda(:0)? ' "$out/machine.txt" | tr -s ' ' || true)
  if [[ $gpu == *"test double"* ]]; then
    record gpu "FAILED: the test double is not a GPU; take it off LD_LIBRARY_PATH"
  elif [[ -z $gpu || $gpu == *unavailable:* ]]; then
    record gpu "FAILED: there is none (${gpu:-see machine.txt})"
  else
    record gpu "passed: $gpu"
    return
  fi
  exit 1
}

# After a kernel's fault CUDA refuses all further work in that process, so each suite has its own.
plan_suite() {
  plan "tests $1" "$2" tests.log tests "$1.*cuda"
}

# plan_benchmark KEY WEIGHT FILTER
plan_benchmark() {
  plan "benchmark $1" "$2" benchmarks.log benchmark "$1" "$3"
}

# First comes what the test double cannot tell. A weight is a generous guess of the seconds.
plan_steps() {
  # Whether cuBLAS's INT8 products are exact, and how fast they are.
  plan_suite WholeGrams 12
  plan "tests int8 single" 5 tests.log int8_by single
  plan "tests int8 kernel" 5 tests.log int8_by kernel
  plan_suite Rounding 12
  plan_suite Fast 15
  plan_benchmark whole_syrk 15 operation/whole_syrk
  plan_benchmark precision 30 precision

  # What a user meets first.
  plan_benchmark default 45 default
  plan_benchmark cold_start 25 cold_start
  plan_benchmark small 8 small
  plan "arrays torch" 40 tests.log arrays torch # The first may have to compile the Python module.
  plan "arrays cupy" 20 tests.log arrays cupy
  plan "arrays jax" 20 tests.log arrays jax
  plan "profile fast" 15 profile.txt profile --layer random --hidden 1024 --sigma 1 --precision fast
  plan "profile default" 20 profile.txt profile

  local suite
  while read -r suite; do
    [[ $suite =~ ^(WholeGrams|Rounding|Fast)$ ]] || plan_suite "$suite" 4
  done <"$scratch/suites"
  plan "benchmark command" 15 benchmarks.log bench_command

  local kernels='Operations.*cuda:Rounding.*cuda:WholeGrams.Ragged*cuda:Matrices.OfOneTable*cuda'
  local outputs='DeviceOutputs.Ragged*cuda'
  # The library checks every call's status itself, and some tests make calls fail on purpose.
  plan memcheck 10 tests.log sanitize "$kernels:$outputs" memcheck --report-api-errors no
  # One of the kernels of cuSOLVER's QR reads memory that nothing has written.
  plan initcheck 15 tests.log sanitize "$kernels:$outputs-Operations.Qr*" initcheck
  # The outputs' kernels share no memory, and would take longer here than all the others.
  plan racecheck 20 tests.log sanitize_own "$kernels" racecheck
  plan synccheck 10 tests.log sanitize_own "$kernels:$outputs" synccheck

  plan_benchmark primal 60 primal
  plan_benchmark stream 40 stream
  plan_benchmark dual 35 'dual|rbf'
  plan "peer pytorch" 40 benchmarks.log peer pytorch
  plan "peer gpytorch" 25 benchmarks.log peer gpytorch
  plan_benchmark blocks 20 'predict|operation/[^w]'
}

if [[ ! -f $root/lib/libgprelm_cuda.so ]]; then
  echo "gpu_check.sh: $root/lib/libgprelm_cuda.so is missing; run cmake/bootstrap.sh test with" \
    "nvcc on the PATH" >&2
  exit 1
fi
mkdir -p "$out"
# Time on a card is scarce, so what an earlier run left is kept, as NAME.1 and so on.
for file in "$out"/{{summary,machine,profile}.txt,{tests,benchmarks}.log,benchmarks.json}; do
  [[ -e $file ]] || continue
  for ((number = 1; ; ++number)); do [[ -e $file.$number ]] || break; done
  mv "$file" "$file.$number"
done
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export GPRELM_REQUIRE_GPU=1 GPRELM_LARGE_TESTS=1 PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin

find_libraries
require_gpu
touch "$scratch/suites"
run_step suites 10 tests.log list_suites
plan_steps
((${#step_names[@]} > 0)) || record steps "FAILED: STEPS='${STEPS:-}' names no step"
run_plan
exit $status
