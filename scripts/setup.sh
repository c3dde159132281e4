# shellcheck shell=bash
# The set-up that the scripts share. Sourcing it moves to the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

PRODUCT_PACKAGES=(
  g++ cmake make ninja-build pkgconf jq
  libsystemc-dev libhwy-dev libelf-dev libfmt-dev libcli11-dev libtomlplusplus-dev nlohmann-json3-dev nettle-dev
  libgtest-dev libgmock-dev
  verilator yosys opensta qflow-tech-osu018
)

step() {
  printf '\n==> %s (at %d s)\n' "$1" "$SECONDS" >&2
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_missing() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian. Going on as if these were installed: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  step "Installing Debian packages: ${missing[*]}"
  if ((EUID != 0)) && ! command -v sudo >/dev/null; then
    echo "error: there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
    exit 4
  fi
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

# A build/ that is already there keeps its generator.
configure() {
  install_missing "${PRODUCT_PACKAGES[@]}"
  if [[ -f build/CMakeCache.txt ]]; then
    cmake -B build --log-level=WARNING >/dev/null
  else
    step "Configuring"
    cmake --preset release --log-level=WARNING >/dev/null
  fi
}

# build TARGET
build() {
  configure
  step "Building $1"
  cmake --build build --parallel "$(nproc)" --target "$1" >&2
}
