// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The programs that run in a profiled thread's own context, and one that the agent calls. */
#include "bpf/own_stack.h"
#include "bpf/resume.h"

#include <linux/bpf_perf_event.h>

/* Holds mem.bpf.c's on_user_sample() while memory samples are estimated. */
DEFINE_MAP(after_sample, PROG_ARRAY, __u32, __u32, 0);

/* Every sampled event runs this. The attachment's cookie is the event's number. */
SEC("perf_event")
int on_sample(struct bpf_perf_event_data *ctx)
{
    struct task_struct *task = bpf_get_current_task_btf();

    if (!task_in_scope(task))
        return 0;
    struct output out = output_begin(SLOT_SAMPLE);
    struct walk *walk = walk_begin(&out, task);
    struct stack_record *stack = stack_begin(&out);
    struct count_key key = {.event = bpf_get_attach_cookie(ctx)};

    counter_add(COUNTER_SAMPLES);
    if (walk && stack) {
        long kernel_bytes = arch_in_user_mode(&ctx->regs)
                                ? 0
                                : bpf_get_stack(ctx, stack->frames, KERNEL_STACK_BYTES, 0);
        key.stack = stack_finish(walk, stack, task, kernel_bytes);
        key.task = task_publish(walk, task);
    }
    if (key.stack && key.task)
        output_count(&out, &key, ctx->sample_period);
    else
        counter_add(COUNTER_LOST_RING_FULL);
    output_end(&out);
    if (arch_in_user_mode(&ctx->regs) && walk && walk->depth)
        bpf_tail_call(ctx, &after_sample, 0);
    return 0;
}

/* sched_switch(preempt, prev, next, prev_state) */
SEC("tp_btf/sched_switch")
int on_switch(__u64 *args)
{
    struct task_struct *task = (struct task_struct *)args[1];
    struct thread *thread = task->pid ? thread_find(task) : NULL;

    if (!thread || thread->exited || !thread_in_scope(thread, task))
        return 0;
    if (thread->since_ns) {
        thread->since_ns = 0;
        counter_add(COUNTER_LOST_WAITS);
    }
    enum thread_state state = wait_state(task, (bool)args[0] ? 0 : (__u32)args[3]);
    if (state != THREAD_RUNNING)
        thread_begin_wait(thread, task, state, bpf_ktime_get_ns());
    return 0;
}

/* sched_migrate_task(task, dest_cpu). See time_runnable(). */
SEC("tp_btf/sched_migrate_task")
int on_migrate(__u64 *args)
{
    struct task_struct *task = (struct task_struct *)args[0];

    if (!bpf_core_field_exists(task->se.sched_delayed) || !task->se.sched_delayed)
        return 0;
    struct thread *thread = thread_find(task);
    if (thread && thread->moved_ns < thread->began_ns)
        thread->moved_ns = bpf_ktime_get_ns();
    return 0;
}

/* From "sched: Add sched tracepoints for RV task model" (6.15) on. */
SEC("tp_btf/sched_exit_tp")
int on_resume(__u64 *args)
{
    thread_resume(args);
    return 0;
}

/* Before that, on finish_task_switch(). Unlike schedule(), every kind of switch passes there. */
SEC("kprobe")
int on_resume_kprobe(struct pt_regs *ctx)
{
    thread_resume(ctx);
    return 0;
}

/* sched_process_fork(parent, child), for threads too. The child is about to be woken. */
SEC("tp_btf/sched_process_fork")
int on_fork(__u64 *args)
{
    struct task_struct *parent = (struct task_struct *)args[0];
    struct task_struct *child = (struct task_struct *)args[1];

    if (settings.scope == SCOPE_PIDS ? !thread_find(parent) : !task_in_scope(child))
        return 0;
    struct thread *thread = thread_adopt(child);
    if (thread && settings.off_cpu)
        thread_begin_wait(thread, child, THREAD_RUNNABLE, bpf_ktime_get_ns());
    return 0;
}

/* Asks for the tables of the new program and its interpreter before any sample needs them. */
SEC("tp_btf/sched_process_exec")
int on_exec([[maybe_unused]] __u64 *args)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct control *ctl = get_control();

    if (settings.scope == SCOPE_PIDS && ctl && ctl->launch_tgid &&
        ctl->launch_tgid == task_local_pid(bpf_get_current_task())) {
        ctl->launch_tgid = 0;
        thread_adopt(task);
    }
    if (!task_in_scope(task))
        return 0;
    struct output out = output_begin(SLOT_EXEC);
    struct walk *walk = walk_begin(&out, task);
    if (walk && stack_start_cursor(walk, task)) {
        mapping_find(walk, task->mm->start_code);
        mapping_find(walk, walk->view.cursor.pc);
    }
    struct thread *thread = settings.off_cpu ? thread_find(task) : NULL;
    if (thread)
        thread_after_exec(thread, &out);
    output_end(&out);
    return 0;
}

SEC("tp_btf/sched_process_exit")
int on_exit([[maybe_unused]] __u64 *args)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread *thread = thread_find(task);
    struct control *ctl = get_control();

    if (!thread || !ctl)
        return 0;
    thread->exited = true;
    __sync_fetch_and_add(&ctl->live_threads, -1);
    if (!thread_has_pending(thread))
        return 0;
    struct output out = output_begin(SLOT_EXIT);
    struct walk *walk = walk_begin(&out, task);
    if (walk)
        thread_flush(thread, &out, thread_pending_task(thread, walk, task), true);
    output_end(&out);
    return 0;
}

/* cgroup_attach_task(cgroup, path, task, whole_process) */
SEC("tp_btf/cgroup_attach_task")
int on_cgroup_attach(__u64 *args)
{
    struct task_struct *task = (struct task_struct *)args[2];

    if (task->flags & PF_EXITING || !task_in_scope(task))
        return 0;
    struct thread *thread = thread_adopt(task);
    if (thread)
        thread_join_wait(thread, task, bpf_ktime_get_ns());
    struct output out = {.slot = SLOT_AGENT};
    if ((bool)args[3] && task->signal->nr_threads > 1)
        output_signal(&out, RECORD_ADOPT);
    return 0;
}

/*
 * Tells the agent the key of the file that it has mapped at args[0]. stat() could not: on overlayfs
 * and btrfs it gives another device and inode. Also notes the agent's pid namespace.
 */
SEC("raw_tp")
int identify(__u64 *args)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct output out = output_begin(SLOT_AGENT);
    struct walk *walk = walk_begin(&out, task);
    struct control *ctl = get_control();
    struct upid *pid = task_innermost_pid(task);
    struct file_keys keys = {};

    if (!walk || !ctl)
        return 0;
    ctl->pid_level = task->thread_pid->level;
    ctl->pid_namespace = (kernel_address)BPF_CORE_READ(pid, ns);
    if (vma_find(walk, args[0]) && walk->vma.file)
        file_find_keys(walk, walk->vma.file, &keys);
    ctl->identified = keys;
    return 0;
}
