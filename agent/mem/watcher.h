/* Runs one short watch at a time, and remembers for each line what came of it. */
#pragma once

#include "agent/mem/lines.h"

#include <bpf/libbpf.h>

struct watcher;

/* All is borrowed. A line is watched again after `pause_ns` at first, and then ever more rarely. */
struct watcher *watcher_new(const struct bpf_program *program, struct mem_state *state,
                            uint64_t pause_ns);
void watcher_free(struct watcher *watcher);

/*
 * Starts a watch on the first of the ranked `lines` that has an open question and is due. Returns
 * whether it did. Their samples were taken in the last `elapsed_ns`.
 */
gboolean watcher_consider(struct watcher *watcher, const GArray *lines, uint64_t elapsed_ns);

/* Counts as contended the samples of those lines whose threads were seen taking turns. */
void watcher_apply(struct watcher *watcher, GArray *lines, uint64_t elapsed_ns);
