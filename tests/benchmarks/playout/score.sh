#!/bin/sh
# Scores the players of docs/reference/playout.md by what a listener hears.
# docs/internals/scoring.md says what the folder of data holds.
set -eu

if [ $# -lt 2 ]; then
  echo "usage: $0 BUILD_FOLDER neteq|algorithms|live --data FOLDER [PLAYOUT_SCORE_OPTION...]" >&2
  exit 2
fi
build=$(cd "$1" && pwd)
table=$2
shift 2
export SECUREVOICE_BUILD="$build"
playout_score() { "$(dirname "$0")/../score/run.sh" playout "$@"; }
decode='rtpopusdepay ! opusdec plc=true'

case $table in
neteq)
  playout_score 'auto=securevoice replay {pcap} {wav}' 'neteq=neteq_replay {text} {wav}' "$@"
  ;;
algorithms)
  for algorithm in auto boat fixed ramjee spike moon; do
    playout_score "$algorithm=securevoice replay --algorithm=$algorithm {pcap} {wav}" "$@"
  done
  for smoothness in 0 1; do
    playout_score "smoothness-$smoothness=securevoice replay --smoothness=$smoothness {pcap} {wav}" "$@"
  done
  ;;
live)
  playout_score --jobs 8 'voiceplayout=live:voiceplayout' "$@"
  playout_score --jobs 8 "adaptiveplayout=live:adaptiveplayout ! $decode" "$@"
  for latency in 40 80 120 200; do
    playout_score --jobs 8 \
      "rtpjitterbuffer-$latency=live:rtpjitterbuffer latency=$latency do-lost=true ! $decode" "$@"
  done
  ;;
*)
  echo "$0: there is no table '$table'" >&2
  exit 2
  ;;
esac
