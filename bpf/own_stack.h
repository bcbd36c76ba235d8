/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Reads the user stack of the thread that the program runs in. */
#pragma once

#include "bpf/stack.h"

INLINE long user_copy(struct walk *walk, __u32 size, __u64 address)
{
    return bpf_probe_read_user(walk->view.window, size, (void *)address);
}

static long user_frame([[maybe_unused]] __u32 index, struct stack_loop *loop)
{
    loop->walk->status = stack_step(loop->walk, loop->stack);
    return loop->walk->status != UNWIND_MORE;
}

static long user_window([[maybe_unused]] __u32 index, struct stack_loop *loop)
{
    return !copy_step(loop->walk);
}

INLINE void user_frames(struct stack_loop *loop)
{
    bpf_loop(MAX_USER_FRAMES + 1, user_frame, loop, 0);
    if (loop->walk->status == UNWIND_NO_TABLE && copy_begin(loop->walk))
        bpf_loop(MAX_COPY_STEPS, user_window, loop, 0);
}
