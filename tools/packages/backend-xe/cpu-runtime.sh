#!/usr/bin/env bash
# Intel's OpenCL runtime for CPUs (600 MB), on which the emulated device runs SPIR-V. Without it
# kernels are only compiled, so a failure here stops nothing.
set -uo pipefail

prefix=${GEMMBENCH_XE_CPU_RUNTIME:-${XDG_DATA_HOME:-$HOME/.local/share}/gemmbench/xe-cpu-runtime}
if [[ -e $prefix/lib/intel-ocl-cpu/libintelocl.so ]]; then
  exit 0
fi
# Creating an environment removes one that is already there.
action=create
if [[ -d $prefix/conda-meta ]]; then
  action=install
fi
if command -v micromamba >/dev/null; then
  echo "Installing intel-opencl-rt, under Intel's licence, from conda-forge in $prefix"
  micromamba "$action" --yes --quiet --prefix "$prefix" --channel conda-forge intel-opencl-rt=2026.2 &&
    exit 0
fi
echo "Without micromamba and intel-opencl-rt, Xe kernels are compiled but not checked."
echo "'gemmbench devices' says what to install."
exit 75
