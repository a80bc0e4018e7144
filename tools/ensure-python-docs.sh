#!/bin/sh
# Installs the Python documentation, the real site that the tests and benchmarks walk.
set -eu
. "$(dirname "$0")/common.sh"

docs=/usr/share/doc/python3.11/html
[ ! -f "$docs/index.html" ] || exit 0

# Slim container images tell dpkg to leave out everything under /usr/share/doc.
apt_install --reinstall -o "Dpkg::Options::=--path-include=/usr/share/doc/python3.11*" python3.11-doc || fail \
  "The Python 3.11 documentation is missing, and Debian 12's python3.11-doc could not be installed." \
  "Unpack the HTML archive from https://docs.python.org/3.11/download.html into $docs."
