#!/usr/bin/env bash
# A recent Level Zero loader. It has zeInitDrivers, and validates more than Debian's.
set -euo pipefail

if command -v micromamba >/dev/null; then
  micromamba create --yes --quiet --prefix "$PWD/build/level-zero" --channel conda-forge level-zero=1.33.1
fi
