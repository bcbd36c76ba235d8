/*
 * A thread that takes hold of each new file at once. The main thread can wait for a busy disk for
 * longer than a process lives, and a deleted file, or a container's, goes with its last process.
 */
#pragma once

#include "agent/kernel/probes.h"

/* O_PATH descriptors, or -1, of a mapped file and its process's root. */
struct hold {
    int file, root;
};

/* Runs on either thread. The record has no path. */
typedef struct hold hold_function(const void *context, const struct file_record *record);

struct catcher;

struct catcher *catcher_new(struct probes *probes, hold_function *take_hold, const void *context,
                            GError **error);
void catcher_free(struct catcher *catcher);

/* Hands over what was caught for this record, or else takes hold now. */
struct hold catcher_take(struct catcher *catcher, const struct file_record *record);

/* Call after each drain. What is never taken must be closed, or its file system stays busy. */
void catcher_tick(struct catcher *catcher);
