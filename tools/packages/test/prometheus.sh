#!/usr/bin/env bash
# Debian's Prometheus and Pushgateway, unpacked rather than installed: installing them would start
# servers that listen on every address.
set -euo pipefail

folder=$PWD/build/prometheus
rm -rf "$folder"
mkdir -p "$folder" build/venv/bin
(cd "$folder" && apt-get -qq download prometheus prometheus-pushgateway)
for package in "$folder"/*.deb; do
  dpkg-deb --extract "$package" "$folder"
  rm "$package"
done
ln -sf "$folder"/usr/bin/* build/venv/bin/
