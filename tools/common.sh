# Shared by the set-up scripts, which source it.

has() {
  command -v "$1" >/dev/null 2>&1
}

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

# Fails where there is no apt, or where it lacks one of the packages.
apt_install() {
  has apt-get || return 1
  echo "Installing with apt: $*" >&2
  # One unreachable source fails the update although the others were read.
  as_root apt-get update -qq || true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}
