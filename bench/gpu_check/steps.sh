# shellcheck shell=bash
# What the steps of gpu_check.sh do. Each function's status is its step's, and it runs without
# `set -e`. gpu_check.sh sources this file, and sets `here`, `root`, `out` and `scratch`.
# shellcheck disable=SC2154 # gpu_check.sh shares these variables.

# The toolkit's library folders, then those of NVIDIA's Python wheels.
cuda_folders() {
  local toolkit
  for toolkit in "${CUDA_HOME:-/usr/local/cuda}" /usr/local/cuda; do
    printf '%s\n' "$toolkit/lib64" "$toolkit/lib"
  done
  timeout 5 python3 -c 'import glob, nvidia
for root in nvidia.__path__: print(*glob.glob(root + "/*/lib"), sep="\n")' 2>/dev/null || true
}

# Sets two library paths. `host_path` is the host's own, with NVIDIA's folders if our module needs
# them. `our_path` starts with the packed libraries too. It must not reach the host's Python, whose
# packages may need a later libstdc++ than ours.
find_libraries() {
  host_path=${LD_LIBRARY_PATH:-}
  if [[ $(ldd "$root/lib/libgprelm_cuda.so" 2>&1) =~ lib(cu|nv)[^[:space:]]*\ =\>\ not\ found ]]; then
    host_path+=${host_path:+:}$(cuda_folders | grep . | paste -s -d :)
  fi
  our_path=$host_path
  [[ ! -d $root/vendor ]] || our_path=$root/vendor${host_path:+:}$host_path
}

# Runs one of our programs, or a tool that runs one.
ours() {
  LD_LIBRARY_PATH=$our_path limited "$@"
}

host_python() {
  need python3 || return
  LD_LIBRARY_PATH=$host_path limited python3 -uB "$@"
}

# A tool that is missing leaves its error in the record.
describe_machine() {
  date -u
  uname -srm
  grep -m 1 'model name' /proc/cpuinfo
  limited nvidia-smi
  local tool
  for tool in nvcc compute-sanitizer nsys ncu python3; do limited "$tool" --version; done
  ours ldd "$root/bin/gprelm_tests" "$root/lib/libgprelm_cuda.so"
  env | grep -E '^(GPRELM|CUBLAS|CUSOLVER|CUDA)_'
  ours "$root/bin/gprelm" --version
}

# Writes the names of the suites that have cases for a GPU to $scratch/suites.
list_suites() {
  ours "$root/bin/gprelm_tests" --gtest_list_tests --gtest_filter='*cuda' >"$scratch/cases" &&
    sed -n 's/^\([A-Za-z0-9_/]*\)\..*/\1/p' "$scratch/cases" | tee "$scratch/suites" | grep .
}

# tests FILTER [TOOL...]
tests() {
  local code=0
  ours "${@:2}" "$root/bin/gprelm_tests" --gtest_filter="$1" >"$scratch/tests" 2>&1 || code=$?
  cat "$scratch/tests"
  ((code == 0)) || return $code
  # To GoogleTest, a filter that a renaming has left empty is a success, and so is skipping.
  ! grep -q 'Running 0 tests' "$scratch/tests" || return 1
  if grep -q 'PASSED  ] 0 tests' "$scratch/tests"; then
    echo "every case was skipped"
    return "$cannot_run"
  fi
}

# unless_refused PATTERN COMMAND...
# Some hosts keep debugging tools from the card. A tool that fails with PATTERN has found no fault.
unless_refused() {
  local code=0
  "${@:2}" >"$scratch/tool" 2>&1 || code=$?
  cat "$scratch/tool"
  if ((code != 0)) && grep -m 1 -E "$1" "$scratch/tool"; then return "$cannot_run"; fi
  return $code
}

# sanitize FILTER TOOL [OPTION...]
sanitize() {
  need compute-sanitizer || return
  # Within the pool's large allocations it would see no overrun.
  GPRELM_CUDA_POOL=off unless_refused 'Error: Device not supported' \
    tests "$1" compute-sanitizer --error-exitcode 1 --print-limit 20 --tool "${@:2}"
}

# sanitize_own FILTER TOOL
# For a tool that judges each kernel alone, so that cuBLAS's and cuSOLVER's need not be slowed down.
# Our own INT8 product then takes the place of cuBLAS's.
sanitize_own() {
  GPRELM_CUDA_INT8=kernel sanitize "$@" --kernel-name kns=gprelm
}

# int8_by WAY
# The ways that a card falls back to if cuBLAS refuses the usual one.
int8_by() {
  GPRELM_CUDA_INT8=$1 tests 'WholeGrams.*cuda'
}

# keep_json KEY FILE
# Adds FILE to benchmarks.json, unless its program was stopped before it had written a whole object.
keep_json() {
  [[ -f $2 && $(tail -n 1 "$2") == "}" ]] || return 0
  local members=$scratch/members
  [[ ! -s $members ]] || echo , >>"$members"
  { printf '"%s": ' "$1" && cat "$2"; } >>"$members"
  { echo "{" && cat "$members" && echo "}"; } >"$out/benchmarks.json"
}

# benchmark KEY FILTER
benchmark() {
  local code=0
  ours "$root/bin/gprelm_bench_cuda" --benchmark_filter="^($2)" \
    --benchmark_out="$scratch/$1.json" || code=$?
  keep_json "$1" "$scratch/$1.json"
  return $code
}

bench_command() {
  local code=0
  ours "$root/bin/gprelm" bench --json >"$scratch/command.json" || code=$?
  keep_json command "$scratch/command.json"
  return $code
}

# arrays LIBRARY
arrays() {
  host_python "$here/gpu_arrays.py" "$1" --tree "$root" --site "$scratch/site"
}

# profile [OPTION...]
# Where one fit of a million rows spends its time. Nsight Systems also shows the calls and copies
# between the kernels; Nsight Compute, which more hosts have, times only the kernels.
profile() {
  local table=$scratch/table.npy profiler
  if need nsys >/dev/null; then
    profiler=(nsys profile --trace=cuda --sample=none --cpuctxsw=none --stats=true
      --force-overwrite=true --output="$scratch/profile")
  elif need ncu >/dev/null; then
    profiler=(ncu --clock-control none --cache-control none --metrics gpu__time_duration.sum
      --launch-count 2000 --print-summary per-kernel)
  else
    echo "neither nsys nor ncu is installed"
    return "$cannot_run"
  fi
  [[ -f $table ]] || ours "$root/bin/gprelm" generate friedman --rows 1e6 --inputs 16 -o "$table" ||
    return
  unless_refused 'ERR_NVGPUCTRPERM|Failed to initialize the profiler' \
    ours "${profiler[@]}" "$root/bin/gprelm" fit "$table" -o "$scratch/model" --device cuda "$@"
}

# peer NAME
# The host's Python starts our programs through scripts that give them our libraries.
peer() {
  local program code=0
  host_python -c 'import numpy' || code=$?
  if ((code == 1)); then
    echo "NumPy is not installed"
    return "$cannot_run"
  fi
  ((code == 0)) || return $code
  mkdir -p "$scratch/bin"
  for program in gprelm gprelm_bench_cuda; do
    printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' "$our_path" \
      "$root/bin/$program" >"$scratch/bin/$program"
    chmod +x "$scratch/bin/$program"
  done
  host_python "$here/gpu_peers.py" "$1" --bin "$scratch/bin"
}
