#!/bin/sh
set -e
for compiler in "gcc -gdwarf-3" "gcc -gdwarf-5" "clang-22 -gdwarf-5 -gdwarf64"; do
    $compiler -O1 "$ROOT/tests/workloads/annotated.c" -o program
    objcopy --dump-section ".debug_line=$compiler" program
    rm program
done
