/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Off-CPU time, counted exactly once and with few stacks.
 *
 * A wait of a quantum or more is counted under its own stack. The shorter waits of a thread are
 * laid end to end and cut into cells of one quantum. The wait that covers a random point of a cell
 * is unwound, and its stack gets the whole cell. So a stack's expected share is its true share,
 * however periodic the program, and a thread's total has no error at all. The quantum doubles as a
 * CPU overspends its budget of stacks.
 */
#pragma once

#include "bpf/stack.h"
#include "bpf/task.h"
#include "bpf/thread.h"

/* Saved up in quiet times, so that the start of a busy one is seen at the finest grain. */
#define SAVED_PICKS 1000
#define PICKS_PER_DOUBLING 8
#define MAX_DOUBLINGS 14
#define PICK_BURST (SAVED_PICKS + PICKS_PER_DOUBLING * (MAX_DOUBLINGS + 1))
#define LONG_WAIT_BURST 2000
#define MIN_CELL_NS 20000ULL
#define STALE_CELLS 8

/* How many times the quantum is doubled on this CPU just now. */
INLINE __u64 cpu_doublings(const struct cpu_state *cpu, __u64 now_ns)
{
    __u64 spent = cpu->spent_until_ns[BUDGET_PICKS];
    __u64 savings_end = now_ns + SAVED_PICKS * settings.pick_spacing_ns;

    if (spent <= savings_end)
        return 0;
    __u64 doublings = (spent - savings_end) / (settings.pick_spacing_ns * PICKS_PER_DOUBLING);
    return doublings < MAX_DOUBLINGS ? doublings : MAX_DOUBLINGS;
}

/*
 * A young thread may exit before a whole quantum, so its cells start small and grow with it. That
 * favour shrinks quickly on a busy CPU, or a fork storm's first waits would take all the stacks.
 */
INLINE __u64 pool_cell(const struct pool *pool, __u64 doublings)
{
    __u64 cell = pool->total_ns / 2 + (MIN_CELL_NS << doublings);

    return (cell < settings.quantum_ns ? cell : settings.quantum_ns) << doublings;
}

/* In units of 1,024 ns, so that the product with 32 random bits fits in a word. */
INLINE __u64 random_below(__u64 limit)
{
    return (limit >> 10) * bpf_get_prandom_u32() >> 22;
}

INLINE void pool_start_cell(struct pool *pool, __u64 rest_ns, __u64 doublings)
{
    pool->position_ns = 0;
    pool->rest_ns = rest_ns;
    pool->point_ns = rest_ns + random_below(pool_cell(pool, doublings));
}

/* A pool starts anew in each segment, which does not know the last pick. */
INLINE void pool_prepare(struct pool *pool, __u64 wait_ns, __u64 doublings, __u32 epoch)
{
    if (!wait_ns || pool->segment == EPOCH_SEGMENT(epoch))
        return;
    pool->stack = 0;
    pool->segment = EPOCH_SEGMENT(epoch);
    pool_start_cell(pool, 0, doublings);
    if (!doublings)
        pool->point_ns = 0;
}

/* Whether a wait calls for a stack. So does one whose cell was cut in a far busier time. */
INLINE bool pool_is_due(const struct pool *pool, __u64 wait_ns, __u64 doublings)
{
    __u64 position = pool->position_ns + wait_ns;
    __u64 cell = pool_cell(pool, doublings);

    return wait_ns && (position >= pool->point_ns || wait_ns >= cell ||
                       position >= pool->rest_ns + STALE_CELLS * cell);
}

INLINE void pool_add(struct pool *pool, __u64 wait_ns)
{
    if (!wait_ns)
        return;
    __sync_fetch_and_add(&pool->pending_ns, wait_ns);
    pool->position_ns += wait_ns;
    pool->total_ns += wait_ns;
}

INLINE __u64 pool_stack(const struct pool *pool, const struct output *out)
{
    return pool->segment == EPOCH_SEGMENT(out->epoch) ? pool->stack : 0;
}

INLINE void pool_set_stack(struct pool *pool, const struct output *out, __u64 stack)
{
    pool->stack = stack;
    pool->segment = EPOCH_SEGMENT(out->epoch);
}

/* The part of a wait that was spent in one state, with the stack if that was taken. */
struct part {
    struct count_key key;
    __u64 ns;
    __u64 doublings;
    __u64 by_itself; /* it belongs to a long wait */
};

VERIFIED_ONCE int pool_settle(struct pool *pool, const struct output *out, struct part *part)
{
    if (!pool || !out || !part || !part->ns)
        return 0;
    __u64 cell = pool_cell(pool, part->doublings);
    bool due = pool_is_due(pool, part->ns, part->doublings);
    struct count_key last = part->key;
    last.stack = pool_stack(pool, out);

    if (part->key.stack && (part->by_itself || part->ns >= cell)) {
        output_count(out, &part->key, part->ns);
        pool->total_ns += part->ns;
        return 0;
    }
    pool_add(pool, part->ns);
    if (!due)
        return 0;
    if (!part->key.stack) {
        pool_start_cell(pool, 0, part->doublings);
        return 0;
    }

    __u64 into_cell = pool->position_ns > pool->rest_ns ? pool->position_ns - pool->rest_ns : 0;
    __u64 pending = __sync_lock_test_and_set(&pool->pending_ns, 0);
    __u64 earlier = last.stack && pending > into_cell ? pending - into_cell : 0;
    if (earlier)
        output_count(out, &last, earlier);
    if (pending > earlier)
        output_count(out, &part->key, pending - earlier);
    pool_set_stack(pool, out, part->key.stack);
    pool_start_cell(pool, cell > into_cell ? cell - into_cell : 0, part->doublings);
    return 0;
}

INLINE bool thread_has_pending(const struct thread *thread)
{
    return thread->pools[0].pending_ns | thread->pools[1].pending_ns | thread->pools[2].pending_ns;
}

/* Counts the time in open cells under the last picks. Time without one may be left for later. */
VERIFIED_ONCE int thread_flush(struct thread *thread, const struct output *out, __u64 task_hash,
                               __u32 all)
{
    if (!thread || !out)
        return 0;
    for (int i = 0; i < POOLS; i++) {
        struct pool *pool = &thread->pools[i];
        struct count_key key = {pool_stack(pool, out), task_hash, EVENT_INDEX_OFF_CPU,
                                THREAD_SLEEPING + i};
        __u64 pending = all || key.stack ? __sync_lock_test_and_set(&pool->pending_ns, 0) : 0;
        if (pending && task_hash)
            output_count(out, &key, pending);
        else if (pending && thread->in_scope)
            counter_add(COUNTER_LOST_WAITS);
    }
    return 0;
}

INLINE void thread_note_task(struct thread *thread, const struct output *out, __u64 task_hash)
{
    thread->last_task = task_hash;
    thread->last_task_segment = EPOCH_SEGMENT(out->epoch);
}

INLINE __u64 thread_last_task(const struct thread *thread, const struct output *out)
{
    return thread->last_task_segment == EPOCH_SEGMENT(out->epoch) ? thread->last_task : 0;
}

/* Who waited: the thread itself or, if it has since left the scope, the thread as it was. */
INLINE __u64 thread_pending_task(struct thread *thread, struct walk *walk, struct task_struct *task)
{
    if (thread_in_scope(thread, task))
        return task_publish(walk, task);
    return thread_last_task(thread, &walk->out);
}

/* The old program's stacks must not stand for the new one's waits. */
INLINE void thread_after_exec(struct thread *thread, const struct output *out)
{
    __u64 task_hash = thread_last_task(thread, out);

    if (task_hash)
        thread_flush(thread, out, task_hash, false);
    for (int i = 0; i < POOLS; i++) {
        thread->pools[i].segment = 0;
        thread->pools[i].total_ns = 0;
    }
}

/* The stack that a drain took of the wait that began at `began_ns`, or 0. */
INLINE __u64 thread_held_stack(const struct thread *thread, const struct output *out,
                               __u64 began_ns)
{
    return thread->held_began_ns == began_ns && thread->held_segment == EPOCH_SEGMENT(out->epoch)
               ? thread->held_stack
               : 0;
}

INLINE void wait_send(const struct output *out, struct wait_record *wait)
{
    if (!output_send(out, RECORD_WAIT, &wait->record, sizeof(*wait), false))
        counter_add(COUNTER_LOST_WAITS);
}
