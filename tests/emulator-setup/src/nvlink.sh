#!/bin/sh
# The real nvlink, after which the PTX that ptxas.sh has put behind each input is added to the cubin.
set -eu
real=$(dirname "$0")/../real
cubin= previous=
for argument; do
  case $previous in -o) cubin=$argument ;; esac
  previous=$argument
done
"$real/nvlink" "$@"
for argument; do
  case $argument in *.cubin) sed -n '/^\/\/ For the emulator$/,$p' "$argument" ;; esac
done >"$cubin.ptx"
"$real/llvm-objcopy" --add-section ".emulator.ptx=$cubin.ptx" --add-section ".emulator.original=$cubin" "$cubin"
rm "$cubin.ptx"
