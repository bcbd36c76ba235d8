#!/bin/sh
# Small files, so that a mutation is likely to hit something that is parsed.
source=$ROOT/tests/workloads/every_frame.c
gcc -O2 -Wl,--build-id,-z,noseparate-code,-z,norelro "$source" -o bfd
gcc -O2 -fuse-ld=lld -fno-asynchronous-unwind-tables -s "$source" -o lld
objcopy --only-keep-debug bfd debug
xz -f debug
objcopy --strip-all --add-section .gnu_debugdata=debug.xz --add-gnu-debuglink=lld bfd mini
rm debug.xz

# A Go table of one function, as Go 1.18 lays it out.
gcc -nostdlib -static -Wl,-z,noseparate-code -x assembler -o go - <<'END'
.globl _start
_start: sub $16, %rsp; mov %rbp, 8(%rsp); add $16, %rsp; ret
.section .gopclntab, "a"
table: .long 0xfffffff0, 0x08010000
    .quad 1, 0, _start, names - table, 0, 0, programs - table, entries - table
names: .asciz "runtime.main"
programs: .byte 0, 2, 4, 32, 9, 31, 1, 0
entries: .long 0, record - entries, 14
record: .long 0, 0, 0, 0, 1, 0, 0, 0, 0, 0
END
