/* Accesses as BPF counted them, grouped by cache line. */
#pragma once

#include "include/mem_maps.h"

#include <glib.h>
#include <stdint.h>

struct raw_access {
    struct mem_key key;
    struct mem_value value;
};

static inline uint64_t raw_access_bytes(const struct raw_access *access)
{
    return access_bytes(access->value.position % CACHE_LINE, access->key.size);
}

struct line_id {
    uint64_t space, index;
};

struct raw_line {
    struct line_id id;
    struct raw_access *accesses; /* by thread, and for each the most sampled first */
    guint count;
    uint64_t samples, period; /* watchpoint hits are not samples */
    uint64_t cost;            /* contended samples, or loads from another core's cache */
};

/* An array of struct raw_line that points into `accesses`, which it sorts. */
GArray *lines_group(GArray *accesses);
/* The costliest first, and then the most sampled. */
void lines_rank(GArray *lines);

/* One thread's part of a line. */
struct line_user {
    const struct raw_access *hottest;
    uint64_t samples, period, contended;
    uint64_t bytes; /* a bit for each that it touches */
    gboolean writes;
};

/* Iterates: `at` starts from 0. */
gboolean line_next_user(const struct raw_line *line, guint *at, struct line_user *user);
