#!/usr/bin/env bash
# Usage: tests/benchmarks/score/loss.sh DATA_FOLDER [OPTION OF THE CALL SCORER...]
# Scores calls through ever more loss beside SRT, and redraws the README's picture. It takes about
# four minutes, on a machine with nothing else to do.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$here/../../..
data=${1:?give the folder of data}
shift

end='securecall address=127.0.0.1 key-file={key}'
mkdir -p "$root/build-score"
"$here/run.sh" calls --data "$data" --seconds 45 --json "$@" \
  "securecall=$end peer={peer} || $end port={port}" srt:125 srt:250 \
  --paths starlink-leocc:{0,5,10,15,20,30}:100 >"$root/build-score/loss.json"
"$here/run.sh" picture "$root/build-score/loss.json" "$root/docs/speech-through-loss.svg"
