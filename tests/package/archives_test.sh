#!/usr/bin/env bash
# cpack's archives hold what an installation holds, and the command in each runs.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

files() { (cd "$1" && find . ! -type d | sort); }

install_and_move
quietly cpack --config "$BUILD/CPackConfig.cmake" -B packed
mkdir tar
tar -xf packed/gprelm-*.tar.gz -C tar --strip-components 1
unpacked=(tar)
if grep -q 'CPACK_GENERATOR.*DEB' "$BUILD/CPackConfig.cmake"; then
  dpkg-deb -x packed/gprelm_*.deb deb
  unpacked+=(deb/usr)
  depends=$(dpkg-deb -f packed/gprelm_*.deb Depends)
  [[ $depends == *zlib1g* && ! $depends =~ libcu|blas|libfmt|gfortran ]] ||
    fail "The .deb depends on $depends"
fi

gprelm generate sinc --rows 200 -o sinc.csv
for folder in "${unpacked[@]}"; do
  diff <(files prefix) <(files "$folder")
  diff -r "$root/third-party-licenses" "$folder/share/doc/gprelm/third-party-licenses"
  quietly "$folder/bin/gprelm" fit sinc.csv -o sinc.gprelm
done
