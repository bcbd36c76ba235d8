/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A task's ids, as the agent's pid namespace and the task's own see them. */
#pragma once

#include "bpf/maps.h"

INLINE struct upid *pid_at_level(struct pid *pid, __u64 level)
{
    return (struct upid *)((char *)pid + bpf_core_field_offset(pid->numbers) +
                           level * bpf_core_type_size(struct upid));
}

INLINE struct upid *task_innermost_pid(struct task_struct *task)
{
    struct pid *pid = BPF_CORE_READ(task, thread_pid);

    return pid_at_level(pid, BPF_CORE_READ(pid, level));
}

/* The thread's id in the agent's namespace, or 0 if it has none there. */
VERIFIED_ONCE __u32 task_local_pid(kernel_address address)
{
    struct task_struct *task = (struct task_struct *)address;
    struct control *ctl = get_control();

    if (!ctl)
        return 0;
    if (!ctl->pid_level)
        return BPF_CORE_READ(task, pid);
    struct pid *pid = BPF_CORE_READ(task, thread_pid);
    struct upid *upid = pid_at_level(pid, ctl->pid_level);
    if (BPF_CORE_READ(pid, level) < ctl->pid_level ||
        (kernel_address)BPF_CORE_READ(upid, ns) != ctl->pid_namespace)
        return 0;
    return BPF_CORE_READ(upid, nr);
}

INLINE struct pid_pair task_pids(struct task_struct *task)
{
    return (struct pid_pair){task_local_pid((kernel_address)task), BPF_CORE_READ(task, pid)};
}

/* Names one program run by one process: neither exec nor pid reuse gives the same number again. */
INLINE __u64 task_process_number(struct task_struct *task)
{
    struct task_struct *leader = BPF_CORE_READ(task, group_leader);
    __u64 born = BPF_CORE_READ(leader, start_time) + BPF_CORE_READ(task, self_exec_id);

    return born * HASH_MULTIPLIER + BPF_CORE_READ(task, tgid);
}

INLINE void process_record_fill(struct process_record *record, struct task_struct *task)
{
    struct task_struct *leader = BPF_CORE_READ(task, group_leader);
    struct upid *inner = task_innermost_pid(leader);

    record->process = task_process_number(task);
    record->tgid = task_pids(leader);
    record->inner_tgid = BPF_CORE_READ(inner, nr);
}
