#!/usr/bin/env bash
# usage: [STEPS=REGEX] bench/gpu_check.sh OUTDIR [BUILD_TREE]
#
# Runs the tests, compute-sanitizer, the benchmarks and the peers on this machine's GPU, and leaves
# up to eight files in OUTDIR. The programs come from BUILD_TREE, from the archive of gpu_pack.sh
# that this script came in, or from build/.
#
# It ends within ten minutes. A step that fails, or for which no time is left, is recorded in
# summary.txt, the others still run, and the exit status is 1. A peer that is not installed is
# recorded as not run, which is no failure. STEPS chooses steps by their names in summary.txt.
set -euo pipefail

if (($# < 1 || $# > 2)) || [[ $1 == -* ]]; then
  echo "usage: [STEPS=REGEX] bench/gpu_check.sh OUTDIR [BUILD_TREE]" >&2
  exit 2
fi
out=$1
here=$(realpath "$(dirname "$0")")
root=$(dirname "$here")
[[ -d $root/vendor ]] || root+=/build
root=$(realpath "${2:-$root}")
bin=$root/bin
module=$root/lib/libgprelm_cuda.so
deadline=580
not_installed=77
status=0

limited() {
  timeout --kill-after=2 "$@"
}

# record NAME VERDICT
record() {
  printf '%-20s %s\n' "$1" "$2" | tee -a "$out/summary.txt"
  [[ $2 == passed* || $2 == "not run"* ]] || status=1
}

# step NAME SECONDS LOG COMMAND...
step() {
  local name=$1 limit=$2 log=$out/$3 start=$SECONDS code=0
  shift 3
  [[ $name =~ ${STEPS:-} || $log == */machine.txt ]] || return 0
  ((limit <= deadline - start)) || limit=$((deadline - start))
  if ((limit <= 0)); then
    record "$name" "FAILED: no time was left; run it again with STEPS='$name'"
    return
  fi
  echo "== $name" >>"$log"
  limited "$limit" "$@" >>"$log" 2>&1 </dev/null || code=$?
  if ((code == 0)); then
    record "$name" "passed in $((SECONDS - start)) s"
  elif ((code == not_installed)); then
    record "$name" "not run: it is not installed; see $log"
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
  step "$1" 35 tests.log compute-sanitizer --error-exitcode 1 --tool "$@" \
    "$bin/gprelm_tests" --gtest_filter='*Operations*cuda'
}

# benchmark NAME SECONDS FILTER
benchmark() {
  step "benchmark $1" "$2" benchmarks.log "$bin/gprelm_bench_cuda" --benchmark_filter="^($3)" \
    --benchmark_out="$out/$1.json"
}

# peer NAME SECONDS
peer() {
  if limited 3 python3 -c 'import numpy' 2>/dev/null; then
    step "peer $1" "$2" benchmarks.log python3 -uB "$here/gpu_peers.py" "$1" --bin "$bin"
  else
    record "peer $1" "not run: there is no python3 with NumPy"
  fi
}

if [[ ! -f $module ]]; then
  echo "gpu_check.sh: $module is missing; run cmake/bootstrap.sh test with nvcc on the PATH" >&2
  exit 1
fi
mkdir -p "$out"
rm -f "$out"/{{summary,machine}.txt,{tests,benchmarks}.log,{primal,stream,dual,blocks}.json}
export GPRELM_REQUIRE_GPU=1 PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
set_library_path

check_device
step tests 160 tests.log "$bin/gprelm_tests" --gtest_filter='*cuda'
sanitize memcheck
sanitize initcheck
# These two judge each kernel alone, so cuBLAS's and cuSOLVER's need not be slowed down.
sanitize racecheck --kernel-name kns=gprelm
sanitize synccheck --kernel-name kns=gprelm
benchmark primal 130 primal
benchmark stream 90 stream
benchmark dual 120 'dual|rbf'
peer pytorch 90
peer gpytorch 60
benchmark blocks 60 'predict|operation'
exit $status
