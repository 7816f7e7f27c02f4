#!/bin/sh
# A one-way stereo feed from parts. Media goes by udpsink and udpsrc on PORT, and the channel makes
# the keys on the port above it. The receiver gives an IP address of its own.
#   feed.sh receive 0.0.0.0 5004 key-file=call.key
#   feed.sh send studio 5004 key-file=call.key
# shellcheck disable=SC2086
role=${1:?send or receive} host=${2:?a host} port=${3:?a port}
shift 3
case $host in *:*) peer="[$host]" ;; *) peer=$host ;; esac
if [ "$role" = send ]; then
  exec gst-launch-1.0 -e boatchannel peer="$peer:$((port + 1))" "$@" \
    ${MIC:-autoaudiosrc} ! audioconvert ! audioresample ! opusenc bitrate-type=cbr bitrate=128000 ! \
    rtpopuspay ! boatenc ! udpsink host="$host" port="$port"
fi
exec gst-launch-1.0 -e boatchannel address="$host" port=$((port + 1)) "$@" \
  udpsrc address="$host" port="$port" ! boatdec ! adaptiveplayout ! rtpopusdepay ! \
  opusdec plc=true ! audioconvert ! audioresample ! ${SPEAKER:-autoaudiosink}
