#!/bin/sh
# Fails if an #[ignore] test matches neither the filter of `make test-interop` nor that of `make stress`.
set -eu
. "$(dirname "$0")/common.sh"

listing=$(cargo test --locked --quiet -- --list --ignored --skip interop:: --skip stress::)
unreachable_tests=$(printf '%s\n' "$listing" | sed -n 's/^\(.*\): test$/  \1/p')
[ -z "$unreachable_tests" ] || fail \
  "No make target runs these ignored tests:" \
  "$unreachable_tests" \
  "Remove #[ignore], or move each into a module named \`interop\` or \`stress\`."
