/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The layouts of the maps that the agent and the BPF programs share. */
#pragma once

#include "include/records.h"

enum scope_kind {
    SCOPE_HOST,
    SCOPE_PIDS,
    SCOPE_CGROUP,
};

/* Fixed before loading, so that the verifier removes the code that a run does not need. */
struct settings {
    __u64 secret; /* seeds every hash, so that no program can choose a collision */
    __u64 cgroup_id;
    __u32 cgroup_hierarchy; /* 0 is cgroup v2 */
    __u32 scope;            /* enum scope_kind */
    __u64 long_wait_ns;
    __u64 quantum_ns;           /* the least waiting that one stack stands for */
    __u64 pick_spacing_ns;      /* the mean time between short waits unwound on one CPU */
    __u64 long_wait_spacing_ns; /* the same for long waits */
    __u32 off_cpu, idle_kernel_threads;
    __u32 cpus;
    __u32 table_words;
    __u32 seen_mask;
    __u32 crowded_counts;
    __u32 ring_watermark;
    __u32 max_user_frames;
};

/*
 * An epoch is the time between two drains. Its lowest bit picks one of the two count maps, and the
 * rest numbers the segment.
 */
#define EPOCH_SIDE(epoch) ((epoch) & 1)
#define EPOCH_SEGMENT(epoch) ((epoch) >> 1)
#define EPOCH_FIRST 2 /* segment 0 means none */

struct file_entry {
    __u64 key; /* a replaced element is reused at once, so a reader checks this last */
    struct table_ref table;
    __u32 number;
    __u32 used; /* control.tick when a stack last ran through the file */
};

enum task_pass {
    PASS_START, /* find the tasks in scope, and announce the files on their stacks */
    PASS_ADOPT, /* find threads that have moved into scope */
    PASS_DRAIN, /* the same, and count the waits under way */
};

/* The one element of a map that the agent has mapped. */
struct control {
    __u32 epoch;
    __u32 tick;        /* counts the drains */
    __u32 launch_tgid; /* the command of `record`, which enters the scope when it execs */
    __u32 pid_level;   /* the agent's pid namespace */
    __u64 pid_namespace;
    struct file_keys identified; /* the answer of the program `identify` */
    struct table_ref vdso;

    /* For the task iterators. */
    __u64 now_ns, window_start_ns;
    __u32 unwind_budget;
    __u32 pass; /* enum task_pass */

    /* Written by BPF, and so kept off the cache line that every sample reads. */
    __u64 padding[8];
    __u32 files_seen;
    __u32 live_threads;
    __u32 counts_used[2];
};

/* Programs that can interrupt or preempt each other on a CPU have a slot each. */
enum slot {
    SLOT_SAMPLE,
    SLOT_RESUME,
    SLOT_EXEC,
    SLOT_EXIT,
    SLOTS,
};
#define SLOTS_WITH_STACKS SLOT_EXEC

enum counter {
    COUNTER_SAMPLES,
    COUNTER_LOST_RING_FULL,
    COUNTER_LOST_MAP_FULL,
    COUNTER_LOST_WAITS,
    COUNTER_LOST_THREADS,
    COUNTER_THINNED_STACKS,
    COUNTER_THINNED_WAITS,
    COUNTER_BUSY_NS, /* in the programs, but for the few instructions of a plain switch */
    COUNTERS,
};

enum budget {
    BUDGET_PICKS,
    BUDGET_LONG_WAITS,
    BUDGET_COPIES,
    BUDGETS,
};

struct cpu_state {
    __u64 sequence[SLOTS]; /* odd while the slot's program writes to an epoch */
    __u64 counters[COUNTERS];
    __u64 spent_until_ns[BUDGETS];
} __attribute__((aligned(64)));

/* Most of a stack's frames were in an earlier one. This has their rules in one cache line. */
#define RULES_KEPT_BITS 13

struct kept_rule {
    __u64 frame;
    struct unwind_rule rule;
} __attribute__((aligned(32)));

/* For bpf/walk.h's struct. With its key and header, an element must fit the allocator's 4 KiB. */
#define WALK_BYTES 3968
