#!/bin/sh
# The real ptxas, after which the PTX that it read is added to the cubin for the emulator.
set -eu
real=$(dirname "$0")/../real
ptx= cubin= previous= is_linked_later=
for argument; do
  case $previous in -o | --output-file) cubin=$argument ;; esac
  case $argument in *.ptx | *.s) ptx=$argument ;; -c | --compile-only) is_linked_later=1 ;; esac
  previous=$argument
done
"$real/ptxas" "$@"
if [ -n "$ptx" ] && [ -n "$cubin" ] && [ -n "$is_linked_later" ]; then
  # nvlink rejects a cubin that objcopy has rewritten, and overlooks what follows one.
  { printf '\n// For the emulator\n'; cat "$ptx"; } >>"$cubin"
elif [ -n "$ptx" ] && [ -n "$cubin" ]; then
  # objcopy renumbers the symbols that registers are listed by, so the cubin also keeps its old self.
  "$real/llvm-objcopy" --add-section ".emulator.ptx=$ptx" --add-section ".emulator.original=$cubin" "$cubin"
fi
