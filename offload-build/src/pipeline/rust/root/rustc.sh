#!/bin/sh
# Cargo hashes a package's folder into the names of its symbols. This names the package instead,
# so that every checkout builds the same bytes.
for word; do
  shift
  case $word in metadata=*) word=metadata=$CARGO_PKG_NAME-$CARGO_PKG_VERSION ;; esac
  set -- "$@" "$word"
done
exec "$@"
