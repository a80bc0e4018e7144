#!/bin/sh
# Type-checks stdlib/ and scripts/ against stdlib/types, as .luarc.json says. Any warning fails.
set -eu
. "$(dirname "$0")/common.sh"
cd "$(dirname "$0")/.."

prefix=$PWD/.tools/lua-language-server
PATH=$PATH:$prefix/bin

install_server() {
  for installer in micromamba mamba conda; do
    if has "$installer"; then
      "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
        lua-language-server=3.17.1
      return
    fi
  done
  fail "lua-language-server is not on PATH, and there is no micromamba, mamba or conda to install it with." \
    "Install one of those, or the server itself: https://luals.github.io/#install"
}

has lua-language-server || install_server

# The server would write these beside its binary, where it may not be allowed to.
lua-language-server --check . --checklevel Warning --logpath "$PWD/.tools/luals/log" --metapath "$PWD/.tools/luals/meta"
