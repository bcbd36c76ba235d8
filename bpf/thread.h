/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What is kept for each thread in scope, and the test of scope itself. */
#pragma once

#include "bpf/cgroups.h"

/* The short waits of one thread in one state. bpf/offcpu.h explains the cells and points. */
struct pool {
    __u64 pending_ns;  /* waited and not yet counted; the iterator takes it too, so it is atomic */
    __u64 position_ns; /* waited since the last pick */
    __u64 point_ns;    /* the position of the next pick */
    __u64 rest_ns;     /* the position at which the last pick's cell ends */
    __u64 total_ns;
    __u64 stack; /* the last pick */
    __u32 segment;
};

#define ADOPT_TRIES 3
#define POOLS 3
#define POOL_INDEX(state) ((state) - THREAD_SLEEPING)

struct thread {
    __u64 since_ns; /* the start of the part of this wait not yet counted; 0 while running */
    __u64 began_ns;
    __u64 run_delay_ns;     /* the scheduler's sum of time spent runnable, when the wait began */
    __u64 moved_ns;         /* when it was first moved to another CPU while asleep */
    kernel_address cgroups; /* the css_set that `in_scope` was worked out for */
    __u8 in_scope, exited;
    __u8 state;         /* enum thread_state, as the wait began */
    __u8 woken;         /* a drain saw it runnable */
    __u8 began_earlier; /* the wait was under way when the thread came into scope */
    __u8 listed;        /* a drain has listed this wait as open */
    __u32 held_segment;
    __u64 held_began_ns; /* the wait whose stack a drain took */
    __u64 held_stack;
    __u64 last_task; /* its hash when a wait's stack was last taken */
    __u32 last_task_segment;
    struct pool pools[POOLS];
};

INLINE struct pool *sleep_pool(struct thread *thread)
{
    return &thread
                ->pools[thread->state == THREAD_UNINTERRUPTIBLE ? POOL_INDEX(THREAD_UNINTERRUPTIBLE)
                                                                : POOL_INDEX(THREAD_SLEEPING)];
}

INLINE struct pool *runnable_pool(struct thread *thread)
{
    return &thread->pools[POOL_INDEX(THREAD_RUNNABLE)];
}

/* Threads migrate, so this cannot be per CPU. The kernel frees an entry with its task. */
struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct thread);
} threads SEC(".maps");

INLINE struct thread *thread_find(struct task_struct *task)
{
    return bpf_task_storage_get(&threads, task, NULL, 0);
}

/* Allocates, so it is never called under a run queue's lock: that could have to wake kswapd. */
INLINE struct thread *thread_adopt(struct task_struct *task)
{
    struct thread *thread = NULL;
    struct control *ctl = get_control();

    /* The allocator never waits, and of two that create it at once, a fork and a drain, one fails.
     */
    for (int i = 0; i < ADOPT_TRIES && !thread; i++)
        thread = bpf_task_storage_get(&threads, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (!thread || !ctl) {
        counter_add(COUNTER_LOST_THREADS);
        return NULL;
    }
    if (!thread->cgroups)
        __sync_fetch_and_add(&ctl->live_threads, 1);
    thread->cgroups = (kernel_address)task->cgroups;
    thread->in_scope = true;
    return thread;
}

/* A thread can leave a cgroup; the scope of --pid is for life. */
INLINE bool thread_in_scope(struct thread *thread, struct task_struct *task)
{
    if (settings.scope != SCOPE_CGROUP)
        return true;
    if (thread->cgroups != (kernel_address)task->cgroups)
        thread->in_scope = cgroup_in_scope(KERNEL_ADDRESS_VIA(thread->cgroups, task->cgroups));
    return thread->in_scope;
}

INLINE bool task_in_scope(struct task_struct *task)
{
    if (settings.scope == SCOPE_PIDS)
        return thread_find(task);
    if (settings.scope == SCOPE_CGROUP)
        return cgroup_in_scope((kernel_address)BPF_CORE_READ(task, cgroups));
    return task->pid;
}

/* THREAD_RUNNING stands for a wait that is not counted: a kernel thread with nothing to do. */
INLINE enum thread_state wait_state(struct task_struct *task, __u32 kernel_state)
{
    if (!kernel_state)
        return THREAD_RUNNABLE;
    if ((kernel_state & (TASK_UNINTERRUPTIBLE | TASK_NOLOAD)) == TASK_UNINTERRUPTIBLE)
        return THREAD_UNINTERRUPTIBLE;
    return task->flags & PF_KTHREAD && !settings.idle_kernel_threads ? THREAD_RUNNING
                                                                     : THREAD_SLEEPING;
}

INLINE void thread_begin_wait(struct thread *thread, struct task_struct *task,
                              enum thread_state state, __u64 now_ns)
{
    thread->state = state;
    thread->woken = state == THREAD_RUNNABLE;
    thread->began_earlier = false;
    thread->listed = false;
    thread->run_delay_ns = task->sched_info.run_delay;
    thread->began_ns = now_ns;
    READ_ONCE(thread->since_ns) = now_ns;
}

/* The member's width differs between kernels. */
INLINE bool task_on_cpu(struct task_struct *task)
{
    return BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu);
}

/* For a thread that comes into scope while it is off the CPU. */
INLINE void thread_join_wait(struct thread *thread, struct task_struct *task, __u64 now_ns)
{
    enum thread_state state = wait_state(task, task->__state);

    if (!settings.off_cpu || thread->since_ns || state == THREAD_RUNNING || task_on_cpu(task))
        return;
    thread_begin_wait(thread, task, state, now_ns);
    thread->began_earlier = true;
    /* It may have resumed since the test, with no wait to end. */
    if (task_on_cpu(task))
        __sync_val_compare_and_swap(&thread->since_ns, now_ns, 0);
}
