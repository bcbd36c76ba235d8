/* The output folder: its lock, its segments, its kept binaries and their retention. */
#pragma once

#include "lib/model/window.h"

struct store;

struct store_options {
    const char *path;
    gboolean single_run; /* `record`: move an earlier run to PATH.old, and skip fsync */
    uint64_t max_bytes;
    uint64_t max_age_ns;
};

/*
 * Creates the folder if need be, and takes its lock. Nothing is deleted before there is a window or
 * a binary to store: closing the store until then leaves earlier data where it was.
 */
struct store *store_open(const struct store_options *options, GError **error);
void store_close(struct store *store);
DEFINE_AUTO(store, store_close)

/*
 * Appends a window to the open segment, starting one if there is none or it was deleted, and
 * applies retention. `catalog` must be the same, and alive, until store_rotate().
 */
gboolean store_append(struct store *store, const struct catalog *catalog, struct window *window,
                      GError **error);

/* Whether the open segment has taken its share of the size or of the age that is allowed. */
gboolean store_wants_rotation(const struct store *store);
void store_rotate(struct store *store);

/*
 * The folder in which to keep or touch the binary `content`, borrowed; -1 if it is not there yet
 * and the budget has no room for `size` more bytes. Binaries go in the order of their last touch.
 */
int store_binaries_fd(struct store *store, const char *content, uint64_t size);

/* The size of all segments and kept binaries. */
uint64_t store_bytes(const struct store *store);

/* Replaces the folder's status file, even on a full disk if there is one already. */
void store_write_status(struct store *store, const char *text);
