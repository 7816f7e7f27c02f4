#!/usr/bin/env bash
# Builds against the snapshot of nettle 4.0 in ../shared/data, and runs the C tests there.
set -euo pipefail
# shellcheck source=tests/setup.sh
source "$(dirname "$0")/setup.sh"

snapshot=$root/../shared/data/nettle-4.0-snapshot.tar.xz
work=$root/build-nettle4
if [[ ! -f $snapshot ]]; then
  echo "Skipped: there is no $snapshot."
  exit 0
fi
need "${build_packages[@]}" autoconf m4 make xz-utils

# Static, because the system's GnuTLS loads nettle 3 into the same process.
if [[ ! -f $work/prefix/lib/pkgconfig/hogweed.pc ]]; then
  echo "Building nettle in $work"
  mkdir -p "$work/source"
  tar -xf "$snapshot" -C "$work/source" --strip-components 1
  (cd "$work/source" && ./.bootstrap &&
    ./configure --prefix="$work/prefix" --libdir="$work/prefix/lib" --disable-documentation \
      --disable-shared --disable-openssl CFLAGS=-O1 &&
    make -j "$(nproc)" install-here) >"$work/nettle.log" 2>&1 || {
    tail "$work/nettle.log"
    exit 1
  }
fi
build "$work/build" -Dtests=enabled -Dwerror=true -Dpkg_config_path="$work/prefix/lib/pkgconfig" \
  -Dc_link_args=-Wl,--exclude-libs,libnettle.a:libhogweed.a
meson test -C "$work/build" --no-rebuild --print-errorlogs --suite unit --suite elements "$@"
