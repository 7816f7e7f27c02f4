# shellcheck shell=bash
# The one build that the sanitized tests and the fuzzers share. It has the post-quantum exchange, so
# that the C tests run with it here and without it in the ordinary build.
# shellcheck source=tests/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../setup.sh"

sanitized=$root/build-sanitize
export UBSAN_OPTIONS=print_stacktrace=1
# Older GLib keeps small blocks in pools of its own, where no sanitizer sees them.
export G_SLICE=always-malloc

build_sanitized() {
  need "${build_packages[@]}" "${sanitizer_packages[@]}"
  mkdir -p "$sanitized"
  clang -c -fPIC -o "$sanitized/quarks.o" "$root/tests/sanitizers/quarks.c"
  local sodium targets=(meson-test-prereq fuzzers)
  sodium=$("$root/tests/sodium.sh")
  CC=clang build "$sanitized" -Dtests=enabled -Doptimization=1 -Db_lundef=false \
    -Dpkg_config_path="${sodium:+$sodium/lib/pkgconfig}" \
    -Db_sanitize=address,undefined '-Dc_args=-fsanitize=fuzzer-no-link -fno-sanitize-recover=all' \
    -Dc_link_args="'$sanitized/quarks.o'"
}
