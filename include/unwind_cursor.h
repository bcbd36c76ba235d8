/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The state of a walk up a user stack. unwind_step.h moves it. */
#pragma once

#include "include/unwind_table.h"

#include <stddef.h>

#define UNWIND_INLINE static inline __attribute__((always_inline))
/* Hides a value's origin from the compiler, whose rewrites the verifier cannot always follow. */
#define UNWIND_OPAQUE(value) __asm__ volatile("" : "+r"(value))
#define UNWIND_UNROLL _Pragma("GCC unroll 16")

struct unwind_cursor {
    __u64 registers[ARCH_REGISTERS];
    __u64 pc;
    __u32 lost_registers; /* a bit for each register whose value is unknown */
    __u32 after_call;     /* pc is a return address, not an instruction that was interrupted */
};

/* Every status past UNWIND_DONE is a reason for a truncated stack. */
enum unwind_status {
    UNWIND_MORE,
    UNWIND_DONE,
    UNWIND_NO_TABLE,      /* the file's table is not loaded */
    UNWIND_NO_RULE,       /* neither usable CFI nor a frame pointer */
    UNWIND_NO_MAPPING,    /* the address is in no executable mapping */
    UNWIND_BAD_MEMORY,    /* the stack could not be read */
    UNWIND_LOST_REGISTER, /* the rule needs a register that a callee did not keep for us */
    UNWIND_TOO_DEEP,
    UNWIND_NOT_NATIVE, /* 32-bit code */
    UNWIND_STATUSES,
};

/* The cause, as tallies and `lookback status` name it. */
#define UNWIND_STATUS_NAMES                                                                 \
    {                                                                                       \
        [UNWIND_NO_TABLE] = "no-table",           [UNWIND_NO_RULE] = "no-rule",             \
        [UNWIND_NO_MAPPING] = "no-mapping",       [UNWIND_BAD_MEMORY] = "unreadable-stack", \
        [UNWIND_LOST_REGISTER] = "lost-register", [UNWIND_TOO_DEEP] = "too-deep",           \
        [UNWIND_NOT_NATIVE] = "32-bit",                                                     \
    }

/* The address that names the frame and selects its rule. A call may be a function's last byte. */
UNWIND_INLINE __u64 unwind_cursor_address(const struct unwind_cursor *cursor)
{
    return cursor->pc - cursor->after_call;
}
