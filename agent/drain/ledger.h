/*
 * What BPF's hashes stand for in one segment. Definitions are queued as they arrive and named
 * later, in order, once their files have been indexed.
 */
#pragma once

#include "agent/drain/copies.h"
#include "agent/drain/namer.h"

struct ledger {
    struct catalog *catalog;
    struct namer *namer;
    origin_id origin;
    struct containers *containers;
    GByteArray *queue;      /* stack and task records, each after its size */
    uint64_t n_named_bytes; /* taken off the queue so far */
    size_t n_ready_bytes;   /* at the queue's start, that wait for no file */
    GHashTable *ids;        /* from hashes of stacks and tasks */
    struct copies *copies;
    GHashTable *statuses;     /* by hash, of the stacks that were finished from a copy */
    GHashTable *cgroup_paths; /* by hash */
};

/* Reference counted: every window of the segment holds it until it is written. */
struct ledger *ledger_new(const struct name_sources *sources, const struct options *options);
struct ledger *ledger_ref(struct ledger *ledger);
void ledger_unref(struct ledger *ledger);

/* Takes a stack, copy, task or cgroup record. */
void ledger_define(struct ledger *ledger, const struct record *record, size_t size);

/* Stands for all that has been defined so far. */
uint64_t ledger_mark(const struct ledger *ledger);
gboolean ledger_is_ready(struct ledger *ledger, uint64_t mark);
/* Names all up to the mark. Call between namer_begin() and namer_end(). */
void ledger_name(struct ledger *ledger, uint64_t mark);

/* The stack or task with this hash; 0 if it has not been named. */
uint32_t ledger_find(const struct ledger *ledger, uint64_t hash);

/* How the stack with this hash ended. */
enum unwind_status ledger_stack_status(const struct ledger *ledger, uint64_t hash);
