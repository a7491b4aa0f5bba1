#!/usr/bin/env bash
# Runs the manual's examples against an installation.
#
# A block marked c or cpp is a whole program, built with pkg-config's flags. A block marked sh is
# run if it starts with `gprelm`. A text block that comes next is what the example must print. A
# page's examples run in order, in a folder where each CSV file that they name holds generated rows.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

# Writes each fenced block of a page to a file NUMBER.LANGUAGE.
extract() {
  awk '/^```/ { file = file ? "" : sprintf("%02d.%s", ++count, substr($0, 4)); next }
       file { print >file }' "$1"
}

supply_tables() {
  local table
  while read -r table; do
    [[ -f $table ]] || gprelm generate friedman --rows 500 --seed $((++tables)) -o "$table"
  done < <(grep -oE '\w+\.csv' "$1")
}

# A GoogleTest example compares devices, so the test double stands in for a GPU, if it was built.
run_google_test() {
  "$CXX" -std=c++20 "$1" "${flags[@]}" -Wl,--enable-new-dtags -lgtest_main -lgtest || return
  LD_LIBRARY_PATH=$BUILD/tests/double OPENBLAS_NUM_THREADS=1 ./a.out >said || { cat said >&2 && return 1; }
  [[ ! -d $BUILD/tests/double ]] || grep -q 'PASSED  ] 1 test' said
}

run_example() {
  if grep -q '<gtest/' "$1"; then
    run_google_test "$1"
    return
  fi
  case $1 in
    *.c) "${CC:-cc}" -std=c99 "$1" "${flags[@]}" -lm && ./a.out ;;
    *.cpp) "$CXX" -std=c++20 "$1" "${flags[@]}" && ./a.out ;;
    *.sh) supply_tables "$1" && bash -euo pipefail "$1" ;;
  esac
}

install_and_move
tables=0
read -ra flags <<<"$(pkg-config --cflags --libs gprelm)"
flags+=("${link_flags[@]}" -pthread -Wall -Wextra -pedantic -Werror "-Wl,-rpath,$(pkg-config --variable=libdir gprelm)")

for page in README.md docs/c-api.md docs/command-line.md docs/cpp-api.md docs/service.md; do
  mkdir "$scratch/${page##*/}"
  cd "$scratch/${page##*/}"
  extract "$root/$page"
  ran=0
  for block in [0-9][0-9].*; do
    [[ $block =~ \.(c|cpp)$ || ($block == *.sh && $(head -n 1 "$block") == "gprelm "*) ]] || continue
    run_example "$block" >printed 2>errors || fail "$page: $(cat "$block" errors)"
    cat printed >>"$scratch/all"
    expected=$(printf %02d.text $((10#${block%.*} + 1)))
    [[ ! -f $expected ]] || diff "$expected" printed || fail "$page: block $block printed (>)"
    ((++ran))
  done
  ((ran > 0)) || fail "$page has no example"
  echo "$page: $ran ran"
done
grep -q 'sin(1.5) = 1.0, from 0.9' "$scratch/all" || fail "The C++ example's result is wrong"
