#!/usr/bin/env bash
# Usage: tests/run.sh [MESON OPTION...]
# Installs what is missing, builds, and runs every test. It ends with "N passed, N failed".
set -euo pipefail
# shellcheck source=tests/setup.sh
source "$(dirname "$0")/setup.sh"

need "${build_packages[@]}" "${test_packages[@]}"
export SECUREVOICE_BUILD=${SECUREVOICE_BUILD:-$root/build}
build "$SECUREVOICE_BUILD" -Dtests=enabled "$@"

# Debian's modules are for Debian's Python, which may not be the first on the PATH.
python=/usr/bin/python3
[[ -x $python ]] || python=python3
reports=("$SECUREVOICE_BUILD"/meson-logs/{testlog.junit,pytest}.xml)
rm -f "${reports[@]}"
# One scan of the plugins, before many processes would each start their own.
GST_PLUGIN_PATH=$SECUREVOICE_BUILD/gst GST_REGISTRY=$SECUREVOICE_BUILD/registry.bin \
  gst-inspect-1.0 securevoice >/dev/null

status=0
# GStreamer's leaks tracer sees objects that are still reachable, which ASan does not. It only warns.
traced=(env G_DEBUG=fatal-warnings GST_TRACERS=leaks)
if [[ $("${traced[@]}" "$SECUREVOICE_BUILD/tests/sanitizers/leak" 2>&1) != *'Leaks detected'* ]]; then
  echo "The leaks tracer missed a leak that was put there on purpose."
  status=1
fi
# gst-check prints a few lines beside its TAP, which meson remarks on at length.
"${traced[@]}" meson test -C "$SECUREVOICE_BUILD" --no-rebuild --print-errorlogs --num-processes 3 |
  grep -Ev '^$|UNKNOWN: |Unknown TAP output|if they are not TAP syntax' || status=1
"$python" -m pytest "$root/tests" -q -rfEs -n 3 --dist loadfile -p no:cacheprovider \
  --junit-xml "${reports[1]}" || status=1
"$python" "$root/tests/tally.py" "$SECUREVOICE_BUILD/meson-logs/testlog.json" "${reports[@]}" ||
  status=1
exit "$status"
