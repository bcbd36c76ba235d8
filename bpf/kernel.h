/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The kernel's types, with only the members that Lookback reads. libbpf finds their real offsets at
 * load. A name with "___" is another kernel version's form of the same type.
 */
#pragma once

#include <linux/bpf.h>
#include <linux/types.h>
#include <stddef.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define PAGE_BYTES 4096ULL
#define PF_KTHREAD 0x00200000
#define PF_EXITING 0x00000004
#define VM_EXEC 0x4
#define VM_MAYSHARE 0x80
#define RWSEM_WRITER_OR_WAITERS 0x3 /* kernel/locking/rwsem.c */
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_NOLOAD 0x400
#define OVERLAYFS_SUPER_MAGIC 0x794c7630
#define MNT_NS_INTERNAL ((void *)-22) /* ERR_PTR(-EINVAL), fs/mount.h */

enum cgroup_subsys_id {
    cpu_cgrp_id
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct list_head {
    struct list_head *next;
};

struct timespec64 {
    __s64 tv_sec;
    long tv_nsec;
};

struct super_block {
    __u32 s_dev;
    unsigned long s_magic;
};

struct inode {
    struct super_block *i_sb;
    unsigned long i_ino;
    unsigned int i_nlink;
    long long i_size;
    __s64 i_mtime_sec, i_ctime_sec;
    __u32 i_mtime_nsec, i_ctime_nsec;
    __u32 i_generation;
};

/* The times were split in 6.11. Before that, 6.6 hid the ctime and 6.7 the mtime. */
struct inode___hidden_times {
    struct timespec64 __i_mtime, __i_ctime;
};

struct inode___plain_times {
    struct timespec64 i_mtime, i_ctime;
};

struct qstr {
    const unsigned char *name;
};

struct dentry {
    struct dentry *d_parent;
    struct qstr d_name;
    struct super_block *d_sb;
};

struct vfsmount {
    struct dentry *mnt_root;
};

struct mnt_namespace;

struct mount {
    struct mount *mnt_parent;
    struct dentry *mnt_mountpoint;
    struct vfsmount mnt;
    struct mnt_namespace *mnt_ns;
};

struct path {
    struct vfsmount *mnt;
    struct dentry *dentry;
};

struct file {
    struct path f_path;
    struct inode *f_inode;
};

struct backing_file {
    struct path user_path;
};

struct fs_struct {
    struct path root;
};

struct maple_tree {
    void *ma_root;
};

typedef struct {
    void *vdso;
} mm_context_t;

typedef struct {
    int counter;
} atomic_t;

typedef struct {
    __s64 counter;
} atomic64_t;

struct rw_semaphore {
    atomic64_t count;
};

struct mm_struct {
    struct rw_semaphore mmap_lock;
    struct maple_tree mm_mt;
    atomic_t mm_users;
    unsigned long start_code, start_stack;
    mm_context_t context;
};

struct vm_area_struct {
    unsigned long vm_start, vm_end;
    struct mm_struct *vm_mm;
    unsigned long vm_flags;
    unsigned long vm_pgoff;
    struct file *vm_file;
};

struct kernfs_node {
    struct kernfs_node *__parent;
    const char *name;
    __u64 id;
};

/* Before 6.15. */
struct kernfs_node___plain_parent {
    struct kernfs_node *parent;
};

struct cgroup_root {
    int hierarchy_id;
};

struct cgroup {
    int level;
    struct kernfs_node *kn;
    struct cgroup_root *root;
};

struct cgroup_subsys_state {
    struct cgroup *cgroup;
};

struct cgrp_cset_link {
    struct cgroup *cgrp;
    struct list_head cgrp_link;
};

struct css_set {
    struct cgroup_subsys_state *subsys[1];
    struct cgroup *dfl_cgrp;
    struct list_head cgrp_links;
};

struct pid_namespace {
    struct task_struct *child_reaper;
};

struct upid {
    int nr;
    struct pid_namespace *ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

struct sched_entity {
    unsigned char sched_delayed; /* from 6.12 */
};

struct sched_info {
    unsigned long long run_delay;
};

struct signal_struct {
    int nr_threads;
};

struct task_struct {
    unsigned int __state;
    unsigned int flags;
    int on_cpu;
    struct sched_entity se;
    struct sched_info sched_info;
    struct mm_struct *mm;
    int pid, tgid;
    struct task_struct *real_parent, *group_leader;
    struct pid *thread_pid;
    __u64 start_time, self_exec_id;
    char comm[16];
    struct fs_struct *fs;
    struct signal_struct *signal;
    unsigned long sas_ss_sp, sas_ss_size;
    struct css_set *cgroups;
};

struct seq_file;

struct bpf_iter_meta {
    struct seq_file *seq;
};

struct bpf_iter__task {
    struct bpf_iter_meta *meta;
    struct task_struct *task;
};

#pragma clang attribute pop

#define INLINE static __always_inline

/*
 * The verifier checks a global function once for each program, not once for each path that calls
 * it, which keeps loading quick. It gives such a function only scalars and pointers to plain
 * memory, and insists that those be tested for NULL. Kernel pointers travel as kernel_address.
 * Weak keeps the compiler from using what it knows of the result, which the verifier does not know.
 */
#define VERIFIED_ONCE __noinline __weak
typedef __u64 kernel_address;

#define READ_ONCE(place) (*(volatile typeof(place) *)&(place))

/* A pointer loses its type for the verifier by passing through a map's memory. */
#define KERNEL_ADDRESS_VIA(place, pointer)            \
    ({                                                \
        READ_ONCE(place) = (kernel_address)(pointer); \
        READ_ONCE(place);                             \
    })

#define kernel_container_of(pointer, type, member) \
    ((type *)((char *)(pointer) - bpf_core_field_offset(((type *)0)->member)))
