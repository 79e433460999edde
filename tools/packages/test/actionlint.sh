#!/usr/bin/env bash
# For the GitHub workflow in dashboards/nightly. Debian 12 has no actionlint.
set -euo pipefail

if ! command -v micromamba >/dev/null; then
  echo "Without micromamba there is no actionlint, and its test will be skipped."
  exit 75
fi
micromamba create --yes --quiet --prefix "$PWD/build/actionlint" --channel conda-forge actionlint
mkdir -p build/venv/bin
ln -sf "$PWD/build/actionlint/bin/actionlint" build/venv/bin/
