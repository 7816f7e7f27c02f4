#!/usr/bin/env bash
# Prints a prefix that holds a libsodium with ML-KEM, and an OpenSSL to check that against. Both are
# from conda-forge. Without micromamba it says so, and prints nothing.
set -euo pipefail

prefix=$(cd "$(dirname "$0")/.." && pwd)/build-sodium
if ! command -v micromamba >/dev/null; then
  echo "There is no micromamba, so the post-quantum exchange is tested only if the system's" \
    "libsodium has it." >&2
  exit 0
fi
[[ -x $prefix/bin/openssl ]] ||
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    'libsodium>=1.0.22' 'openssl>=3.5' >&2
echo "$prefix"
