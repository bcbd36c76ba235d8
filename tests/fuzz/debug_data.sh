#!/bin/sh
set -e
# -N packs code and data into the first bytes of a small file.
flags="-O2 -nostdlib -static -Wl,-N,-Ttext=0x1100,-e,main,--unresolved-symbols=ignore-all,--no-warn-rwx-segments"
for compiler in "gcc -gdwarf-4" "gcc -g -gz" "clang-22 -g"; do
    # shellcheck disable=SC2086
    $compiler $flags "$ROOT/tests/workloads/annotated.c" -o "$compiler"
done
