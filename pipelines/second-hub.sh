#!/bin/sh
# A hub that is also one caller at another hub, so that the callers of both hear each other. Each
# hub sends the other its mix less what came from there, so nothing echoes. The settings go to both
# the hub and the call. GStreamer remarks on the loop between the two, which does no harm.
#   second-hub.sh 5004 first-hub:5004 key-file=call.key
port=${1:?the port of this hub} first=${2:?HOST:PORT of the first hub}
shift 2
exec gst-launch-1.0 -e securehub name=hub port="$port" "$@" ! \
  securecall peer="$first" bitrate=48000 persistent=true "$@" ! hub.
