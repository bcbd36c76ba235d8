/* One epoch's counts and waits as BPF gave them, by hash, and their conversion to a window. */
#pragma once

#include "agent/drain/ledger.h"
#include "lib/model/window.h"

struct raw_count {
    struct count_key key;
    struct count_value value;
};

struct batch {
    struct ledger *ledger;
    uint64_t ledger_mark;
    uint64_t start_ns, end_ns; /* CLOCK_MONOTONIC */
    int64_t wall_offset_ns;
    GArray *counts;   /* struct raw_count */
    GArray *waits;    /* struct wait_record */
    GArray *accesses; /* struct raw_access, or NULL */
    uint64_t thinned_accesses;
    uint64_t counters[COUNTERS];
    gboolean ends_segment;
};

struct batch *batch_new(struct ledger *ledger, uint64_t start_ns, int64_t wall_offset_ns);
void batch_free(struct batch *batch);
DEFINE_AUTO(batch, batch_free)

/* `events` has the catalog's id for each of BPF's event numbers. The ledger must be named. */
struct window *batch_to_window(const struct batch *batch, const event_id *events);
