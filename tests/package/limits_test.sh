#!/usr/bin/env bash
# The command line under `ulimit`, as batch schedulers set it.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

PATH=$BUILD/bin:$PATH
export OPENBLAS_NUM_THREADS=16 OMP_NUM_THREADS=16

# Once the pipe has opened, the program is loaded and waiting.
mkfifo pipe
gprelm fit pipe -o none 2>/dev/null &
exec 3>pipe
grep -qx $'Threads:\t1' /proc/$!/status || fail "Loading started threads"
exec 3>&-
wait $! || true

# limited ULIMIT_OPTION MEBIBYTES COMMAND...
limited() { (ulimit "$1" $(($2 * 1024)) && exec timeout 60 "${@:3}"); }

quietly limited -v 64 gprelm --version
gprelm generate friedman --rows 3000 -o train.csv
fit=(gprelm fit train.csv --device cpu --hidden 300 --layer random --threads 8)
quietly "${fit[@]}" -o free.gprelm

for option in -v -d; do
  outcomes=
  for mebibytes in 64 100 150 180 200 230 260 300 400 600 1000 2000; do
    status=0
    limited $option $mebibytes "${fit[@]}" -o limited.gprelm 2>said || status=$?
    if ((status == 0)); then
      outcomes+=" done"
      gprelm score limited.gprelm train.csv --json | grep -qE '"rmse": *[12][.]' ||
        fail "A poor model under ulimit $option of $mebibytes MiB"
    elif ((status == 1)) && grep -q "^error: .*memory" said; then
      outcomes+=" short"
    else
      fail "Status $status under ulimit $option of $mebibytes MiB: $(cat said)"
    fi
  done
  [[ $outcomes == " short"*"done" ]] || fail "Under ulimit $option:$outcomes"
done

# Where no thread can start, for want of room for its stack, the result is the same.
if [[ $(ulimit -Hs) == unlimited ]]; then
  (ulimit -s 4000000 && quietly limited -v 2000 "${fit[@]}" -o alone.gprelm)
  cmp <(gprelm predict free.gprelm train.csv) <(gprelm predict alone.gprelm train.csv)
fi

# The default leaves room for the data, and a fit that cannot fit is refused first.
devices=$(limited -v 500 gprelm devices)
[[ $devices == *" 1 threads"* ]] || fail "$devices"
limited -v 500 gprelm fit train.csv --device cpu --layer random --hidden 9000 -o large.gprelm 2>said || true
grep -q "needs .* bytes" said || fail "$(cat said)"
