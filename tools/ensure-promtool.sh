#!/bin/sh
# Puts Prometheus's promtool in .tools. Debian's package is only unpacked, since installing it would start a server.
set -eu
. "$(dirname "$0")/common.sh"
cd "$(dirname "$0")/.."

[ ! -x .tools/promtool ] || exit 0
mkdir -p .tools
if has promtool; then
  ln -sf "$(command -v promtool)" .tools/promtool
  exit 0
fi
has apt-get || fail "The tests need Prometheus's promtool on PATH."

unpacked=$(mktemp -d)
trap 'rm -rf "$unpacked"' EXIT
(
  cd "$unpacked"
  # Newer releases of Debian have it as a package of its own.
  download() { apt-get download -qq promtool 2>/dev/null || apt-get download -qq prometheus; }
  download || { as_root apt-get update -qq || true; download; }
  dpkg-deb --extract ./*.deb .
)
mv "$unpacked/usr/bin/promtool" .tools/promtool
