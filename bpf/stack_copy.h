/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * For a stack that runs through a file whose table is still on its way. The agent gets a copy of
 * the stack, with the mapping of every word in it that points to code, and finishes the walk when
 * the tables are there. Looking those words up also announces all the other files on the stack.
 *
 * The copy goes on to one more stack: from an alternate signal stack to the interrupted code's, or
 * where the frame pointers lead, as they do from Go's scheduler to a goroutine. Failing those, a
 * stack that is too long has its top copied, which lets a walk step over one huge frame. A wrong
 * guess only wastes a copy, since the agent walks by the tables.
 */
#pragma once

#include "bpf/stack_window.h"

#define MAX_COPY_BYTES (64 * 1024ULL)
#define MAX_COPY_STEPS (2 * (MAX_COPY_BYTES / STACK_WINDOW_BYTES + 3))
#define MAX_COPY_LOOKUPS 256
/* A CPU's budget counts windows: 32 MiB a second, after a burst of 64 MiB. */
#define COPY_SPACING_NS 30500
#define COPY_BURST 65536
#define LOWEST_CODE 0x10000
#define HIGHEST_CODE (1ULL << 47)
#define NO_LINK (~0ULL)

/* Most words point to data. The last few stretches known to hold no code spare their look-ups. */
INLINE bool points_to_code(struct walk *walk, __u64 word)
{
    struct copy_progress *progress = &walk->progress;

    if (word < LOWEST_CODE || word >= HIGHEST_CODE)
        return false;
    for (int i = 0; i < DATA_RANGES; i++)
        if (word - progress->data[i].start < progress->data[i].size)
            return false;
    if (mapping_find(walk, word))
        return true;
    progress->data[progress->lookups++ % DATA_RANGES] =
        (struct range){walk->vma.start, walk->vma.end - walk->vma.start};
    return false;
}

/* A link is the sp in a signal's ucontext, or a saved bp below a return address. */
INLINE void link_follow(struct stack_link *link, __u64 address, __u64 word, bool is_code)
{
    if (!link->signal_stack) {
        if (address == link->at + ARCH_WORD) {
            link->at = link->target = is_code ? link->previous : 0;
            link->outermost = is_code && !link->previous;
        }
    } else if (address == link->at) {
        link->target = word;
    } else if (word == link->signal_stack && !link->previous && address > link->at) {
        link->at = address - ARCH_SIGNAL_STACK_OFFSET + ARCH_SIGNAL_SP_OFFSET;
    }
    link->previous = word;
}

static long copy_word(__u64 index, struct walk **argument)
{
    struct walk *walk = *argument;

    if (index >= STACK_WINDOW_BYTES / ARCH_WORD || walk->progress.lookups >= MAX_COPY_LOOKUPS)
        return 1;
    __u64 word = walk->view.window[index];
    link_follow(&walk->progress.link, walk->view.window_start + index * ARCH_WORD, word,
                points_to_code(walk, word));
    return 0;
}

/* Aims the copy at the stack above `sp`, and charges for it. Returns false if there is none. */
VERIFIED_ONCE int copy_from(struct walk *walk, __u64 sp)
{
    struct cpu_state *cpu = get_cpu_state();

    if (!walk || !cpu || !vma_find(walk, sp))
        return false;
    struct copy_progress *progress = &walk->progress;
    __u64 start = (sp - ARCH_RED_ZONE) & ~(STACK_WINDOW_BYTES - 1ULL);
    __u64 entry_sp = walk->view.entry_sp;

    progress->top = sp < entry_sp && entry_sp < walk->vma.end ? entry_sp : walk->vma.end;
    progress->next = start < walk->vma.start ? walk->vma.start : start;
    progress->end = progress->top - sp > MAX_COPY_BYTES ? sp + MAX_COPY_BYTES : progress->top;
    progress->lookups = 0;
    if (walk->out.slot != SLOT_AGENT)
        cpu->spent_until_ns[BUDGET_COPIES] +=
            (progress->end - sp) / STACK_WINDOW_BYTES * COPY_SPACING_NS;
    return true;
}

INLINE void link_begin(struct walk *walk)
{
    struct task_struct *task = (struct task_struct *)walk->task;
    struct copy_progress *progress = &walk->progress;
    struct range other = {BPF_CORE_READ(task, sas_ss_sp), BPF_CORE_READ(task, sas_ss_size)};

    if (walk->view.cursor.registers[ARCH_SP] - other.start >= other.size) {
        progress->link.at = walk->view.cursor.registers[ARCH_BP];
        return;
    }
    progress->link.signal_stack = other.start;
    if (other.start + other.size < progress->end)
        progress->end = progress->top = other.start + other.size;
}

/* Moves to the second stack. Frame pointers that led there also end its copy, where they end. */
INLINE bool link_take(struct walk *walk)
{
    struct copy_progress *progress = &walk->progress;
    struct stack_link *link = &progress->link;
    __u64 sp = link->target, rest = progress->top - progress->end;

    if (link->taken || (!sp && (!rest || link->outermost)))
        return false;
    if (link->signal_stack || !sp)
        link->at = NO_LINK;
    link->signal_stack = 0;
    link->taken = true;
    return copy_from(walk, sp ?: progress->top - (rest < MAX_COPY_BYTES ? rest : MAX_COPY_BYTES));
}

/* Returns whether the walk, which has just stopped, should be followed by calls to copy_step(). */
VERIFIED_ONCE int copy_begin(struct walk *walk)
{
    struct cpu_state *cpu = get_cpu_state();

    if (!walk || !cpu || walk->status != UNWIND_NO_TABLE ||
        walk->mapping.table.state != TABLE_AWAITED || output_is_crowded(&walk->out))
        return false;
    __u64 now_ns = bpf_ktime_get_ns();
    if (walk->out.slot != SLOT_AGENT &&
        !budget_take(&cpu->spent_until_ns[BUDGET_COPIES], now_ns, COPY_SPACING_NS, COPY_BURST))
        return false;
    walk->progress = (struct copy_progress){};
    if (!copy_from(walk, walk->view.cursor.registers[ARCH_SP]))
        return false;
    link_begin(walk);
    if (!walk->priming)
        walk->view.copy = hash_add(hash_add(settings.secret, now_ns), walk->task) | 1;
    return true;
}

/* Sends one window's worth, or moves to the second stack. Returns whether there is more. */
VERIFIED_ONCE int copy_step(struct walk *walk)
{
    if (!walk || (walk->progress.link.taken && !walk->progress.link.at) ||
        output_is_crowded(&walk->out))
        return false;
    struct copy_progress *progress = &walk->progress;
    struct walk *argument = walk;

    if (progress->next >= progress->end)
        return link_take(walk);
    /* The red zone, or part of a large frame, may lie in a page that was never touched. */
    if (!window_fill(walk, progress->next, STACK_WINDOW_BYTES)) {
        progress->next = (progress->next | (PAGE_BYTES - 1)) + 1;
        return true;
    }
    progress->next += STACK_WINDOW_BYTES;
    bpf_loop(STACK_WINDOW_BYTES / ARCH_WORD, copy_word, &argument, 0);
    return walk->priming ||
           output_send(&walk->out, RECORD_COPY, &walk->view.record, sizeof(walk->view), false);
}
