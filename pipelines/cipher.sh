#!/bin/sh
# A two-way call from parts, with any family of ciphers. Give the same name at both ends.
#   cipher.sh tea key-file=call.key port=5004
#   cipher.sh tea key-file=call.key peer=studio:5004
# shellcheck disable=SC2086
family=${1:-}
case $family in
boat) settings="suite=chacha20-poly1305" ;;
boatsrtp) settings="suite=aes-128-gcm" ;;
esp) settings="suite=aes-256-gcm" ;;
barepc) settings="key-bits=256" ;;
# These are weak, and say so.
secvoip | e2voip) settings="group-size=5" ;;
tea) settings="cycles=32" ;;
block) settings="cipher=blowfish" ;;
*)
  echo "Name a family: boat, boatsrtp, esp, barepc, secvoip, e2voip, tea or block." >&2
  exit 2
  ;;
esac
shift
exec gst-launch-1.0 -e boatchannel name=c "$@" \
  ${MIC:-autoaudiosrc} ! audioconvert ! audioresample ! opusenc bitrate-type=cbr ! rtpopuspay ! \
  "${family}enc" "$settings" ! c. \
  c. ! "${family}dec" "$settings" ! voiceplayout ! audioconvert ! ${SPEAKER:-autoaudiosink}
