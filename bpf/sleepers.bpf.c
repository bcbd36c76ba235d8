// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * The task iterator, which the agent runs at the start and at each drain. It is an object of its
 * own because it reads other tasks' memory, with a helper that only sleepable programs may contain.
 */
#include "bpf/offcpu.h"
#include "bpf/other_stack.h"

#define MAX_ANCESTORS 64

/* Whether the task is one of the processes of --pid, or descends from one. */
VERIFIED_ONCE int task_has_root(kernel_address address)
{
    struct task_struct *task = (struct task_struct *)address;

    for (int i = 0; i < MAX_ANCESTORS; i++) {
        __u32 tgid = task_local_pid((kernel_address)BPF_CORE_READ(task, group_leader));
        if (!tgid)
            break;
        if (bpf_map_lookup_elem(&root_pids, &tgid))
            return true;
        task = BPF_CORE_READ(task, real_parent);
    }
    return false;
}

INLINE struct thread *thread_enlist(struct task_struct *task, const struct control *ctl)
{
    struct thread *thread = thread_find(task);

    if (thread)
        return thread;
    if (settings.scope == SCOPE_PIDS
            ? ctl->pass != PASS_START ||
                  !task_has_root((kernel_address)BPF_CORE_READ(task, group_leader))
            : !task_in_scope(task))
        return NULL;
    thread = thread_adopt(task);
    if (thread)
        thread_join_wait(thread, task, ctl->now_ns);
    return thread;
}

INLINE struct pool *wait_pool(struct thread *thread)
{
    if (thread->state == THREAD_RUNNABLE)
        return runnable_pool(thread);
    return sleep_pool(thread);
}

/*
 * The budget is for threads that wake all the time and have a stack already. The others cost one
 * stack for a whole window's sleep, or one for a segment.
 */
INLINE bool sleeper_afford(struct thread *thread, const struct output *out, struct control *ctl)
{
    if (thread->since_ns <= ctl->window_start_ns || !pool_stack(wait_pool(thread), out))
        return true;
    if (!ctl->unwind_budget || thread->since_ns >= ctl->now_ns)
        return false;
    ctl->unwind_budget--;
    return true;
}

struct sleeper {
    struct wait_record wait;
    __u64 since_ns;
    __u64 woken;
};

/*
 * Counts the wait up to the window's end, unless the thread has ended it in the meantime. Its stack
 * also serves for the thread's short waits, if the budget has left those without one.
 */
VERIFIED_ONCE int sleeper_credit(struct sleeper *sleeper, struct thread *thread,
                                 const struct output *out)
{
    if (!sleeper || !thread || !out || READ_ONCE(thread->since_ns) != sleeper->since_ns)
        return 0;
    struct wait_record *wait = &sleeper->wait;
    struct count_key key = wait->key;
    __u64 waited_ns = wait->end_ns - sleeper->since_ns;

    /* A stack that lacked a table or its memory is taken again next time. */
    __u64 status = key.stack & STACK_STATUS_MASK;
    if (key.stack && status != UNWIND_NO_TABLE && status != UNWIND_BAD_MEMORY) {
        thread->held_stack = key.stack;
        thread->held_segment = EPOCH_SEGMENT(out->epoch);
        READ_ONCE(thread->held_began_ns) = wait->start_ns;
    }
    if (key.stack && !pool_stack(wait_pool(thread), out))
        pool_set_stack(wait_pool(thread), out, key.stack);
    if (key.stack && !pool_stack(runnable_pool(thread), out))
        pool_set_stack(runnable_pool(thread), out, key.stack);
    if (sleeper->since_ns >= wait->end_ns ||
        __sync_val_compare_and_swap(&thread->since_ns, sleeper->since_ns, wait->end_ns) !=
            sleeper->since_ns)
        return 0;
    if (thread->woken)
        key.state = THREAD_RUNNABLE;
    if (sleeper->woken)
        thread->woken = true;
    if (!key.stack) {
        counter_add(COUNTER_THINNED_STACKS);
        __sync_fetch_and_add(&wait_pool(thread)->pending_ns, waited_ns);
        return 0;
    }
    output_count(out, &key, waited_ns);
    if (wait->end_ns - wait->start_ns >= settings.long_wait_ns) {
        thread->listed = true;
        wait_send(out, wait);
    }
    return 0;
}

/* Linux 6.1 gives a chain of calls 512 bytes of stack. This keeps a record out of the deepest. */
static __noinline __u64 sleeper_task(struct thread *thread, struct walk *walk,
                                     struct task_struct *task)
{
    return thread_pending_task(thread, walk, task);
}

INLINE void thread_drain(struct thread *thread, struct task_struct *task, const struct output *out,
                         struct control *ctl)
{
    struct walk *walk = walk_begin(out, task);
    struct stack_record *stack = stack_begin(out);
    struct sleeper sleeper = {.since_ns = READ_ONCE(thread->since_ns)};
    bool waiting = sleeper.since_ns && !task_on_cpu(task) && thread_in_scope(thread, task);

    if (!walk || !stack || (!waiting && !thread_has_pending(thread)))
        return;
    __u64 task_hash = sleeper_task(thread, walk, task);
    if (!task_hash)
        return;
    if (waiting) {
        thread_note_task(thread, out, task_hash);
        struct wait_record *wait = &sleeper.wait;
        wait->start_ns = thread->began_ns;
        wait->end_ns = ctl->now_ns;
        wait->open = true;
        wait->began_earlier = thread->began_earlier;
        wait->key = (struct count_key){thread_held_stack(thread, out, wait->start_ns), task_hash,
                                       EVENT_INDEX_OFF_CPU, thread->state};
        sleeper.woken = !task->__state;
        if (!wait->key.stack && sleeper_afford(thread, out, ctl)) {
            long bytes = bpf_get_task_stack(task, stack->frames, KERNEL_STACK_BYTES, 0);
            wait->key.stack = stack_finish(walk, stack, task, bytes);
        }
        sleeper_credit(&sleeper, thread, out);
    }
    thread_flush(thread, out, task_hash, true);
}

/* Has the tables on their way, so that the first drain need not copy every sleeper's stack. */
INLINE void thread_prime(struct task_struct *task, const struct output *out)
{
    struct walk *walk = walk_begin(out, task);
    struct stack_loop loop = {walk, stack_begin(out), task};

    if (!walk || !stack_start_cursor(walk, task))
        return;
    walk->priming = true;
    walk->depth = 0;
    walk->max_depth = settings.max_user_frames;
    user_frames(&loop);
}

SEC("iter.s/task")
int visit_task(struct bpf_iter__task *ctx)
{
    struct task_struct *task = ctx->task;
    struct control *ctl = get_control();

    if (!task || !ctl || task->flags & PF_EXITING)
        return 0;
    struct thread *thread = thread_enlist(task, ctl);
    if (!thread)
        return 0;
    struct output out = output_begin(SLOT_AGENT);
    if (ctl->pass == PASS_START && thread->since_ns)
        thread_prime(task, &out);
    if (ctl->pass == PASS_DRAIN)
        thread_drain(thread, task, &out, ctl);
    iterator_pace(ctx->meta);
    return 0;
}
