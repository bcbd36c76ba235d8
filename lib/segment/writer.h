/* Appends windows to one segment file. docs/format.md describes the bytes. */
#pragma once

#include "lib/model/window.h"

struct segment_writer;

/*
 * Creates a new segment in the folder `dir_fd`, with mode 0640 and a name made from `start_ns`.
 * No window may start earlier. `catalog` is borrowed, and may grow between appends.
 */
struct segment_writer *segment_writer_new(int dir_fd, int64_t start_ns,
                                          const struct catalog *catalog, GError **error);

/*
 * The same for a copy of some windows of the segment `id`, which is in hex. If each is given the
 * number that it had there, a reader of both counts it once.
 */
struct segment_writer *segment_writer_new_copy(int dir_fd, int64_t start_ns,
                                               const struct catalog *catalog, const char *id,
                                               GError **error);
/* Gives the next window this number, unless an earlier one had it or a higher one. */
void segment_writer_skip_to(struct segment_writer *writer, uint32_t sequence);

/*
 * Writes the window, with the catalog entries that it is the first to refer to. After a failure,
 * such as a full disk, the file still ends with a whole chunk and a later append may succeed. With
 * `sync`, the window is on disk when this returns.
 */
gboolean segment_writer_append(struct segment_writer *writer, const struct window *window,
                               gboolean sync, GError **error);

/* Whether any window so far refers to this object of the catalog. */
gboolean segment_writer_has_object(const struct segment_writer *writer, object_id object);

const char *segment_writer_name(const struct segment_writer *writer);
uint64_t segment_writer_size(const struct segment_writer *writer);

/* Closes the segment. One that was given no window is removed. */
void segment_writer_free(struct segment_writer *writer);
DEFINE_AUTO(segment_writer, segment_writer_free)
