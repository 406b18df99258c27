#!/usr/bin/env bash
# Installs the programs that the tests drive, where the machine lacks them.
# Usage: provide_programs.sh FOLDER, where conda-forge's builds go.
set -uo pipefail
folder=$1
PATH=$PATH:$folder/bin

has() { command -v "$1" >/dev/null; }

from_debian() {
  has apt-get || return 1
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

from_conda_forge() {
  local action=create manager
  [ -d "$folder/conda-meta" ] && action=install
  for manager in micromamba mamba conda; do
    if has $manager; then
      $manager $action --yes --quiet --prefix "$(pwd)/$folder" --override-channels --channel conda-forge "$1"
      return
    fi
  done
  return 1
}

from_homebrew() { has brew && brew install "$@"; }

skipped() { echo "Could not install $1: the tests that need it will be skipped." >&2; }

# macOS has a `java` that only says that there is none.
if ! java -version >/dev/null 2>&1; then
  echo "Installing Java, for the paper protocol."
  from_debian default-jre-headless || from_conda_forge openjdk || from_homebrew --cask temurin || {
    echo "Could not install Java. Install a Java runtime, and run make test again." >&2
    exit 3
  }
fi
has age || from_debian age || from_conda_forge age || from_homebrew age || skipped age
has actionlint || from_conda_forge actionlint || from_homebrew actionlint || skipped actionlint
has chromium || has chromium-browser || has google-chrome || from_debian chromium || skipped Chromium
