#!/bin/sh
# A two-way call through rtpbin, with RTP on stream 0 and RTCP on stream 1. Each end names the
# other's host and port, and gives its own port.
#   rtcp.sh studio 5004 key-file=call.key port=5004
#   rtcp.sh booth 5004 key-file=call.key port=5004
# It sends by udpsink: with the channel on both sides of rtpbin, GStreamer warns of a loop.
# shellcheck disable=SC2086
host=${1:?a host} port=${2:?a port}
# gst-launch links only the first SSRC that rtpbin sees, so a restart must come with the same one.
ssrc=$(echo "$*" | cksum | cut -d ' ' -f 1)
shift 2
exec gst-launch-1.0 -e boatchannel name=c peer="$host:$port" "$@" rtpbin name=r latency=60 \
  ${MIC:-autoaudiosrc} ! audioconvert ! audioresample ! opusenc bitrate-type=cbr ! \
  rtpopuspay ssrc="$ssrc" ! r.send_rtp_sink_0 \
  r.send_rtp_src_0 ! boatenc stream=0 ! udpsink host="$host" port="$port" async=false \
  r.send_rtcp_src_0 ! boatenc stream=1 ! udpsink host="$host" port="$port" sync=false async=false \
  c.src_0 ! boatdec stream=0 ! r.recv_rtp_sink_0 \
  c.src_1 ! boatdec stream=1 ! r.recv_rtcp_sink_0 \
  r. ! rtpopusdepay ! opusdec ! audioconvert ! audioresample ! ${SPEAKER:-autoaudiosink}
