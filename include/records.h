/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the BPF programs send to the agent through the rings. */
#pragma once

#include "include/unwind_cursor.h"

/*
 * A frame is one word. A kernel address stands for itself, and has the top bit set. JIT code is
 * FRAME_JIT with its address. All else is a file's number and an offset in that file.
 */
#define FRAME_KERNEL (1ULL << 63)
#define FRAME_JIT (1ULL << 62)
#define FRAME_OFFSET_BITS 36
#define FRAME_OFFSET_MASK ((1ULL << FRAME_OFFSET_BITS) - 1)
#define FILE_FRAME(number, offset) ((__u64)(number) << FRAME_OFFSET_BITS | (offset))
#define FILE_NUMBERS (1U << (62 - FRAME_OFFSET_BITS))

/* 2^64 over the golden ratio: the high bits of a product with it depend on all of the factor's. */
#define HASH_MULTIPLIER 0x9e3779b97f4a7c15ULL

enum file_number {
    FILE_UNKNOWN,
    FILE_VDSO,
    FILE_VDSO_32,
    FILE_FIRST, /* BPF numbers the others as it meets them */
};

#define MAX_KERNEL_FRAMES 127
#define MAX_USER_FRAMES 3072 /* the garbage collector of GCC 16 goes 2,600 deep */

/*
 * Stacks, tasks and cgroups are sent once for each segment, and known by their hashes after that.
 * The low bits of a stack's hash are its enum unwind_status. Hash 0 stands for a stack not taken.
 */
#define STACK_STATUS_MASK 0xfULL

enum record_kind {
    RECORD_STACK,
    RECORD_COPY,
    RECORD_TASK,
    RECORD_CGROUP,
    RECORD_FILE,
    RECORD_JIT,
    RECORD_WAIT,
    RECORD_CREDIT,
    RECORD_CROWDED, /* the count map is filling up: drain early */
    RECORD_ADOPT,   /* a process with several threads has moved into scope */
};

struct record {
    __u32 kind; /* enum record_kind */
    __u32 epoch;
};

/* Sent at its real length, leaf first. */
struct stack_record {
    struct record record;
    __u64 hash;
    __u64 process; /* whose JIT code it runs through, or 0 */
    __u64 waiting; /* the stack of a wait, not of a sample */
    __u64 copy;    /* names the records with which to finish it, or is 0 */
    __u64 frames[MAX_KERNEL_FRAMES + MAX_USER_FRAMES];
};

enum table_state {
    TABLE_AWAITED,
    TABLE_UNAVAILABLE, /* the file could not be opened */
    TABLE_NONE,        /* the file has no CFI */
    TABLE_LOADED,
};

struct table_ref {
    __u32 state; /* enum table_state */
    __u32 first_word;
    struct unwind_header header;
};

/* A stretch of code. */
struct mapping {
    __u64 start, size;
    __u64 frame_base; /* the frame at `start` */
    struct table_ref table;
};

UNWIND_INLINE __u64 mapping_frame(const struct mapping *mapping, __u64 address)
{
    return mapping->frame_base + address - mapping->start;
}

#define MAPPINGS_KEPT 8
#define STACK_WINDOW_BYTES 1024

/*
 * What a walk sees of a thread. When it stops for want of a table, this is sent for one window of
 * the stack after another, with the cursor still at the last frame.
 */
struct stack_view {
    struct record record;
    __u64 copy;
    struct unwind_cursor cursor;
    __u64 entry_sp;   /* with which the kernel started the program */
    __u64 n_mappings; /* found in this walk; the newest MAPPINGS_KEPT are in `mappings` */
    struct mapping mappings[MAPPINGS_KEPT];
    __u64 window_start;
    __u64 window[STACK_WINDOW_BYTES / sizeof(__u64)];
};

#define COMM_SIZE 16

struct task_record {
    struct record record;
    __u64 hash;
    __u64 cgroup;
    __u32 tid, tgid;
    char comm[COMM_SIZE];
    char leader_comm[COMM_SIZE];
};

#define PATH_BYTES 1024
#define PATH_NAME_BYTES 256
#define PATH_DEPTH 48

/* A path's names from the last to the first, each ending in NUL. Sent up to `size`. */
struct reversed_path {
    __u32 size;
    __u32 whole; /* the walk reached the root */
    char names[PATH_BYTES + PATH_NAME_BYTES];
};

struct cgroup_record {
    struct record record;
    __u64 hash;
    struct reversed_path path;
};

/* A process's ids in the agent's pid namespace (0 outside it), and in the host's. */
struct pid_pair {
    __u32 local, host;
};

/* Processes through whose /proc folder a file may be reached, the likeliest first. */
enum file_holder {
    HOLDER_THREAD,
    HOLDER_PARENT,
    HOLDER_INIT, /* of the thread's pid namespace */
    HOLDERS,
};

/* Unlinking changes a file's ctime and not its bytes, so it has a second key without the ctime. */
struct file_keys {
    __u64 current, unlinked;
};

struct file_record {
    struct record record;
    struct file_keys keys;
    __u64 start, end; /* the mapping */
    struct pid_pair holders[HOLDERS];
    __u32 number;
    __u32 idle; /* found on a sleeping thread's stack at the start */
    struct reversed_path path;
};

struct process_record {
    struct record record;
    __u64 process; /* never reused */
    struct pid_pair tgid;
    __u32 inner_tgid;
    __u32 unused;
};

struct count_key {
    __u64 stack, task;
    __u32 event; /* its place in the agent's list, or EVENT_INDEX_OFF_CPU */
    __u32 state; /* enum thread_state */
};

#define EVENT_INDEX_OFF_CPU 0

enum thread_state {
    THREAD_RUNNING,
    THREAD_SLEEPING,
    THREAD_UNINTERRUPTIBLE,
    THREAD_RUNNABLE,
};

struct count_value {
    __u64 samples, period;
};

/* A count from the task iterator, which may have more to say than the count map could hold. */
struct credit_record {
    struct record record;
    struct count_key key;
    struct count_value value;
};

struct wait_record {
    struct record record;
    struct count_key key;
    __u64 start_ns, end_ns; /* CLOCK_MONOTONIC */
    __u32 open, began_earlier;
};
