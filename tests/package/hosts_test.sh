#!/usr/bin/env bash
# Programs whose habits a library must put up with, built against a moved installation.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

install_and_move
read -ra flags <<<"$(pkg-config --cflags --libs gprelm)"
flags+=("${link_flags[@]}" -pthread "-Wl,-rpath,$libdir")
hosts=$root/tests/package/hosts

# build NAME [FLAG...]
build() {
  "$CXX" -std=c++20 "$hosts/$1.cpp" -o "$1" "${flags[@]}" "${@:2}"
}

build allocations
quietly ./allocations
# Each of OpenBLAS's kernels has code of its own for small matrices.
quietly env -u OPENBLAS_CORETYPE ./allocations

"${CC:-cc}" -shared -fPIC "$hosts/lingering.c" -o liblingering.so
build early_exit -Wl,--no-as-needed "$PWD/liblingering.so"
quietly ./early_exit

for layout in _GLIBCXX_DEBUG _GLIBCXX_USE_CXX11_ABI=0; do
  ! build binding "-D$layout" 2>errors || fail "A program links with $layout"
  grep -q 'abi:built_with' errors || fail "$(cat errors)"
done

all=$(env -u OMP_NUM_THREADS nproc)
if ((all > 1)); then
  build binding -Wl,--no-as-needed -fopenmp
  said=$(OMP_PROC_BIND=true OMP_PLACES=threads ./binding)
  [[ $said == "1 $all 1" ]] || fail "Beside OpenMP, the processors were: $said"
  # As under a parent whose OpenMP bound it, with no OpenMP to ask.
  build binding
  first=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
  said=$(OMP_PROC_BIND=true taskset -c "$first" ./binding)
  [[ $said == "1 1 1"*"bound to one core"* ]] || fail "Bound without OpenMP: $said"
  said=$(taskset -c "$first" ./binding)
  [[ $said == "1 1 1" ]] || fail "Bound by the user: $said"
fi

# The C header's target leaves a project its own standard of C++.
mkdir old
cat >old/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.25)
project(old LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 11)
find_package(gprelm 0.2 REQUIRED)
add_executable(app app.cpp)
target_link_libraries(app PRIVATE gprelm::c)
END
cat >old/app.cpp <<'END'
#include <gprelm/gprelm.h>
static_assert(__cplusplus == 201103, "the standard was raised");
int main() { return gprelm_version() != GPRELM_VERSION; }
END
quietly cmake -S old -B old/build
quietly cmake --build old/build
old/build/app
