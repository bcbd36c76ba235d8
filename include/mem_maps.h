/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What bpf/mem.bpf.c and the agent share. */
#pragma once

#include "include/mem_access.h"
#include "include/mem_recipe.h"
#include "include/records.h"

struct mem_settings {
    __u32 timer_event; /* the number of cpu-clock among the sampled events */
    __u32 crowded; /* past this many accesses in a window, the rest of the map is for contention */
};

struct mem_recipe_entry {
    struct mem_recipe recipe;
    __u64 quiet; /* probes since one last found contention */
};

struct mem_key {
    __u64 frame, task, process;
    __u64 address;
    __u64 data_src;
    __u32 cpu;
    __u8 source, op, size, unused; /* as in struct access */
};

#define MEM_NAME_BYTES 48

struct mem_value {
    __u64 samples, period, latency, contended, changed; /* as in struct access */
    __u64 space, position, data_offset;
    __u32 data_file;     /* the number of the file behind the data, if it has one */
    __u32 tid;           /* in the agent's pid namespace, or 0 */
    __u32 content;       /* a hash of the line at the first sample */
    __u8 content_varied; /* a later sample found another */
    __u8 region;
    char name[MEM_NAME_BYTES]; /* of a file that has no number */
};

/* A frame that is being sampled and has no recipe yet. */
struct mem_hot_frame {
    __u64 frame, samples;
};

#define MEM_HOT_FRAME_BITS 12

static inline __u64 mem_hot_frame_place(__u64 frame)
{
    return frame * HASH_MULTIPLIER >> (64 - MEM_HOT_FRAME_BITS);
}

/* A thread that was sampled lately. */
struct mem_runner {
    __u64 process;
    __u64 tid; /* in the agent's pid namespace */
};

#define MEM_RUNNERS 256

/* A watchpoint's cookie. */
enum mem_watch_role {
    WATCH_FOR_WRITER, /* fires on writes, which are stored as accesses */
    WATCH_WRITER,     /* fires on writes, and counts turns */
    WATCH_READER,     /* fires on any access, and counts turns */
};

/* What watchpoints saw in the moments after their first hit. */
struct mem_turns {
    __u64 first_ns;
    __u32 count;   /* hits that followed one on another CPU */
    __u32 writes;  /* hits of a writer, or that found the line changed */
    __u64 changed; /* a bit for each byte that differed from one hit to the next */
    __u64 last_cpu, last_line[CACHE_LINE / sizeof(__u64)];
};

/* The object's global data, which the agent has mapped. */
struct mem_state {
    __u32 used[2];      /* entries in each map of accesses */
    __u32 thinned;      /* samples that a crowded map had no room for */
    __u32 note_runners; /* set by the first contended sample, and cleared by the agent */
    struct mem_turns turns;
    struct mem_runner runners[MEM_RUNNERS];
    struct mem_hot_frame hot[1 << MEM_HOT_FRAME_BITS];
};
