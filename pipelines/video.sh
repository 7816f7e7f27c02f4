#!/bin/sh
# Video beside voice, both ways on one UDP port. Each stream has its own keys.
#   video.sh key-file=call.key port=5004
#   video.sh key-file=call.key peer=studio:5004
# shellcheck disable=SC2086
exec gst-launch-1.0 -e boatchannel name=c "$@" \
  ${MIC:-autoaudiosrc} ! audioconvert ! audioresample ! opusenc bitrate-type=cbr ! rtpopuspay ! \
  boatenc stream=0 ! c.sink_0 \
  ${CAMERA:-autovideosrc} ! videoconvert ! vp8enc deadline=1 keyframe-max-dist=30 ! rtpvp8pay ! \
  boatenc stream=1 ! c.sink_1 \
  c.src_0 ! boatdec stream=0 ! voiceplayout ! audioconvert ! ${SPEAKER:-autoaudiosink} \
  c.src_1 ! boatdec stream=1 ! rtpjitterbuffer latency=60 ! rtpvp8depay ! vp8dec ! \
  videoconvert ! ${SCREEN:-autovideosink}
