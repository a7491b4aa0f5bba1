#!/usr/bin/env bash
# cpack's archives hold what an installation holds, and the command in each runs.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

command -v dpkg-shlibdeps >/dev/null || exit 77

files() { (cd "$1" && find . ! -type d | sort); }

install_and_move
quietly cpack --config "$BUILD/CPackConfig.cmake" -B packed
mkdir tar
tar -xf packed/gprelm-*.tar.gz -C tar --strip-components 1
dpkg-deb -x packed/gprelm_*.deb deb
gprelm generate sinc --rows 200 -o sinc.csv
for unpacked in tar deb/usr; do
  diff <(files prefix) <(files $unpacked)
  quietly $unpacked/bin/gprelm fit sinc.csv -o sinc.gprelm
done

depends=$(dpkg-deb -f packed/gprelm_*.deb Depends)
[[ $depends == *libhwy* && $depends == *libcsv* && ! $depends =~ libcu|blas|libfmt ]] ||
  fail "The .deb depends on $depends"
