#!/usr/bin/env bash
# Where no CUDA toolkit is installed, takes its headers, NVRTC and cuBLAS from NVIDIA's wheels
# (800 MB). Debian's toolkit is too old for Hopper.
set -euo pipefail

if command -v nvcc >/dev/null || [[ -e ${CUDA_HOME:-/usr/local/cuda}/include/cuda.h ]]; then
  exit 0
fi
echo "Installing parts of CUDA 13.0, under NVIDIA's licence, in build/cuda-toolkit"
python3 -m venv build/cuda-toolkit
build/cuda-toolkit/bin/pip install --quiet --disable-pip-version-check --no-deps --upgrade \
  --target build/cuda-toolkit/wheels nvidia-cuda-runtime==13.0.96 nvidia-cuda-crt==13.0.88 \
  nvidia-cuda-cccl==13.0.85 nvidia-cuda-nvrtc==13.0.88 nvidia-cublas==13.1.0.3
