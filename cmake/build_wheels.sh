#!/usr/bin/env bash
# usage: cmake/build_wheels.sh
#
# Builds the manylinux_2_28 wheels in dist/: one for CPython 3.10, one for 3.11, and one for the
# stable ABI of 3.12 and later. It needs only micromamba, and keeps its tools in build-wheels/.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$PWD/build-wheels
environment=$work/environment
if ! cmp --silent {cmake,"$work"}/environment.yml; then
  rm -rf "$work"
  micromamba create --yes --quiet -p "$environment" -f cmake/environment.yml
  cp cmake/environment.yml "$work"
fi

export CMAKE_{CXX,CUDA}_COMPILER_LAUNCHER=ccache
rm -rf "$work/raw"
for version in 3.10 3.11 3.12; do
  python=$work/python-$version
  [[ -d $python ]] ||
    micromamba create --yes --quiet -p "$python" --override-channels -c conda-forge "python=$version" pip
  # The three share a build tree, so the library is compiled once.
  rm -f "$work/tree/CMakeCache.txt"
  micromamba run -p "$environment" "$python/bin/python" -m pip wheel --no-deps -w "$work/raw" . \
    -C build-dir="$work/tree" -C cmake.define.GPRELM_MANYLINUX=ON -C cmake.define.GPRELM_FETCH=none
done

# auditwheel refuses a wheel that needs more than the platform promises, and copies in the other
# libraries. NVIDIA's stay out: the `cuda` extra brings them.
"$python/bin/python" -m pip install --quiet auditwheel==6.8.2
micromamba run -p "$environment" "$python/bin/auditwheel" repair --plat manylinux_2_28_x86_64 \
  --only-plat --exclude 'libcublas*' --exclude 'libcusolver*' -w dist "$work"/raw/*.whl
