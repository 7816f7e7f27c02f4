#!/usr/bin/env bash
# Usage: demo.sh [IN.wav]
# Sends speech between two softphones on loopback, through a path with 30 ms of delay, jitter and
# 10% loss. What was heard goes to heard.wav, or to the next free name. It needs no sound card.
set -euo pipefail
here=$(dirname "$0")

if (($# > 1)) || [[ $# == 1 && ! -f $1 ]]; then
  echo "Usage: $0 [IN.wav], where IN.wav is a file that exists." >&2
  exit 2
fi
# In a clone it builds first. The packaged copy uses the installed program.
if [[ -f $here/../tests/setup.sh ]]; then
  # shellcheck source=tests/setup.sh
  source "$here/../tests/setup.sh"
  need "${build_packages[@]}" espeak-ng
  [[ -n ${SECUREVOICE_BUILD:-} ]] || build "$root/build"
  PATH=${SECUREVOICE_BUILD:-$root/build}/gst/tool:$PATH
fi

work=$(mktemp -d)
# shellcheck disable=SC2046
trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$work"' EXIT
if (($# == 0)) && ! espeak-ng -w "$work/in.wav" "This voice is private. Both ends have proved who \
they are, and the key changes every second. The path loses packets, and the call repairs them."; then
  echo "Install espeak-ng, or name a sound file to send." >&2
  exit 2
fi
securevoice keygen "$work/call.key"
call=(securevoice call --address 127.0.0.1 --key-file "$work/call.key" --timeout 30)

coproc path { exec python3 "$here/demo_path.py"; }
read -r entrance exit <&"${path[0]}"
"${call[@]}" --port "$exit" --record heard.wav --json >"$work/status" &
listener=$!
"${call[@]}" "127.0.0.1:$entrance" --play "${1:-$work/in.wav}" >/dev/null 2>"$work/log" || {
  cat "$work/log" >&2
  exit 1
}
wait "$listener"

tail -n 1 "$work/status" | python3 -c '
import json, sys
print("""Packets    {received}
Repaired   {repaired}
Lost       {lost}, and {late} late
Delay      {delay_ms:.0f} ms of playout, after 30 ms of path""".format(**json.load(sys.stdin)))'
echo "Listen to heard.wav, or to the file named above if that was taken."
