#!/bin/sh
# PGPfone, as the BoAT paper describes it: GSM, CAST and Diffie-Hellman with no shared secret. The
# two users read a code to each other. The cipher is weak, and the wire format is ours.
# Here the listener answers whoever calls, since gst-launch has no way to ask its user.
# gsmenc is among GStreamer's bad plugins.
#   pgpfone.sh port=5004
#   pgpfone.sh peer=studio:5004
# shellcheck disable=SC2086
exec gst-launch-1.0 -e boatchannel name=c spoken-code=true auto-answer=true "$@" \
  ${MIC:-autoaudiosrc} ! audioconvert ! audioresample ! gsmenc ! rtpgsmpay ! \
  blockenc cipher=cast128 ! c. \
  c. ! blockdec cipher=cast128 ! voiceplayout ! audioconvert ! ${SPEAKER:-autoaudiosink}
