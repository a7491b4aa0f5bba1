#!/usr/bin/env bash
# usage: bench/gpu_pack.sh [ARCHIVE [BUILD_TREE]]
#
# Packs a tree that `cmake/bootstrap.sh test` built (default build/) into ARCHIVE (default
# gprelm-gpu.tar.xz), for a GPU host that has only glibc and NVIDIA's software. There, run
#
#   tar -xf gprelm-gpu.tar.xz && gprelm-gpu/bench/gpu_check.sh OUTDIR
set -euo pipefail

here=$(realpath "$(dirname "$0")")
archive=${1:-$here/../gprelm-gpu.tar.xz}
tree=$(realpath "${2:-$here/../build}")
most_bytes=$((60 << 20))

# By name, so that nothing of the test double's can come along.
own=(
  bin/gprelm bin/gprelm_tests bin/gprelm_bench bin/gprelm_bench_cuda
  lib/libgprelm.so.0 lib/libgprelm_cuda.so
)
glibc='lib(c|m|mvec|dl|pthread|rt)\.'
nvidia='lib(cuda|cublas|cusolver|cusparse|nv)'

fail() {
  echo "gpu_pack.sh: $*" >&2
  exit 1
}

# Prints "NAME => PATH ..." for each library that the host may lack.
dependencies() {
  (cd "$tree" && env -u LD_LIBRARY_PATH -u LD_PRELOAD ldd "${own[@]}") |
    sed -n 's/^\s*\(\S* => .*\) (0x.*/\1/p; s/^\s*\(.* => not found\)/\1/p' |
    grep -Ev "^($glibc|$nvidia|libgprelm)" | sort -u
}

# The Python package, its tests, and what gpu_arrays.py needs to build it for another Python.
pack_python() {
  local module package
  tar -c --exclude=__pycache__ -C "$here/.." include src/{base,python} tests/python |
    tar -x -C "$stage"
  for module in "$tree"/lib/_core.*.so; do
    [[ ! -f $module ]] || cp "$module" "$stage/lib/"
  done
  mkdir "$stage/vendor/python"
  for package in "$tree"/venv/lib/python*/site-packages/{array_api_compat,nanobind}; do
    if [[ -d $package ]]; then
      tar -c --exclude=__pycache__ -C "${package%/*}" "${package##*/}" |
        tar -x -C "$stage/vendor/python"
    else
      echo "gpu_pack.sh: $tree/venv lacks ${package##*/}, so the tests of arrays may not run" >&2
    fi
  done
}

if (($# > 2)) || [[ $archive == -* ]]; then
  echo "usage: bench/gpu_pack.sh [ARCHIVE [BUILD_TREE]]" >&2
  exit 2
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
stage=$scratch/gprelm-gpu
mkdir -p "$stage"/{bench,bin,lib,vendor}

for file in "${own[@]}"; do
  [[ -f $tree/$file ]] ||
    fail "$tree/$file is missing; run cmake/bootstrap.sh test with nvcc on the PATH"
  cp -L "$tree/$file" "$stage/$file"
done
ln -s libgprelm.so.0 "$stage/lib/libgprelm.so"
(cd "$here" && cp --parents gpu_check.sh gpu_check/*.sh gpu_{arrays,peers}.py peers/*.py "$stage/bench/")
pack_python

libraries=$(dependencies)
while read -r name _ path; do
  [[ -f $path ]] || fail "$name is needed, but was not found on this machine"
  cp -L "$path" "$stage/vendor/$name"
done <<<"$libraries"

tar -C "$scratch" --owner=0 --group=0 -I 'xz -3 -T0' -cf "$scratch/archive" gprelm-gpu
bytes=$(stat -c %s "$scratch/archive")
((bytes < most_bytes)) || fail "the archive has $bytes bytes, and the limit is $most_bytes"
mv "$scratch/archive" "$archive"
echo "$(realpath "$archive"): $(numfmt --to=iec-i --suffix=B "$bytes")"
