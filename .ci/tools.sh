# shellcheck shell=bash
# What the scripts in this folder use to install system programs, on Debian or Ubuntu.

tools=${AGENT_BOARD_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/agent-board-tools}
export PATH="$PATH:$tools/conda/bin:$tools/editors/bin:/usr/sbin"

has() { command -v "$1" > /dev/null; }
as_root() { if [[ $(id -u) == 0 ]]; then "$@"; else sudo "$@"; fi; }

from_apt() {
  as_root apt-get update --quiet
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes "$@"
}

# from_conda PREFIX PACKAGE…
from_conda() {
  has micromamba || { echo "micromamba is needed, to install ${*:2}" >&2; exit 1; }
  micromamba create --yes --quiet --prefix "$tools/$1" --channel conda-forge "${@:2}"
}
