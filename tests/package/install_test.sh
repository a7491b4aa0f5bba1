#!/usr/bin/env bash
# Builds a C and a C++ program against an installation that was moved. They and the installed
# command each save a model, and all three must predict alike with each.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

install_and_move
! grep -rl "test double" prefix || fail "The test double was installed"
! grep -rlF -e "$BUILD/" -e "$scratch/first" prefix || fail "These name a folder that is gone"

"${READELF:-readelf}" -d {"$BUILD",prefix}/{bin/gprelm,lib*/libgprelm.so} >dynamic
! grep -E 'PATH.*(\[:|::|:])' dynamic || fail "An empty entry in a run path means the current folder"

for language in C CXX; do
  quietly configure_consumer $language $language
  quietly cmake --build $language/build
done
for program in C/build/app CXX/build/app prefix/bin/gprelm; do
  found=$(ldd $program | awk '$1 == "libgprelm.so.0" { print $3 }')
  [[ $found -ef $libdir/libgprelm.so ]] || fail "$program loads the library from '$found'"
done

gprelm generate friedman --inputs 5 --rows 600 --seed 1 -o train.csv
gprelm generate friedman --inputs 5 --rows 50 --seed 2 -o test.csv
quietly gprelm fit train.csv -o cli.gprelm
for language in C CXX; do
  tail -n +2 train.csv | $language/build/app fit $language.gprelm
done
for model in cli C CXX; do
  gprelm predict $model.gprelm test.csv |
    awk -F, 'NR > 1 { printf "%.17g,%.17g,%.17g,%.17g,%d\n", $1, $2, $3, $4, $5 }' >$model.txt
  for language in C CXX; do
    tail -n +2 test.csv | $language/build/app predict $model.gprelm | diff - $model.txt
  done
  diff cli.txt $model.txt
done
# The target's deviation is 5, and its noise's is 1.
tail -n +2 test.csv | paste -d, - cli.txt |
  awk -F, '{ sum += ($6 - $7) ^ 2 } END { exit !(NR == 50 && sum / NR < 4) }' ||
  fail "The predictions are far from the targets"

# The library says that the module is missing only once it has left the library's folder.
if [[ -f $BUILD/lib/libgprelm_cuda.so ]]; then
  devices=$(gprelm devices)
  [[ $devices != *"is not there"* ]] || fail "$devices"
  mv "$libdir/libgprelm_cuda.so" .
  devices=$(gprelm devices)
  [[ $devices == *"/libgprelm_cuda.so is not there"* ]] || fail "$devices"
fi
