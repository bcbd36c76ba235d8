/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Takes a task's stack, and sends its frames unless this segment has them. own_stack.h and
 * other_stack.h each supply the two functions that depend on whose stack it is.
 */
#pragma once

#include "bpf/stack_copy.h"

typedef struct {
    const __u32 *words;
    __u32 first;
} unwind_table_ref;

/* The map is four words longer than settings.table_words. */
INLINE const __u32 *unwind_table_words(unwind_table_ref table, __u32 index,
                                       [[maybe_unused]] __u32 count)
{
    __u64 word = (__u64)table.first + index;

    UNWIND_OPAQUE(word);
    return word < settings.table_words ? table.words + word : NULL;
}

#include "include/unwind_find.h"
#include "include/unwind_step.h"

/* Sets the walk's `rule` for a frame in its `mapping`. */
VERIFIED_ONCE int rule_find(struct walk *walk, __u64 frame)
{
    const __u32 *words = array_element(&tables, 0);

    if (!walk || !words || walk->mapping.table.state < TABLE_NONE)
        return false;
    /* Only samples, which do not interrupt each other, can share the entries without a lock. */
    __u32 place = bpf_get_smp_processor_id() << RULES_KEPT_BITS |
                  hash_add(0, frame) >> (64 - RULES_KEPT_BITS);
    struct kept_rule *kept =
        walk->out.slot == SLOT_SAMPLE ? array_element(&kept_rules, place) : NULL;
    if (walk->mapping.table.state == TABLE_NONE) {
        walk->rule.kind = frame & FRAME_JIT ? UNWIND_FRAME_POINTER : UNWIND_NO_CFI;
    } else if (kept && kept->frame == frame) {
        walk->rule = kept->rule;
    } else {
        unwind_table_ref table = {words, walk->mapping.table.first_word};
        const struct unwind_rule *rule =
            unwind_find_rule(table, &walk->mapping.table.header, frame & FRAME_OFFSET_MASK);
        if (!rule)
            return false;
        walk->rule = *rule;
        if (kept)
            *kept = (struct kept_rule){frame, *rule};
    }
    walk->rule_frame = frame;
    return true;
}

/* Records the cursor's frame and moves to its caller. Returns an enum unwind_status. */
VERIFIED_ONCE int stack_step(struct walk *walk, struct stack_record *stack)
{
    if (!walk || !stack)
        return UNWIND_NO_MAPPING;
    /* This ends a stack whether or not the entry point has CFI. */
    bool at_entry = walk->view.cursor.registers[ARCH_SP] == walk->view.entry_sp;
    __u64 address = unwind_cursor_address(&walk->view.cursor);
    __u64 depth = walk->depth;

    if (depth >= walk->max_depth || depth >= MAX_KERNEL_FRAMES + MAX_USER_FRAMES)
        return UNWIND_TOO_DEEP;
    if (address - walk->mapping.start >= walk->mapping.size && !mapping_find(walk, address))
        return UNWIND_NO_MAPPING;

    __u64 frame = mapping_frame(&walk->mapping, address);
    stack->frames[depth] = frame;
    walk->depth = depth + 1;
    walk->hash = hash_add(walk->hash, frame);
    if (at_entry || walk->context == USER_NEW_STACK)
        return UNWIND_DONE;
    if (walk->context == USER_32_BIT) {
        if (frame >> FRAME_OFFSET_BITS == FILE_VDSO)
            stack->frames[depth] = FILE_FRAME(FILE_VDSO_32, frame & FRAME_OFFSET_MASK);
        return UNWIND_NOT_NATIVE;
    }
    if (frame != walk->rule_frame && !rule_find(walk, frame))
        return UNWIND_NO_TABLE;
    return unwind_step(&walk->view.cursor, &walk->rule);
}

struct stack_loop {
    struct walk *walk;
    struct stack_record *stack;
    struct task_struct *task;
};

static long kernel_frame(__u64 index, struct stack_loop *loop)
{
    if (index >= MAX_KERNEL_FRAMES)
        return 1;
    loop->walk->hash = hash_add(loop->walk->hash, loop->stack->frames[index]);
    return 0;
}

INLINE struct stack_record *stack_begin(const struct output *out)
{
    return array_element(&stacks, output_workspace(out, SLOTS_WITH_STACKS));
}

#define KERNEL_STACK_BYTES (MAX_KERNEL_FRAMES * sizeof(__u64))

/* Points the cursor at the task's user registers. Returns false if it has no user stack. */
INLINE bool stack_start_cursor(struct walk *walk, struct task_struct *task)
{
    struct mm_struct *mm = task->mm;
    struct pt_regs *regs = (struct pt_regs *)walk->snapshot;

    /* start_code is 0 in the middle of exec, while the registers are still the old program's. */
    if (!mm || task->flags & PF_KTHREAD || !mm->start_code ||
        bpf_probe_read_kernel(regs, sizeof(*regs), (void *)bpf_task_pt_regs(task)))
        return false;
    walk->view.entry_sp = mm->start_stack;
    walk->context = arch_start_cursor(&walk->view.cursor, regs, mm->mm_users.counter > 1);
    /* On the way out of exec, the pc is the entry point itself. */
    if (walk->view.cursor.registers[ARCH_SP] == walk->view.entry_sp)
        walk->view.cursor.after_call = false;
    return walk->context != USER_NONE;
}

INLINE __u64 jit_announce(struct walk *walk)
{
    struct process_record record = {};

    process_record_fill(&record, (struct task_struct *)walk->task);
    __u64 hash = hash_add(hash_begin(&walk->out, RECORD_JIT), record.process);
    __u64 *place = seen_place(hash);
    if (place && *place != hash &&
        output_send(&walk->out, RECORD_JIT, &record.record, sizeof(record), true))
        *place = hash;
    return record.process;
}

/* Returns false if the stack is new and the ring is full. */
VERIFIED_ONCE int stack_publish(struct walk *walk, struct stack_record *stack)
{
    if (!walk || !stack)
        return false;
    stack->process = walk->met_jit ? jit_announce(walk) : 0;
    stack->waiting = walk->out.slot != SLOT_SAMPLE;
    stack->copy = walk->view.copy;
    stack->hash = hash_add(walk->hash, stack->process + stack->waiting + stack->copy);
    stack->hash = (stack->hash & ~STACK_STATUS_MASK) | walk->status;

    __u64 *place = seen_place(stack->hash);
    __u64 depth = walk->depth;
    if (!place || depth > MAX_KERNEL_FRAMES + MAX_USER_FRAMES)
        return false;
    if (*place == stack->hash)
        return true;
    if (!output_send(&walk->out, RECORD_STACK, &stack->record,
                     offsetof(struct stack_record, frames) + depth * sizeof(__u64), false))
        return false;
    *place = stack->hash;
    return true;
}

/* Calls stack_step() until the walk's status is no longer UNWIND_MORE, then copy_step(). */
INLINE void user_frames(struct stack_loop *loop);

/*
 * Adds the task's user frames to the `kernel_bytes` of kernel frames already in `stack`. Returns
 * the stack's hash, or 0 if it was lost.
 */
INLINE __u64 stack_finish(struct walk *walk, struct stack_record *stack, struct task_struct *task,
                          long kernel_bytes)
{
    struct stack_loop loop = {walk, stack, task};

    walk->depth = kernel_bytes > 0 ? kernel_bytes / sizeof(__u64) : 0;
    walk->max_depth = walk->depth + settings.max_user_frames;
    walk->hash = hash_begin(&walk->out, RECORD_STACK);
    walk->status = UNWIND_DONE;
    bpf_loop(walk->depth, kernel_frame, &loop, 0);
    if (stack_start_cursor(walk, task))
        user_frames(&loop);
    return stack_publish(walk, stack) ? stack->hash : 0;
}
