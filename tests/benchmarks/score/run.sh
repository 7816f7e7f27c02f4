#!/usr/bin/env bash
# Usage: tests/benchmarks/score/run.sh calls|playout|picture ARGUMENT...
# Installs what the scorers need, and runs one on the build. Each has --help.
set -euo pipefail
# shellcheck source=tests/setup.sh
source "$(dirname "$0")/../../setup.sh"

here=$root/tests/benchmarks/score
tools=$root/build-score
case ${1:-} in
calls) script=call_score.py ;;
playout) script=playout_score.py ;;
picture) script=picture.py ;;
*)
  echo "Usage: $0 calls|playout|picture ARGUMENT..." >&2
  exit 2
  ;;
esac
shift

set_up() {
  need "${build_packages[@]}" python3-venv python3-dev gstreamer1.0-plugins-bad
  [[ -n ${SECUREVOICE_BUILD:-} ]] || build "$root/build"
  if [[ ! -f $tools/ready ]]; then
    python3 -m venv "$tools"
    "$tools/bin/pip" install -q --disable-pip-version-check numpy scipy pesq safetensors \
      huggingface_hub
    touch "$tools/ready"
  fi
  [[ $* == *neteq_replay* && ! $tools/bin/neteq_replay -nt $here/neteq_replay.cc ]] || return 0
  need g++ libtgowt-dev libabsl-dev
  g++ -std=c++20 -O2 -DNDEBUG -DWEBRTC_POSIX -DWEBRTC_LINUX -isystem /usr/include/tg_owt \
    "$here/neteq_replay.cc" -o "$tools/bin/neteq_replay" -ltg_owt -lopus -labsl_strings \
    -labsl_throw_delegate -labsl_bad_optional_access -labsl_bad_variant_access -lpthread
}

set_up "$@" >&2
built=${SECUREVOICE_BUILD:-$root/build}
export PATH=$built/gst/tool:$tools/bin:$PATH GST_PLUGIN_PATH=$built/gst OMP_NUM_THREADS=1
exec "$tools/bin/python" "$here/$script" "$@"
