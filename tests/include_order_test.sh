#!/usr/bin/env bash
# The check of the folders' order passes a sound tree, and names each kind of fault.
set -euo pipefail

checker=$(realpath "$(dirname "$0")/../.ci/include_order.py")
tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT
cd "$tree"
mkdir -p src/{model,fit,new} kernels/cpu
touch src/model/a.hpp kernels/cpu/c.hpp
printf '#include <vector>\n#include "model/a.hpp"\n' >src/fit/b.hpp
python3 "$checker" .

# refused FILE LINE MESSAGE
refused() {
  local output
  echo "$2" >"$1"
  if output=$(python3 "$checker" . 2>&1) || [[ $output != *"$3"* ]]; then
    echo "$1 with '$2' gave: $output" >&2
    exit 1
  fi
  rm "$1"
}
refused src/model/x.cpp '#include "fit/b.hpp"' "x.cpp:1: model/ may not include fit/"
refused src/model/x.cpp '#include <fit/b.hpp>' "model/ may not include fit/"
refused src/model/x.cpp '#include "../fit/b.hpp"' "model/ may not include fit/"
refused src/fit/x.cpp '#include "cpu/c.hpp"' "fit/ may not include kernels/"
refused kernels/cpu/x.cpp '#include "model/a.hpp"' "kernels/ may not include model/"
refused src/x.cpp '' "must lie in one of"
refused src/new/x.cpp '' "must lie in one of"
