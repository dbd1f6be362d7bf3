#!/bin/sh
# Unpacks the archives that follow this script, and checks the machine's GPU with what is in them.
# With --cpu, checks the host-offload device instead.
set -eu
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
tail -n +10 "$0" | tar --extract --xz --ignore-zeros --directory "$dir"
"$dir/gpu-check/offload-gpu-check" "$@"
exit
