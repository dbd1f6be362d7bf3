#!/bin/sh
# The real ptxas, after which the PTX that it read is added to the cubin for the emulator.
set -eu
real=$(dirname "$0")/../real
ptx= cubin= previous=
for argument; do
  case $previous in -o | --output-file) cubin=$argument ;; esac
  case $argument in *.ptx | *.s) ptx=$argument ;; esac
  previous=$argument
done
"$real/ptxas" "$@"
if [ -n "$ptx" ] && [ -n "$cubin" ]; then
  "$real/llvm-objcopy" --add-section ".emulator.ptx=$ptx" "$cubin"
fi
