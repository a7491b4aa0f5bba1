# shellcheck shell=bash
# Runs planned steps within a deadline, and records how each one ended. gpu_check.sh sources it,
# and sets `out`, `scratch` and `deadline`.
#
# Steps have weights, not fixed limits. A step's limit is a share of the time that is left when it
# starts, so the limits cannot add up to more than the deadline, and the time that one step does
# not need goes to the later ones.
# shellcheck disable=SC2034,SC2154 # gpu_check.sh shares these variables.

# A step returns this status if the host lacks what it needs. Its last line says what that is.
cannot_run=77
status=0
step_names=() step_weights=() step_logs=() step_commands=()

# record NAME VERDICT
record() {
  printf '%-24s %s\n' "$1" "$2" | tee -a "$out/summary.txt"
  [[ $2 == passed* || $2 == "not run"* ]] || status=1
}

# Runs a program, and stops it and its children when the current step's time is up.
limited() {
  timeout --kill-after=2 "$((step_end > SECONDS ? step_end - SECONDS : 1))" "$@"
}

# need PROGRAM
need() {
  type -P "$1" >/dev/null && return
  echo "$1 is not installed"
  return $cannot_run
}

# Copies a step's output, or its two ends if it is so long that the log could not be sent home.
abridge() {
  local each_end=$((96 << 10))
  if (($(wc -c <"$1") <= 2 * each_end)); then
    cat "$1"
  else
    head -c $each_end "$1"
    printf '\n[...]\n'
    tail -c $each_end "$1"
  fi
}

# run_step NAME SECONDS LOG COMMAND...
# COMMAND must start its programs through `limited`.
run_step() {
  local name=$1 limit=$2 log=$3 start=$SECONDS code=0 output=$scratch/output
  shift 3
  ((limit <= deadline - start)) || limit=$((deadline - start))
  if ((limit <= 0)); then
    record "$name" "FAILED: no time was left; run it again with STEPS='$name'"
    return
  fi
  local step_end=$((start + limit))
  ("$@") >"$output" 2>&1 </dev/null || code=$?
  { echo "== $name" && abridge "$output"; } >>"$out/$log"
  if ((code == 0)); then
    record "$name" "passed in $((SECONDS - start)) s"
  elif ((code == cannot_run)); then
    record "$name" "not run: $(tail -n 1 "$output")"
  elif ((SECONDS >= step_end && (code == 124 || code == 137))); then
    record "$name" "FAILED: stopped at its limit of $limit s; see $log"
  else
    record "$name" "FAILED with status $code; see $log"
  fi
}

# plan NAME WEIGHT LOG COMMAND...
# Adds a step, unless STEPS leaves it out.
plan() {
  [[ $1 =~ ${STEPS:-} ]] || return 0
  step_names+=("$1") step_weights+=("$2") step_logs+=("$3")
  shift 3
  step_commands+=("${*@Q}")
}

run_plan() {
  local i weight limit weight_left=0
  for weight in "${step_weights[@]}"; do ((weight_left += weight)); done
  for i in "${!step_names[@]}"; do
    weight=${step_weights[i]}
    # Most steps end early, and the earlier ones matter more, so a step counts its own weight twice.
    limit=$(((deadline - SECONDS) * 2 * weight / (weight_left + weight)))
    run_step "${step_names[i]}" $((limit > 1 ? limit : 1)) "${step_logs[i]}" \
      eval "${step_commands[i]}"
    weight_left=$((weight_left - weight))
  done
}
