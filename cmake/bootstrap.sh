#!/usr/bin/env bash
# Builds gprelm in build/, with the packages of the active cmake/environment.yml, or else with
# Debian's or Ubuntu's. Other scripts source this file for its package lists and `install_packages`.
set -euo pipefail

build_packages=(
  g++ cmake ninja-build ccache libopenblas-pthread-dev liblapacke-dev libhwy-dev libfmt-dev
  nlohmann-json3-dev libcli11-dev zlib1g-dev
)
test_packages=(
  libgtest-dev libboost-context-dev libbenchmark-dev librapidcheck-dev libopenmpi-dev openmpi-bin
  pkg-config dpkg-dev file iproute2 xz-utils
)
python_packages=(-r tests/python/requirements.txt)
venv=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")/build/venv
# Unlike -G, the variable lets an existing tree keep its generator.
export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}

usage() {
  cat <<'TEXT'
usage: cmake/bootstrap.sh demo|test|asan|tsan [CMAKE_ARGUMENT...]

Installs the packages that are missing, builds, and then
  demo        fits generated data and prints the scores;
  test        runs the tests;
  asan, tsan  runs the tests under a sanitizer, in build-asan/ or build-tsan/ and not in build/.

The packages come from apt, unless the conda environment of cmake/environment.yml is active.
TEXT
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# A conda environment that has no compiler, such as `base`, does not count.
in_conda() {
  [[ -n ${CONDA_PREFIX:-} && $(command -v "${CXX:-c++}") == "$CONDA_PREFIX"/* ]]
}

# apt_will_not_do REASON
apt_will_not_do() {
  cat >&2 <<TEXT
$1.
On any Linux, and without root, conda-forge has all that gprelm needs:

  micromamba create -f cmake/environment.yml   # or: conda env create -f cmake/environment.yml
  micromamba activate gprelm                   # or: conda activate gprelm

Then run this command again. docs/install.md also tells how to build with libraries of your own.
TEXT
  exit 1
}

# Ubuntu 22.04 and Debian 11 fail this, and their libraries are as old as their CMake.
require_recent_system() {
  local version
  version=$(LC_ALL=C apt-cache policy cmake | sed -n 's/^ *Candidate: \([0-9]\)/\1/p')
  [[ -z $version ]] || dpkg --compare-versions "$version" ge 3.25 ||
    apt_will_not_do "This system's packages are too old: its CMake is $version, and gprelm needs 3.25"
}

# Asks for root only if some are missing.
install_packages() {
  command -v apt-get >/dev/null || apt_will_not_do "There is no apt-get here"
  require_recent_system
  local package missing=()
  for package; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  as_root true || apt_will_not_do "apt needs root"
  # One unreachable source fails the update, though the others may hold all that is needed.
  as_root apt-get update || echo "Going on with the package lists that could be read" >&2
  require_recent_system
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "${missing[@]}" ||
    apt_will_not_do "apt could not install them"
}

install_python_packages() {
  in_conda || install_packages python3-dev python3-venv
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile "$@"
}

# build PRESET [CMAKE_ARGUMENT...]
build() {
  local tree=build
  [[ $1 != ?san ]] || tree=build-$1
  # CMake would go on with the compiler and the libraries that it first found.
  if in_conda && [[ -f $tree/CMakeCache.txt ]] && ! grep -qF "$CONDA_PREFIX/" "$tree/CMakeCache.txt"; then
    echo "$tree/ was configured outside this conda environment; remove it, and run this again" >&2
    exit 1
  fi
  if command -v ccache >/dev/null; then export CMAKE_{CXX,CUDA}_COMPILER_LAUNCHER=ccache; fi
  cmake --preset "$@"
  cmake --build --preset "$1" -j"$(nproc)"
}

show_and_run() {
  printf '\n$ %s\n' "$*"
  "$@"
}

run_demo() {
  in_conda || install_packages "${build_packages[@]}"
  build release "$@"
  local gprelm=build/bin/gprelm folder=build/demo
  mkdir -p $folder
  show_and_run $gprelm generate friedman --rows 20000 --seed 1 -o $folder/train.csv
  show_and_run $gprelm generate friedman --rows 5000 --seed 2 -o $folder/test.csv
  show_and_run $gprelm fit $folder/train.csv -o $folder/model.gprelm
  show_and_run $gprelm score $folder/model.gprelm $folder/test.csv
  printf '\nThe noise in this target has a deviation of 1, so the best possible rmse is about 1.\n'
}

# run_tests PRESET [CMAKE_ARGUMENT...]
run_tests() {
  in_conda || install_packages "${build_packages[@]}" "${test_packages[@]}"
  # Only that preset builds the Python package.
  [[ $1 != test ]] || install_python_packages "${python_packages[@]}"
  build "$@"
  ctest --preset "$1" -j"$(nproc)"
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
  cd "$(dirname "$0")/.."
  case ${1:-} in
    demo) run_demo "${@:2}" ;;
    test | asan | tsan) run_tests "$@" ;;
    -h | --help) usage ;;
    *)
      usage >&2
      exit 2
      ;;
  esac
fi
