#!/usr/bin/env bash
# Usage: tests/sanitize.sh [memory] [threads] [timing]
# The C tests under the sanitizers, and the search for branches on secrets. By default, all three.
set -euo pipefail
# shellcheck source=tests/sanitizers/setup.sh
source "$(dirname "$0")/sanitizers/setup.sh"

# The system's scanner cannot load a sanitized plugin, so the system's plugins are listed first, and
# each test loads ours by itself.
prepare_registry() {
  rm -f "$1/registry.bin"
  GST_REGISTRY=$1/registry.bin GST_PLUGIN_PATH='' gst-inspect-1.0 coreelements >/dev/null
  export GST_REGISTRY_FORK=no
}

# must_report TEXT COMMAND...: shows that a check can fail.
must_report() {
  local text=$1 output
  shift
  if output=$("$@" 2>&1) || [[ $output != *"$text"* ]]; then
    echo "$output"
    echo "A fault that was put there on purpose was not reported as '$text'."
    return 1
  fi
}

# The tests mostly wait, so more of them run at once than there are cores.
run_tests() {
  local folder=$1
  shift
  CK_TIMEOUT_MULTIPLIER=4 meson test -C "$folder" --no-rebuild --print-errorlogs --quiet \
    --num-processes 4 --timeout-multiplier 3 "$@"
}

memory() (
  build_sanitized
  prepare_registry "$sanitized"
  run_tests "$sanitized" --suite unit --suite elements
  "$sanitized/tests/sim/sim-days" 0 12 2
  echo "ASan and UBSan found nothing."
)

threads() (
  local folder=$root/build-threads
  local tests=(element-{stress-abuse,channel-streams,ciphers-table,playout-lifecycle})
  targets=("${tests[@]/#/tests/elements/}" tests/sanitizers/{race,libglib-locks.so}
    gst/libgstsecurevoice.so)
  need "${build_packages[@]}" "${sanitizer_packages[@]}"
  # Unoptimized, so that what differs in a debug build is tested too.
  CC=clang build "$folder" -Dtests=enabled -Doptimization=0 -Db_lundef=false -Db_sanitize=thread
  prepare_registry "$folder"
  # What GLib and GStreamer copy and free is ordered by atomics that are not instrumented.
  export TSAN_OPTIONS=ignore_interceptors_accesses=1:halt_on_error=1:report_thread_leaks=0
  local watched=(env "LD_PRELOAD=$folder/tests/sanitizers/libglib-locks.so")
  "${watched[@]}" "$folder/tests/sanitizers/race"
  must_report 'data race' "${watched[@]}" "$folder/tests/sanitizers/race" unlocked
  run_tests "$folder" --wrapper "${watched[*]@Q}" "${tests[@]}"
  echo "ThreadSanitizer found nothing."
)

# On the ordinary build, since it is the compiler's output that must not branch.
timing() (
  need "${build_packages[@]}" valgrind
  build "$root/build" -Dtests=enabled
  local check=(valgrind --quiet --error-exitcode=1 "$root/build/tests/sanitizers/constant-time")
  must_report 'depends on uninitialised' "${check[@]}" leaky
  "${check[@]}"
  echo "valgrind found no branch on a secret."
)

(($#)) || set -- memory threads timing
for check in "$@"; do
  case $check in
  memory) memory ;;
  threads) threads ;;
  timing) timing ;;
  *)
    echo "Usage: $0 [memory] [threads] [timing]" >&2
    exit 2
    ;;
  esac
done
