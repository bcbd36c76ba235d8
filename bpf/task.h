/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Who a sample belongs to: the thread's ids, names and cgroup, sent once for each segment. */
#pragma once

#include "bpf/cgroups.h"
#include "bpf/pids.h"

VERIFIED_ONCE int task_announce(struct walk *walk, struct task_record *record, kernel_address node)
{
    if (!walk || !record || !cgroup_announce(walk, node, record->cgroup))
        return false;
    /* Only the host's ids can tell all of a host's tasks apart. */
    if (settings.scope != SCOPE_HOST) {
        struct task_struct *task = (struct task_struct *)walk->task;
        __u32 tid = task_local_pid(walk->task);
        if (tid) {
            record->tid = tid;
            record->tgid = task_local_pid((kernel_address)BPF_CORE_READ(task, group_leader));
        }
    }
    return output_send(&walk->out, RECORD_TASK, &record->record, sizeof(*record), false);
}

/* Returns the task's hash; 0 if it is new and the ring is full. */
INLINE __u64 task_publish(struct walk *walk, struct task_struct *task)
{
    struct kernfs_node *node = (void *)KERNEL_ADDRESS_VIA(walk->snapshot[0], cgroup_shown(task));
    struct task_record record = {.tid = task->pid, .tgid = task->tgid};
    const __u64 *names = (const __u64 *)((char *)&record + offsetof(typeof(record), comm));

    bpf_probe_read_kernel(record.comm, COMM_SIZE, task->comm);
    bpf_probe_read_kernel(record.leader_comm, COMM_SIZE, task->group_leader->comm);
    record.cgroup = hash_add(hash_add(hash_begin(&walk->out, RECORD_CGROUP), (kernel_address)node),
                             BPF_CORE_READ(node, id));
    record.hash = hash_add(record.cgroup, (__u64)record.tid << 32 | record.tgid);
    for (size_t i = 0; i < 2ULL * COMM_SIZE / sizeof(*names); i++)
        record.hash = hash_add(record.hash, names[i]);

    __u64 hash = record.hash;
    __u64 *place = seen_place(hash);
    if (!place || (*place != hash && !task_announce(walk, &record, (kernel_address)node)))
        return 0;
    if (*place != hash)
        *place = hash;
    return hash;
}
