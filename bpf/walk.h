/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The working memory of a program that looks into a task. BPF's own stack is far too small. */
#pragma once

#include "bpf/arch_x86_64.h"
#include "bpf/output.h"

#define SNAPSHOT_BYTES 256
#define DATA_RANGES 8

struct vma {
    __u64 start, end, offset;
    kernel_address file;
    __u64 flags;
};

struct range {
    __u64 start, size;
};

/* The search of a copy for the way to a second stack. See stack_copy.h. */
struct stack_link {
    __u64 signal_stack; /* its address, while the copy is of it */
    __u64 at;           /* the address of the next link */
    __u64 previous;     /* the word before the one in hand */
    __u64 target;       /* where the last link led, or 0 */
    __u64 outermost;    /* the frame pointers ended in a null one */
    __u64 taken;        /* the copy is now of the second stack */
};

struct copy_progress {
    __u64 top;       /* of the stack */
    __u64 next, end; /* what remains to be copied of it */
    struct stack_link link;
    __u64 lookups;
    struct range data[DATA_RANGES];
};

struct walk {
    struct output out;
    kernel_address task, mm;
    __u64 vdso;
    __u64 hash;
    __u32 depth, max_depth;
    __u32 status;      /* enum unwind_status */
    __u32 context;     /* enum user_context */
    __u32 met_jit;     /* a frame lay in anonymous memory */
    __u32 priming;     /* the walk is only to announce files */
    __u64 window_size; /* how many addresses of the window begin a whole word */
    __u64 rule_frame;  /* the frame that `rule` is for */
    struct unwind_rule rule;
    struct mapping mapping; /* of the current frame */
    struct vma vma;         /* the last one found */
    struct stack_view view;
    __u64 snapshot[SNAPSHOT_BYTES / sizeof(__u64)]; /* a copy of one kernel object */
    struct copy_progress progress;
    union {
        struct file_record file;
        struct cgroup_record cgroup;
    };
};
static_assert(sizeof(struct walk) <= WALK_BYTES, "the agent allocates WALK_BYTES");

/* `task` must be a pointer whose type the verifier knows. */
INLINE struct walk *walk_begin(const struct output *out, struct task_struct *task)
{
    __u32 index = output_workspace(out, SLOTS);
    struct walk *walk = bpf_map_lookup_elem(&walks, &index);

    if (!walk)
        return NULL;
    walk->out = *out;
    walk->task = (kernel_address)task;
    walk->mm = (kernel_address)task->mm;
    walk->vdso = (__u64)task->mm->context.vdso;
    walk->view.n_mappings = 0;
    walk->mapping.size = 0;
    walk->window_size = 0;
    walk->rule_frame = 0;
    walk->met_jit = false;
    walk->priming = false;
    walk->view.copy = 0;
    return walk;
}

/* Adds one name to a path. Returns false when it is full. */
INLINE bool path_append(struct reversed_path *path, const void *kernel_name)
{
    __u64 size = path->size;

    if (size >= PATH_BYTES)
        return false;
    long length = bpf_probe_read_kernel_str(path->names + size, PATH_NAME_BYTES, kernel_name);
    path->size = size + (length > 0 ? length : 0);
    return length > 0;
}

/* Sends a record that ends in a path, without the path's unused bytes. */
INLINE bool path_send(const struct output *out, enum record_kind kind, struct record *record,
                      const struct reversed_path *path, __u64 names_offset)
{
    __u64 size = path->size;

    UNWIND_OPAQUE(size);
    if (size > sizeof(path->names))
        return false;
    return output_send(out, kind, record, names_offset + size, true);
}
