/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Reads the user stack of a thread that is off the CPU. The helper for that needs a typed pointer
 * to the task, which cannot be handed down to the step. So a step reads from pages copied earlier;
 * if it lacks one it says which, and is run again once that has been fetched.
 */
#pragma once

#include "bpf/stack.h"

#define PAGES_KEPT 4

struct page_copies {
    __u64 wanted;
    __u64 n_fetched;
    __u64 addresses[PAGES_KEPT];
    __u64 readable[PAGES_KEPT];
    struct unwind_cursor before_step;
    char bytes[PAGES_KEPT][PAGE_BYTES];
};

DEFINE_MAP(page_copies, ARRAY, __u32, struct page_copies, 0);

INLINE long user_copy(struct walk *walk, __u32 size, __u64 address)
{
    struct page_copies *pages = array_element(&page_copies, 0);
    __u64 offset = address % PAGE_BYTES;

    if (!pages || address < PAGE_BYTES || offset + size > PAGE_BYTES)
        return -1;
    for (int i = 0; i < PAGES_KEPT; i++) {
        if (pages->addresses[i] != address - offset)
            continue;
        return pages->readable[i]
                   ? bpf_probe_read_kernel(walk->view.window, size, pages->bytes[i] + offset)
                   : -1;
    }
    pages->wanted = address - offset;
    return -1;
}

/*
 * The helper waits for the mmap lock and for the page, and so would the agent. A stuck process may
 * never give up the one, nor a file's server deliver the other.
 */
INLINE void page_fetch(struct page_copies *pages, struct walk *walk, struct task_struct *task)
{
    __u64 slot = pages->n_fetched++ % PAGES_KEPT;

    pages->addresses[slot] = pages->wanted;
    pages->readable[slot] =
        !(task->mm->mmap_lock.count.counter & RWSEM_WRITER_OR_WAITERS) &&
        vma_find(walk, pages->wanted) && !walk->vma.file &&
        !bpf_copy_from_user_task(pages->bytes[slot], PAGE_BYTES, (void *)pages->wanted, task, 0);
}

static long user_frame([[maybe_unused]] __u32 index, struct stack_loop *loop)
{
    struct page_copies *pages = array_element(&page_copies, 0);
    struct walk *walk = loop->walk;
    __u64 hash = walk->hash;
    __u32 depth = walk->depth;

    if (!pages)
        return 1;
    pages->before_step = walk->view.cursor;
    pages->wanted = 0;
    walk->status = stack_step(walk, loop->stack);
    if (!pages->wanted)
        return walk->status != UNWIND_MORE;

    page_fetch(pages, loop->walk, loop->task);
    walk->view.cursor = pages->before_step;
    walk->hash = hash;
    walk->depth = depth;
    return 0;
}

static long user_window([[maybe_unused]] __u32 index, struct stack_loop *loop)
{
    struct page_copies *pages = array_element(&page_copies, 0);
    __u64 next = loop->walk->progress.next;

    if (!pages)
        return 1;
    pages->wanted = 0;
    bool more = copy_step(loop->walk);
    if (!pages->wanted)
        return !more;
    page_fetch(pages, loop->walk, loop->task);
    loop->walk->progress.next = next;
    return 0;
}

INLINE void user_frames(struct stack_loop *loop)
{
    struct page_copies *pages = array_element(&page_copies, 0);

    if (!pages)
        return;
    __builtin_memset(pages->addresses, 0, sizeof(pages->addresses));
    bpf_loop(PAGES_KEPT * (MAX_USER_FRAMES + 1), user_frame, loop, 0);
    if (copy_begin(loop->walk))
        bpf_loop(2 * MAX_COPY_STEPS, user_window, loop, 0);
}
