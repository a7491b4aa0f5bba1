#!/usr/bin/env bash
# Release 0.1's C program, compiled against that release's header, runs with today's library. The
# files in release-0.1/ are copies from commit bd184cc, and never change.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

install_and_move
released=$root/tests/package/release-0.1
"${CC:-cc}" -std=c99 -I"$released" "$released/app.c" -L"$libdir" -l:libgprelm.so.0 -Wl,-rpath,"$libdir" \
  "${link_flags[@]}" -o app

gprelm generate friedman --inputs 5 --rows 600 --seed 1 -o train.csv
gprelm generate friedman --inputs 5 --rows 50 --seed 2 -o test.csv
tail -n +2 train.csv | ./app fit old.gprelm
tail -n +2 test.csv | ./app predict old.gprelm >old.txt
quietly gprelm fit train.csv -o new.gprelm
gprelm predict new.gprelm test.csv |
  awk -F, 'NR > 1 { printf "%.17g,%.17g,%.17g,%.17g,%d\n", $1, $2, $3, $4, $5 }' | diff - old.txt
(($(wc -l <old.txt) == 50)) || fail "It did not predict every row"
