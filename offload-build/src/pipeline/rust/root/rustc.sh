#!/bin/sh
# Cargo hashes a package's folder into the names of its symbols. This names the package instead,
# so that every checkout builds the same bytes.
for word; do
  shift
  case $word in metadata=*) word=metadata=$CARGO_PKG_NAME-$CARGO_PKG_VERSION ;; esac
  set -- "$@" "$word"
done
# The library's own files get the variables of the package that they are really in.
if [ "$CARGO_PKG_NAME" = kernel_files ]; then
  for name in $OFFLOAD_OWN_NAMES; do
    export "$name=$(printenv "OFFLOAD_OWN_$name")"
  done
fi
exec "$@"
