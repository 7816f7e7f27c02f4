#!/usr/bin/env bash
# Usage: tests/model/run.sh
# Has spin search every state of the link's model, and then of the model with each seeded fault.
set -euo pipefail
# shellcheck source=tests/setup.sh
source "$(dirname "$0")/../setup.sh"

need spin gcc libc6-dev

# search MACRO...: leaves the verifier's report in $report.
search() {
  local folder
  folder=$root/build-model/$(IFS=-; echo "$*")
  mkdir -p "$folder"
  report=$(cd "$folder" && spin "${@/#/-D}" -a "$root/tests/model/link.pml" &&
    cc -w -DSAFETY -DNOREDUCE -o pan pan.c && ./pan -n -b -w22) || {
    echo "$report"
    exit 1
  }
}

holds() {
  search "$@"
  if [[ $report != *'errors: 0'* || $report == *'not completed'* ]]; then
    echo "$report"
    echo "The model fails with $*. Its trail is under build-model."
    exit 1
  fi
  echo "Holds in $(awk '/states, stored/ { print $1 }' <<<"$report") states: $*"
}

# caught CHECK MACRO...: the search must break the assertion that contains CHECK.
caught() {
  local check=$1
  shift
  search "$@"
  if ! grep 'assertion violated' <<<"$report" | grep -qF "$check"; then
    echo "$report"
    echo "The model misses the fault in $*."
    exit 1
  fi
  echo "Caught: $*"
}

holds HANDSHAKES
holds ANSWER_PROVES
holds BOTH_DIAL
holds BOTH_DIAL ANSWER_PROVES
holds ROUNDS
holds EXCHANGE
caught ever_adopted FAULT_LATE_VERDICT ANSWER_PROVES
caught 'session[0]==session[1]' FAULT_NO_TIE_BREAK BOTH_DIAL
caught key_in_use FAULT_NEW_SHARE_FOR_REPEAT ROUNDS
caught 'mixed[' FAULT_EARLY_INSTALL EXCHANGE
caught out_missing FAULT_NO_RECEIPT_WHEN_DONE EXCHANGE
caught key_in_use FAULT_NO_WAIT_FOR_ACK ROUNDS
caught goal FAULT_NO_ACK_FOR_REPEAT ROUNDS
