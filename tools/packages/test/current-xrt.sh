#!/usr/bin/env bash
# Unpacks a current XRT and its NPU plug-in into build/xrt, for the tests of the AIE host path.
# Debian 12's own XRT predates NPUs. Nothing is installed, and the system's apt state is not touched.
set -euo pipefail

readonly release=trixie
readonly root=$PWD/build/xrt
readonly state=$PWD/build/xrt-apt

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian, so the tests of the AIE host path will be skipped."
  exit 0
fi

# The mirror is the one that serves this system's own release.
own_release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
# shellcheck disable=SC2016 # apt expands these.
mirror=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
  awk -v release="$own_release" '$1 == release && !found++ { print $2 }')
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
if [[ -z $mirror || ! -f $keyring ]] || ! grep -qx ID=debian /etc/os-release; then
  echo "apt has no Debian mirror, so the tests of the AIE host path will be skipped."
  exit 0
fi

rm -rf "$root" "$state"
mkdir -p "$state"/{lists/partial,archives/partial,none}
trap 'rm -rf "$state"' EXIT
cd "$state"
touch status
for suite in $release $release-backports; do
  echo "deb [signed-by=$keyring] $mirror $suite main"
done >sources.list

apt=(apt-get -qq -o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::Etc::SourceParts=$state/none"
  -o "Dir::State::Lists=$state/lists" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
  -o "Dir::Cache::Archives=$state/archives" -o Acquire::Languages=none
  -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true)
"${apt[@]}" update
# With an empty status file, this also brings that release's C and C++ libraries, which XRT needs.
"${apt[@]}" -t $release-backports install --yes --download-only --no-install-recommends libxrt-npu2
"${apt[@]}" -t $release-backports download libxrt-dev
for package in archives/*.deb ./*.deb; do
  dpkg-deb --extract "$package" "$root"
done
# The kernel driver's interface, for its stand-in. The package's other headers would hide the system's.
mkdir kernel
(cd kernel && "${apt[@]}" -t $release-backports download linux-libc-dev)
dpkg-deb --extract kernel/*.deb kernel/files
mkdir "$root/driver"
cp kernel/files/usr/include/drm/amdxdna_accel.h "$root/driver"
