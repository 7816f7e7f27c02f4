#!/usr/bin/env bash
# Builds a Debian package in build-deb/, and prints its path last.
# Usage: gst/packaging/deb.sh [MESON OPTION...]
set -euo pipefail
umask 022
# shellcheck source=tests/setup.sh
source "$(dirname "$0")/../../tests/setup.sh"

name=gstreamer1.0-securevoice
folder=$root/build-deb
tree=$folder/debian/$name
docs=$tree/usr/share/doc/$name

need "${build_packages[@]}" dpkg-dev
# Debian 12's libsodium has no ML-KEM.
post_quantum=disabled
if pkg-config --atleast-version=1.0.22 libsodium; then post_quantum=enabled; fi
build "$folder" --prefix=/usr --libdir="lib/$(dpkg-architecture -q DEB_HOST_MULTIARCH)" \
  -Dauto_features=enabled -Dpost-quantum="$post_quantum" -Dtests=disabled \
  -Db_pie=true -Dc_link_args=-Wl,-z,relro,-z,now \
  -Dc_args='-fstack-protector-strong -D_FORTIFY_SOURCE=2' "$@"
rm -rf "$folder/debian" "$folder"/*.deb
meson install -C "$folder" --quiet --strip --destdir "$tree"
chmod 644 "$tree"/usr/lib/*/gstreamer-1.0/*.so
gzip -9n "$tree/usr/share/man/man1/securevoice.1"
mkdir -p "$docs" "$tree/DEBIAN"
cp -r "$root/docs/." "$docs"
cp -r "$root/pipelines" "$docs/examples"
rm -rf "$docs/examples/__pycache__"
find "$docs" -name '*.md' -exec sed -i 's|\.\./\.\./pipelines/|../examples/|g' {} +
mkdir -p "$tree/etc/securevoice"
cat >"$tree/DEBIAN/postinst" <<'END'
#!/bin/sh
set -e
[ "$1" = configure ] || exit 0
systemd-sysusers ${DPKG_ROOT:+--root="$DPKG_ROOT"} securevoice.conf
[ ! -d /run/systemd/system ] || systemctl daemon-reload || true
END
chmod 755 "$tree/DEBIAN/postinst"
cat >"$docs/copyright" <<END
gst-securevoice is under the GNU Lesser General Public License, version 2.1 or later.
Its text is in /usr/share/common-licenses/LGPL-2.1.
END

cd "$folder"
version=$(meson introspect --projectinfo . |
  python3 -c 'import json, sys; print(json.load(sys.stdin)["version"])')
architecture=$(dpkg --print-architecture)
echo "Source: gst-securevoice" >debian/control
libraries=$(dpkg-shlibdeps -O "$tree/usr/bin/securevoice" "$tree"/usr/lib/*/gstreamer-1.0/*.so)
cat >"$tree/DEBIAN/control" <<END
Package: $name
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-The gst-securevoice authors}${DEBEMAIL:+ <$DEBEMAIL>}
Installed-Size: $(du -sk "$tree/usr" | cut -f1)
Depends: ${libraries#shlibs:Depends=}, gstreamer1.0-plugins-base (>= 1.22), gstreamer1.0-plugins-good,
 systemd | systemd-standalone-sysusers
Recommends: gstreamer1.0-tools, gstreamer1.0-alsa, gstreamer1.0-plugins-bad
Suggests: espeak-ng, python3
Section: sound
Priority: optional
Description: private real-time voice for GStreamer
 Elements that authenticate a peer, encrypt speech under keys that change every
 second and play it with little delay, and the securevoice program.
END
package=$folder/${name}_${version}_$architecture.deb
dpkg-deb --root-owner-group --build "$tree" "$package" >/dev/null
echo "$package"
