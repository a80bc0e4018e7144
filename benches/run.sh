#!/bin/sh
# Runs the side-by-side benchmark. `benches/run.sh --help` lists the options.
set -eu

benches=$(cd "$(dirname "$0")" && pwd)
"$benches/../tools/check-node-version.sh"

installed=$benches/node_modules/.installed-lock.json
if ! cmp -s "$benches/package-lock.json" "$installed"; then
  (cd "$benches" && npm ci --no-audit --no-fund >&2)
  cp "$benches/package-lock.json" "$installed"
fi

exec node "$benches/harness/main.js" "$@"
