#!/bin/sh
# Puts Selenium's server in .tools, with Java and chromedriver, for the tests on a real grid.
set -eu
tools=$(cd "$(dirname "$0")" && pwd)
home=$(dirname "$tools")/.tools/selenium

"$tools/ensure-command.sh" java default-jre-headless
"$tools/ensure-command.sh" chromedriver chromium-driver

if [ ! -f "$home/server.jar" ]; then
  # Neither Debian nor conda-forge has the server. This package holds its jar, and is unpacked, not installed.
  mkdir -p "$home"
  cd "$home"
  tar -xzf "$(npm pack --silent @nightwatch/selenium-server@4.20.0)"
  mv "$(find package -name '*.jar' | head -n 1)" server.jar
  rm -r package ./*.tgz
fi
