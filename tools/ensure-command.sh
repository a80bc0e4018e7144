#!/bin/sh
# Usage: ensure-command.sh COMMAND PACKAGE...
# Installs the Debian packages, unless the command is already there.
set -eu
. "$(dirname "$0")/common.sh"

command=$1
shift
has "$command" || apt_install "$@" || fail "The tests need \`$command\` on PATH. On Debian it comes with: $*"
