# shellcheck shell=bash
# What the package tests share. Each runs in a new folder, outside the checkout. The environment
# gives BUILD, the build tree, and CXX, its compiler.
set -euo pipefail

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# conda's linker needs them to find its libstdc++.
read -ra link_flags <<<"${LDFLAGS:-}"
export link_flags

fail() {
  echo "$*" >&2
  exit 1
}

# Shows a command's output only if it fails.
quietly() {
  "$@" >"$scratch/log" 2>&1 || fail "$(cat "$scratch/log")"$'\n'"Failed: $*"
}

# Uses the installation in that folder, and sets `libdir`.
use_prefix() {
  libdir=$(dirname "$(find "$1" -name libgprelm.so)")
  export PATH=$1/bin:$PATH CMAKE_PREFIX_PATH=$1 PKG_CONFIG_PATH=$libdir/pkgconfig
}

install_and_move() {
  quietly cmake --install "$BUILD" --prefix "$scratch/first"
  mv first "$scratch/prefix"
  use_prefix "$scratch/prefix"
}

# configure_consumer FOLDER LANGUAGE [CMAKE_ARGUMENT...]
configure_consumer() {
  cp -r "$root/tests/package" "$1"
  cmake -S "$1" -B "$1/build" -DLANGUAGE="$2" "${@:3}"
}
