#!/bin/sh
# A talk button and a ring lamp for a call that runs with --control SOCKET.
#   gpiomon --format=%e gpiochip0 17 | talk-button.sh SOCKET /sys/class/leds/ring/brightness
# Each line of input is 1 when the button goes down, and 0 when it comes up. The button answers a
# call that rings, and keeps the microphone open while it is down. The lamp is lit while a call rings.
socket=${1:?the control socket} lamp=${2:?the file that drives the lamp}

securevoice ctl "$socket" mute || exit
# However this ends, the microphone closes.
trap 'securevoice ctl "$socket" mute; kill "$watcher"' EXIT
trap exit INT TERM

securevoice ctl "$socket" watch | while read -r status; do
  case $status in *'"state": "ringing"'*) lit=1 ;; *) lit=0 ;; esac
  [ "$lit" = "${was-}" ] || echo "$lit" >"$lamp"
  was=$lit
done &
watcher=$!

while read -r down; do
  if [ "$down" = 1 ]; then
    securevoice ctl "$socket" answer 2>/dev/null
    securevoice ctl "$socket" unmute
  else
    securevoice ctl "$socket" mute
  fi
done
