#!/usr/bin/env bash
# usage: bench/gpu_check.sh OUTDIR [BUILD_TREE]
#
# Runs the tests, compute-sanitizer and the benchmarks on this machine's GPU, and leaves up to
# eight files in OUTDIR. The programs come from BUILD_TREE, from the archive of gpu_pack.sh that
# this script came in, or from build/.
#
# It ends within ten minutes: the limits below add up to 560 s, and each allows 2 s more to stop.
# A step that fails is recorded in summary.txt, the others still run, and the exit status is 1.
set -euo pipefail

if (($# < 1 || $# > 2)) || [[ $1 == -* ]]; then
  echo "usage: bench/gpu_check.sh OUTDIR [BUILD_TREE]" >&2
  exit 2
fi
out=$1
root=$(realpath "$(dirname "$0")/..")
[[ -d $root/vendor ]] || root+=/build
root=$(realpath "${2:-$root}")
bin=$root/bin
module=$root/lib/libgprelm_cuda.so
status=0

limited() {
  timeout --kill-after=2 "$@"
}

# record NAME VERDICT
record() {
  printf '%-20s %s\n' "$1" "$2" | tee -a "$out/summary.txt"
  [[ $2 == passed* ]] || status=1
}

# step NAME SECONDS LOG COMMAND...
step() {
  local name=$1 limit=$2 log=$out/$3 start=$SECONDS code=0
  shift 3
  echo "== $name" >>"$log"
  limited "$limit" "$@" >>"$log" 2>&1 </dev/null || code=$?
  if ((code == 0)); then
    record "$name" "passed in $((SECONDS - start)) s"
  elif ((SECONDS - start >= limit)); then
    record "$name" "FAILED: stopped at its limit of $limit s; see $log"
  else
    record "$name" "FAILED with status $code; see $log"
  fi
}

# The toolkit's library folders, then those of NVIDIA's Python wheels.
cuda_folders() {
  local toolkit
  for toolkit in "${CUDA_HOME:-/usr/local/cuda}" /usr/local/cuda; do
    printf '%s\n' "$toolkit/lib64" "$toolkit/lib"
  done
  limited 5 python3 -c 'import glob, nvidia
for root in nvidia.__path__: print(*glob.glob(root + "/*/lib"), sep="\n")' 2>/dev/null || true
}

set_library_path() {
  local folders=()
  [[ ! -d $root/vendor ]] || folders+=("$root/vendor")
  [[ -z ${LD_LIBRARY_PATH:-} ]] || folders+=("$LD_LIBRARY_PATH")
  if [[ $(ldd "$module") == *"not found"* ]]; then
    mapfile -t -O ${#folders[@]} folders < <(cuda_folders | grep .)
  fi
  LD_LIBRARY_PATH=$(IFS=: && echo "${folders[*]}")
  export LD_LIBRARY_PATH
}

# describe_machine BIN MODULE. A tool that is missing leaves its error in the record.
# shellcheck disable=SC2317 # A step calls it.
describe_machine() {
  date -u
  uname -srm
  grep -m 1 'model name' /proc/cpuinfo
  nvidia-smi
  nvcc --version
  compute-sanitizer --version
  ldd "$1/gprelm_tests" "$2"
  env | grep -E '^(GPRELM|CUBLAS|CUSOLVER|CUDA)_'
  "$1/gprelm" --version
}

check_device() {
  step machine 10 machine.txt bash -c "$(declare -f describe_machine); describe_machine \"\$@\"" \
    describe_machine "$bin" "$module"
  step devices 20 machine.txt "$bin/gprelm" devices
  local gpu
  gpu=$(grep -m 1 '^cuda:0 ' "$out/machine.txt" || true)
  if [[ $gpu == *"test double"* ]]; then
    record gpu "FAILED: the test double is not a GPU; take it off LD_LIBRARY_PATH"
    exit 1
  elif [[ -z $gpu || $gpu == *unavailable:* ]]; then
    record gpu "FAILED: there is none; see $out/machine.txt"
  else
    record gpu "passed: $gpu"
  fi
}

# sanitize TOOL [OPTION...]
sanitize() {
  step "$1" 35 sanitizer.log compute-sanitizer --error-exitcode 1 --tool "$@" \
    "$bin/gprelm_tests" --gtest_filter='*Operations*cuda'
}

# benchmark GROUP SECONDS
benchmark() {
  step "benchmark $1" "$2" benchmarks.log "$bin/gprelm_bench_cuda" --benchmark_filter="^$1" \
    --benchmark_out="$out/$1.json"
}

if [[ ! -f $module ]]; then
  echo "gpu_check.sh: $module is missing; run cmake/bootstrap.sh test with nvcc on the PATH" >&2
  exit 1
fi
mkdir -p "$out"
rm -f "$out"/{{summary,machine}.txt,{tests,sanitizer,benchmarks}.log,{primal,dual,predict}.json}
export GPRELM_REQUIRE_GPU=1 PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
set_library_path

check_device
step tests 160 tests.log "$bin/gprelm_tests" --gtest_filter='*cuda'
sanitize memcheck
sanitize initcheck
# These two judge each kernel alone, so cuBLAS's and cuSOLVER's need not be slowed down.
sanitize racecheck --kernel-name kns=gprelm
sanitize synccheck --kernel-name kns=gprelm
benchmark primal 130
benchmark dual 70
benchmark predict 25
exit $status
