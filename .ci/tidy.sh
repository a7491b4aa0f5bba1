# shellcheck shell=bash
# clang-tidy, for .ci/lint. Most of its time goes on the headers that every source reads, so a run
# over the whole tree joins the sources in batches.

work=build-lint

# commands FOLDERS. Prints the compile commands with the sources in those folders batched. clang-tidy
# cannot read nvcc's, so the kernels take those of the test double.
commands() {
  # shellcheck disable=SC2154 # cmake/bootstrap.sh sets it.
  configure $work/tree "${test_options[@]}" -DCMAKE_CUDA_ARCHITECTURES=90 \
    -DGPRELM_BATCH_FOLDERS="$1" --log-level=WARNING --no-warn-unused-cli >/dev/null &&
    jq 'map(select(.command | test("^\\S*nvcc ") | not))' $work/tree/compile_commands.json
}

# Prints nothing if the tree was configured without CUDA.
cuda_toolkit() {
  if grep -q kernels/cuda/ $work/compile_commands.json; then
    sed -n 's|^CUDAToolkit_BIN_DIR:PATH=\(.*\)/bin$|\1|p' $work/tree/CMakeCache.txt
  fi
}

# tidy_file FILE. The report is printed whole, so that parallel runs do not mix.
tidy_file() {
  local report flags=(-p "$work")
  case $1 in
    kernels/*.cuh)
      flags=(-- -x cuda --cuda-host-only -nocudalib -Wno-unknown-cuda-version -std=c++20
        --cuda-path="$toolkit" -isystem "$toolkit/include/cccl" -DFMT_HEADER_ONLY
        -Iinclude -Isrc -Ikernels -Ikernels/cuda/launch)
      ;;
    *.cuh) flags+=(--extra-arg-before=-xc++-header) ;;
    tests/package/*.cpp) flags=(-- -std=c++20 -Iinclude) ;;
    *.c | *.h) flags=(-- -xc -std=c99 -Iinclude) ;;
  esac
  report=$(clang-tidy-22 --quiet "$1" "${flags[@]}" 2>&1) && return
  printf '%s\n' "$report"
  return 1
}

sources_of() { sed -n "s|^#include \"$PWD/\(.*\)\"\$|\1|p" "$1"; }

# tidy_batch FILE. The sources are pasted in place of their #include lines, because some checks
# look at the main file alone. After any finding, each source's own run decides.
tidy_batch() {
  local source sources flags=() status=0
  mapfile -t sources < <(sources_of "$1")
  for source in "${sources[@]}"; do
    flags+=(--extra-arg="-iquote$PWD/${source%/*}")
    cat "$source"
    echo '#undef GPRELM_NEXT_SOURCE' # readability-duplicate-include starts afresh here.
  done >"$1"
  clang-tidy-22 --quiet -p "$work" "$1" "${flags[@]}" >/dev/null 2>&1 && return
  echo "clang-tidy: checking ${sources[*]} one at a time"
  for source in "${sources[@]}"; do tidy_file "$source" || status=1; done
  return $status
}

# tidy_jobs named|all FILE... Prints a function and its argument for each run. Headers are checked
# through the sources that include them. So unless one was named, only those that the test double
# replaces need a run of their own.
tidy_jobs() {
  local file sources batched=
  while IFS= read -r file; do
    sources=$(sources_of "$file")
    # A dependency's sources may be batched too.
    [[ -n $sources && $sources != build* ]] || continue
    batched+=$'\n'$sources
    printf 'tidy_batch\0%s\0' "$file"
  done < <(jq -r '.[].file | select(test("/Unity/"))' $work/compile_commands.json)
  for file in "${@:2}"; do
    if [[ -z $toolkit && $file == *cuda* ]]; then
      echo "clang-tidy: skipping $file, which needs the CUDA Toolkit" >&2
    elif [[ $1 == named || $file =~ \.(c|cpp|cu)$|^kernels/cuda/launch/ ]]; then
      grep -qxF "$file" <<<"$batched" || printf 'tidy_file\0%s\0' "$file"
    fi
  done
}

# tidy named|all FILE...
tidy() {
  local lists
  lists=$(commands "") || return
  [[ $1 == named ]] || lists+=$(commands .) || return
  # One command for each file, because clang-tidy runs all that it finds.
  jq -s 'add | unique_by(.file)' <<<"$lists" >$work/compile_commands.json || return
  toolkit=$(cuda_toolkit)
  export work toolkit
  export -f tidy_file tidy_batch sources_of
  # shellcheck disable=SC2016 # The inner shell expands it.
  tidy_jobs "$@" | xargs -0 -r -n 2 -P "$(nproc)" bash -c '"$0" "$1"'
}
