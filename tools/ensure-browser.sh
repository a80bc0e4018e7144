#!/bin/sh
# Installs Chromium, unless a browser that Moonhand can drive is already there.
set -eu
. "$(dirname "$0")/common.sh"

[ -z "${MOONHAND_BROWSER:-}" ] || exit 0

for name in chromium-headless-shell chrome-headless-shell chromium chromium-browser google-chrome \
  google-chrome-stable microsoft-edge microsoft-edge-stable brave-browser; do
  if has "$name"; then exit 0; fi
done

for app in "Google Chrome" Chromium "Microsoft Edge" "Brave Browser"; do
  if [ -d "/Applications/$app.app" ] || [ -d "${HOME:-}/Applications/$app.app" ]; then exit 0; fi
done

apt_install chromium chromium-headless-shell || fail \
  "No browser was found, and none could be installed. Get Chrome, Chromium, Edge or Brave:" \
  "  Debian   sudo apt-get install chromium chromium-headless-shell" \
  "  Ubuntu   install the .deb from https://www.google.com/chrome/" \
  "  Fedora   sudo dnf install chromium" \
  "  Arch     sudo pacman -S chromium" \
  "  macOS    brew install --cask google-chrome" \
  "Or set MOONHAND_BROWSER to the path of one."
