#!/usr/bin/env bash
# compile.sh [--assembly] DEVICE OUTPUT [OPTION...] SOURCE
#
# Compiles OpenCL C, or a .spv file, to a zebin with its SPIR-V inside. It runs ocloc once for each
# half of the compiler, so that their times are known apart, and the IR is there to be counted even
# if the back end never finishes. For a device newer than ocloc, OUTPUT is the SPIR-V alone.
#
# With --assembly, in the folder of an earlier compile, it writes each kernel's listing instead.
set -euo pipefail
export LC_ALL=C

if ! command -v ocloc >/dev/null; then
  echo "error: ocloc is not on PATH; Debian has it in intel-opencl-icd"
  exit 127
fi
if [[ ${1-} == --version ]]; then
  folder=$(mktemp -d)
  trap 'rm -r "$folder"' EXIT
  (cd "$folder" && ocloc query OCL_DRIVER_VERSION && echo "ocloc $(tr -d '\0' <OCL_DRIVER_VERSION)")
  exit
fi

assembly=false
if [[ $1 == --assembly ]]; then
  assembly=true
  shift
fi
device=$1
output=$2
source=${*: -1}
# Without the macro, older headers do not declare the DPAS functions.
options=(-cl-std=CL2.0 -Dcl_intel_subgroup_matrix_multiply_accumulate
  -cl-intel-greater-than-4GB-buffer-required)
for option in "-I$(dirname "$source")" "${@:3:$#-3}"; do
  if [[ $option == -I?* ]]; then
    # ocloc splits its options at spaces, which a folder's name may hold.
    ln -sfn "${option#-I}" "include${#options[@]}"
    option=-Iinclude${#options[@]}
  fi
  options+=("$option")
done

if $assembly; then
  # ocloc cannot disassemble a zebin, but its back end lists what it makes.
  [[ -d native ]] || exit 0
  mkdir dump
  IGC_ShaderDumpEnable=1 IGC_DumpToCustomDir=$PWD/dump ocloc compile -spirv_input -file kernel.spv \
    -device "$device" --format zebin -options "${options[*]}" -out_dir dump >/dev/null || true
  find dump -name '*.asm' -print0 | sort -z | xargs -0 --no-run-if-empty cat >kernel.s
  rm -r dump
  exit
fi

# timed FIGURE ARGUMENT...: runs ocloc, and records how long it took if it succeeds.
timed() {
  local figure=$1 start=${EPOCHREALTIME/./}
  shift
  ocloc compile "$@" -options "${options[*]}" -output_no_suffix || return
  echo "$figure=$((${EPOCHREALTIME/./} - start))e-6" >>figures.txt
}

# ocloc exits with this status for a device that it does not know.
readonly unknown_device=223

if [[ $source == *.spv ]]; then
  cp "$source" kernel.spv
else
  # SPIR-V is the same for every device, so any that ocloc knows will do.
  timed front_end_s -file "$source" -device pvc -spv_only -output kernel
fi
if command -v spirv-dis >/dev/null; then
  spirv-dis --no-header --raw-id kernel.spv -o kernel.spvasm || true
fi

status=0
timed back_end_s -spirv_input -file kernel.spv -device "$device" --format zebin -out_dir native \
  -output kernel || status=$?
if ((status == unknown_device)); then
  cp kernel.spv "$output"
elif ((status == 0)); then
  # Releases differ in whether they add ".bin".
  mv "$(find native -name kernel -o -name kernel.bin)" "$output"
else
  exit "$status"
fi
