/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The end of a wait, seen in the thread's own context as it gets a CPU again. */
#pragma once

#include "bpf/offcpu.h"

struct ending {
    __u64 now_ns;
    __u64 slept_ns, runnable_ns;
    __u64 doublings;
    __u64 stack, task;
    __u32 is_long, is_listed;
};

/* Charges the CPU's budgets for this wait. Returns whether they allow its stack to be taken. */
VERIFIED_ONCE int ending_afford(struct ending *end, struct thread *thread)
{
    struct cpu_state *cpu = get_cpu_state();

    if (!end || !thread || !cpu)
        return false;
    __u64 *budgets = cpu->spent_until_ns;
    if (end->is_long) {
        end->is_listed =
            thread->listed || budget_take(&budgets[BUDGET_LONG_WAITS], end->now_ns,
                                          settings.long_wait_spacing_ns, LONG_WAIT_BURST);
        if (end->is_listed)
            return true;
        counter_add(COUNTER_THINNED_WAITS);
    }

    bool allowed =
        budget_take(&budgets[BUDGET_PICKS], end->now_ns, settings.pick_spacing_ns, PICK_BURST);
    if (!allowed || end->doublings)
        counter_add(COUNTER_THINNED_STACKS);
    return allowed;
}

VERIFIED_ONCE int ending_count(const struct ending *end, struct thread *thread,
                               const struct output *out)
{
    if (!end || !thread || !out)
        return 0;
    struct part part = {
        .key = {end->stack, end->task, EVENT_INDEX_OFF_CPU, thread->state},
        .ns = end->slept_ns,
        .doublings = end->doublings,
        .by_itself = end->is_long || thread_held_stack(thread, out, thread->began_ns),
    };

    if (end->task)
        thread_note_task(thread, out, end->task);
    if (end->is_listed) {
        struct wait_record wait = {.key = part.key,
                                   .start_ns = thread->began_ns,
                                   .end_ns = end->now_ns,
                                   .began_earlier = thread->began_earlier};
        wait_send(out, &wait);
    }
    pool_settle(sleep_pool(thread), out, &part);
    part.key.state = THREAD_RUNNABLE;
    part.ns = end->runnable_ns;
    pool_settle(runnable_pool(thread), out, &part);
    return 0;
}

/*
 * From "sched/fair: Implement delayed dequeue" (6.12), a thread may sleep on its run queue. If it
 * is moved meanwhile, 6.12 counts all the rest of its sleep as delay, and the true delay is lost.
 */
INLINE __u64 time_runnable(const struct thread *thread, struct task_struct *task, __u64 now_ns)
{
    __u64 delay_ns = task->sched_info.run_delay - thread->run_delay_ns;
    __u64 rest_ns = now_ns - thread->moved_ns;

    /* The margin is for the scheduler's other clock. */
    return thread->moved_ns > thread->began_ns && delay_ns > rest_ns - rest_ns / 16 ? 0 : delay_ns;
}

/* Ends the wait. Returns false if that was all there was to do, as it nearly always is. */
INLINE bool ending_measure(struct ending *end, struct thread *thread, struct task_struct *task)
{
    struct cpu_state *cpu = get_cpu_state();
    struct control *ctl = get_control();
    /* A drain may be claiming the same time on another CPU. */
    __u64 since_ns = __sync_lock_test_and_set(&thread->since_ns, 0);

    if (!since_ns || !cpu || !ctl || !thread_in_scope(thread, task))
        return false;
    end->now_ns = bpf_ktime_get_ns();
    __u64 waited_ns = end->now_ns > since_ns ? end->now_ns - since_ns : 0;
    __u64 delay_ns = time_runnable(thread, task, end->now_ns);
    end->runnable_ns = thread->woken || delay_ns > waited_ns ? waited_ns : delay_ns;
    end->slept_ns = waited_ns - end->runnable_ns;
    end->doublings = cpu_doublings(cpu, end->now_ns);
    end->is_long = end->now_ns - thread->began_ns >= settings.long_wait_ns;
    pool_prepare(sleep_pool(thread), end->slept_ns, end->doublings, ctl->epoch);
    pool_prepare(runnable_pool(thread), end->runnable_ns, end->doublings, ctl->epoch);

    if (end->is_long || since_ns != thread->began_ns ||
        pool_is_due(sleep_pool(thread), end->slept_ns, end->doublings) ||
        pool_is_due(runnable_pool(thread), end->runnable_ns, end->doublings))
        return true;
    pool_add(sleep_pool(thread), end->slept_ns);
    pool_add(runnable_pool(thread), end->runnable_ns);
    return false;
}

INLINE void thread_resume(void *ctx)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread *thread = task->pid ? thread_find(task) : NULL;
    struct ending end = {};

    if (!thread || !thread->since_ns || !ending_measure(&end, thread, task))
        return;

    struct output out = output_begin(SLOT_RESUME);
    end.stack = thread_held_stack(thread, &out, thread->began_ns);
    if (ending_afford(&end, thread) || end.stack) {
        struct walk *walk = walk_begin(&out, task);
        struct stack_record *stack = stack_begin(&out);
        if (walk && stack) {
            if (!end.stack) {
                long bytes = bpf_get_stack(ctx, stack->frames, KERNEL_STACK_BYTES, 0);
                end.stack = stack_finish(walk, stack, task, bytes);
            }
            end.task = task_publish(walk, task);
        }
        if (!end.task)
            end.stack = 0;
    }
    ending_count(&end, thread, &out);
    output_end(&out);
}
