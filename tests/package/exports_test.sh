#!/usr/bin/env bash
# The libraries export the names in exports.txt and no others.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

# Without versions, parameters and ABI tags. A vtable or type information counts as its class.
exports() {
  "${NM:-nm}" --dynamic --defined-only --demangle "$1" |
    sed -E '/ A GPRELM_/d; s/^\S+ \S //; s/^(vtable|typeinfo|typeinfo name) for //; s/[[(@].*//' |
    LC_ALL=C sort -u
}

exports "$BUILD/lib/libgprelm.so" | diff "$root/tests/package/exports.txt" - ||
  fail "The library's exports (>) differ from tests/package/exports.txt (<)"
if [[ -f $BUILD/lib/libgprelm_cuda.so ]]; then
  exports "$BUILD/lib/libgprelm_cuda.so" | diff <(echo gprelm_cuda_module) -
fi
