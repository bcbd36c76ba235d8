/*
 * Applies a selection to a source's rows and carries those that pass into another catalog: it
 * filters tasks and stacks, cuts stacks at --ignore-callees, and drops what `needs` leaves out.
 */
#pragma once

#include "report/input/names.h"
#include "report/input/source.h"

struct rewriter;

/*
 * All are borrowed; `names` is of `to`. Rows keep what the sink's `needs` are now. Those that the
 * filters themselves have are then added to the sink's, for its sources to see.
 */
struct rewriter *rewriter_new(struct sink *sink, struct catalog *to, struct names *names);
void rewriter_free(struct rewriter *rewriter);

/* Leaves out all other events. Without this call all are kept, whatever the selection's. */
void rewriter_keep_only(struct rewriter *rewriter, char **events);

/* Bracket the rows of one source catalog. */
void rewriter_begin(struct rewriter *rewriter, const struct catalog *from);
void rewriter_end(struct rewriter *rewriter);

/* What the filters saw of an event. */
struct event_total {
    uint64_t samples, period;                     /* of the selection */
    uint64_t truncated_samples, truncated_period; /* of those, with an unfinished stack */
    uint64_t range_samples, range_period; /* before --comms, --dsos, --symbols, --focus, --ignore */
};

/* The id in `to` of the event with the same name. */
event_id rewriter_event(struct rewriter *rewriter, event_id event);

struct totals {
    GArray *events; /* struct event_total, by event id; it is zeroed as it grows */
    struct event_total accesses;
};

/*
 * Returns the selected rows, valid until the next call, and adds to `totals`. NULL for another
 * host's window, which is to hide none of this host's gaps and lend it none of its losses.
 */
struct window *rewriter_window(struct rewriter *rewriter, const struct window *window,
                               struct totals *totals);
