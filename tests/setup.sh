# shellcheck shell=bash
# Sourced by the scripts that start from a fresh clone. They call `need` and then `build`.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# shellcheck disable=SC2034
build_packages=(gcc libc6-dev meson ninja-build pkg-config libgstreamer1.0-dev
  libgstreamer-plugins-base1.0-dev gstreamer1.0-tools gstreamer1.0-plugins-base
  gstreamer1.0-plugins-good nettle-dev libgmp-dev libsodium-dev libopus-dev libspandsp-dev
  libsrtp2-dev libgnutls28-dev libpcap-dev libjson-glib-dev libpulse-dev python3)
# shellcheck disable=SC2034
test_packages=(gstreamer1.0-plugins-bad gstreamer1.0-pulseaudio pulseaudio pulseaudio-utils
  python3-pytest python3-pytest-xdist python3-numpy python3-cryptography python3-pycryptodome
  python3-dissononce python3-scapy python3-gi gir1.2-gstreamer-1.0 libgcrypt20 tshark sip-tester
  espeak-ng sox openssl iproute2 nftables git dpkg-dev systemd python3-prometheus-client
  gstreamer1.0-alsa)
# shellcheck disable=SC2034
sanitizer_packages=(clang libclang-rt-dev llvm)

# On Debian, installs those of the packages that are missing. Elsewhere, names them.
need() {
  local missing=() package as_root=()
  if ! grep -qsx 'ID=debian' /etc/os-release; then
    echo "This is not Debian, so nothing is installed. It needs your system's equivalents of:"
    echo "  $*"
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qqy --no-install-recommends "${missing[@]}" >/dev/null
}

# build FOLDER [MESON OPTION...]: everything, or what the array `targets` names.
targets=()
build() {
  local folder=$1 again=()
  shift
  [[ ! -f $folder/build.ninja ]] || again=(--reconfigure)
  echo "Building in $folder"
  local log
  if ! log=$(meson setup "${again[@]}" "$folder" "$root" "$@" 2>&1 &&
    ninja -C "$folder" "${targets[@]}" 2>&1); then
    echo "$log" >&2
    return 1
  fi
}
