#!/usr/bin/env bash
# Tests gpu_check.sh on stand-ins for our programs and the host's: some pass, some fail, some hang,
# and some are missing.
# shellcheck disable=SC2016 # The stand-ins expand their own variables.
set -euo pipefail

python=$(python3 -c 'import sys; print(sys.executable)') || exit 77
check=$(realpath "$(dirname "$0")")/gpu_check.sh
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir -p tree/{bin,lib,vendor} host
touch tree/lib/libgprelm_cuda.so

# The check sees only these of the machine's programs, and so none of NVIDIA's.
for tool in bash cat chmod date dirname env grep head ldd mkdir mktemp mv paste realpath rm sed \
  sleep tail tee timeout touch tr uname wc; do
  ln -s "$(type -P $tool)" host/
done

# stand_in PATH SCRIPT
stand_in() {
  printf '#!/usr/bin/env bash\n%s\n' "$2" >"$1"
  chmod +x "$1"
}

stand_in tree/bin/gprelm 'case $1 in
  devices) echo "${GPU:-cuda:0    A stand-in; 1.0 GiB free}" ;;
  bench) printf "{\n  \"results\": []\n}\n" ;;
  libraries) echo "our program sees <$LD_LIBRARY_PATH>" ;;
esac'
stand_in tree/bin/gprelm_tests 'case $* in
  *--gtest_list_tests*) printf "%s.\n  Case/cuda\n" Rounding Fast Early Late ;;
  *="${FAILS:-none}".*) exit 3 ;;
  *="${HANGS:-none}".* | *="${ALSO_HANGS:-none}".*) trap "" TERM && sleep 100 ;;
  *="${EMPTY:-none}".*) echo "Running 0 tests" ;;
  *="${SKIPS:-none}".*) echo "[  PASSED  ] 0 tests." ;;
  *) sleep "${TEST_SECONDS:-0}" ;;
esac'
stand_in tree/bin/gprelm_bench_cuda 'file=${2#*=}
case $1 in
  *"${BREAKS:-none}"*) printf "{\n  \"benchmarks\": [\n" >"$file" && exit 3 ;;
  *) printf "{\n  \"benchmarks\": []\n}\n" >"$file" ;;
esac
[[ $1 != *"${HANGS:-none}"* ]] || sleep 100'

fail() {
  echo "FAILED: $*" >&2
  cat out/summary.txt >&2
  exit 1
}

# run_check STATUS [SETTING...]
run_check() {
  local status=0
  env -i PATH="$scratch/host" CUDA_HOME="$scratch/none" "${@:2}" "$check" out tree >printed 2>&1 ||
    status=$?
  ((status == $1)) || fail "status $status with '${*:2}': $(cat printed)"
}

# expect STEP VERDICT
expect() {
  grep -qE "^$1 +$2" out/summary.txt || fail "'$1' should be recorded as '$2'"
}

json_keys() {
  "$python" -c 'import json; print(*json.load(open("out/benchmarks.json")))'
}

echo "A host without any of the tools passes, and the steps that need a device most come first."
run_check 0
expect memcheck "not run: compute-sanitizer is not installed"
expect "profile fast" "not run: neither nsys nor ncu"
expect "arrays jax" "not run: python3 is not installed"
expect "peer pytorch" "not run: python3 is not installed"
expect "tests Late" passed
[[ $(json_keys) == "whole_syrk precision default cold_start small command "* ]] || fail "JSON"

echo "A failure spoils neither the other suites nor the JSON."
run_check 1 STEPS='tests|benchmark [dp]' FAILS=Early EMPTY=Fast SKIPS=Rounding BREAKS=default
grep -q "^memcheck" out/summary.txt.1 || fail "the first run's files should be kept"
expect "tests Early" "FAILED with status 3"
expect "tests Fast" FAILED
expect "tests Rounding" "not run: every case was skipped"
expect "tests Late" passed
expect "benchmark default" "FAILED with status 3"
[[ $(json_keys) == "precision primal dual" ]] || fail "JSON after a failure"

echo "Steps that hang, even through SIGTERM, leave time for the others."
run_check 1 DEADLINE=14 STEPS='Rounding|benchmark (small|primal|dual)|Late' HANGS=small \
  ALSO_HANGS=Rounding
expect "tests Rounding" "FAILED: stopped at its limit"
expect "benchmark small" "FAILED: stopped at its limit"
expect "benchmark dual" passed
[[ $(json_keys) == "small primal dual" ]] || fail "JSON after a stop"

echo "Even if every test hangs, the deadline holds."
start=$SECONDS
run_check 1 DEADLINE=3 TEST_SECONDS=100
((SECONDS - start <= 3 + 5)) || fail "it took $((SECONDS - start)) s"
expect "benchmark blocks" "FAILED: no time was left"

echo "A sanitizer's finding is a failure, but its refusal of the device is not."
stand_in host/compute-sanitizer 'case $* in
  *memcheck*) echo "========= Invalid __global__ write" ;;
  *) echo "========= Error: Device not supported." ;;
esac
exit 1'
stand_in host/ncu 'echo "==ERROR== ERR_NVGPUCTRPERM" && exit 1'
run_check 1 STEPS='memcheck|racecheck|profile fast'
expect memcheck "FAILED with status 1"
expect racecheck "not run: .*Device not supported"
expect "profile fast" "not run: .*ERR_NVGPUCTRPERM"

echo "The packed libraries reach our programs, but not the Python that starts them."
stand_in host/python3 'echo "Python sees <${LD_LIBRARY_PATH:-}>"
[[ $* != *--bin* ]] || "${*: -1}/gprelm" libraries'
run_check 0 STEPS='peer pytorch|arrays torch' LD_LIBRARY_PATH=/theirs
grep -qF "our program sees <$(realpath tree)/vendor:/theirs>" out/benchmarks.log || fail "our path"
[[ $(grep -h 'Python sees' out/*.{log,txt} | sort -u) == "Python sees </theirs>" ]] || fail "Python's path"

echo "Without a GPU, or with the test double, nothing runs."
run_check 1 GPU="cuda      unavailable: no driver"
expect gpu "FAILED: there is none .*no driver"
[[ ! -e out/tests.log ]] || fail "tests ran without a GPU"
run_check 1 GPU="cuda:0    test double"
expect gpu "FAILED: the test double is not a GPU"
run_check 1 STEPS=misspelt
expect steps "FAILED: .* names no step"
