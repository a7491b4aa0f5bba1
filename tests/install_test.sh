#!/usr/bin/env bash
# usage: install_test.sh BUILD_FOLDER CMAKE COMPILER
#
# Installs into a folder that is then moved, and runs the manual's C++ example and the command there.
set -euo pipefail

manual=$(realpath "$(dirname "$0")/../docs/cpp-api.md")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$2" --install "$1" --prefix "$scratch/first" >/dev/null
cd "$scratch"
mv first prefix
library=$(dirname "$(find "$scratch/prefix" -name libgprelm.so)")

if grep -rl "test double" prefix; then
  echo "The test double was installed" >&2
  exit 1
fi

# shellcheck disable=SC2016 # The backquotes are Markdown's.
sed -n '/^```cpp$/,/^```$/{/^```/!p}' "$manual" >example.cpp
"$3" -std=c++20 -Iprefix/include example.cpp -L"$library" -lgprelm -Wl,-rpath,"$library" -o example
./example | grep 'sin(1.5) = 1.0, from 0.9'
prefix/bin/gprelm info sine.gprelm --json | grep -E '"rows": ?500'
