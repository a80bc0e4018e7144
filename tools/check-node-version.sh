#!/bin/sh
# Fails unless `node` on PATH is Node.js 26 or later.
set -eu
. "$(dirname "$0")/common.sh"

minimum_major=26
has node || fail "Node.js $minimum_major or later is required, but \`node\` is not on PATH."
[ "$(node --print 'process.versions.node.split(".")[0]')" -ge "$minimum_major" ] ||
  fail "Node.js $minimum_major or later is required, but \`node\` is $(node --version)."
