#!/usr/bin/env bash
# Configures gprelm within other projects, and with each of its packages missing.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

# embed WAY LANGUAGE. The packages of the command line and the tests are out of reach.
embed() {
  quietly configure_consumer "$1" "$2" "-D$1=$root" -DGPRELM_CUDA=OFF \
    -DCMAKE_DISABLE_FIND_PACKAGE_{CLI11,ZLIB,GTest,benchmark}=ON
  [[ $(ctest --test-dir "$1/build" -N) == *"Total Tests: 0"* ]] || fail "$1 brings in our tests"
  grep -qx 'CMAKE_BUILD_TYPE:STRING=' "$1/build/CMakeCache.txt" || fail "$1 sets the build type"
  [[ ! -f $1/build/CPackConfig.cmake ]] || fail "$1 takes over cpack"
}
unset CMAKE_BUILD_TYPE
embed SUBDIRECTORY C
embed FETCH CXX

# missing PACKAGE CMAKE_ARGUMENT
missing() {
  local output
  ! output=$(cmake -S "$root" -B alone -U 'CMAKE_DISABLE_*' -U 'GPRELM_*' -DGPRELM_CUDA=OFF \
    "$2" 2>&1) || fail "$1 is not needed"
  [[ $output == *"needs the package $1"* ]] || fail "$1 is not named in: $output"
}
missing libfmt-dev -DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON
missing nlohmann-json3-dev -DCMAKE_DISABLE_FIND_PACKAGE_nlohmann_json=ON
missing libhwy-dev -DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON
missing libcli11-dev -DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON
missing zlib1g-dev -DCMAKE_DISABLE_FIND_PACKAGE_ZLIB=ON
missing libopenblas-pthread-dev -DGPRELM_OPENBLAS_STATIC=OFF
missing liblapacke-dev -DGPRELM_LAPACK_INCLUDE=OFF
