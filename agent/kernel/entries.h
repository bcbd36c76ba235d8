/* Reads a BPF hash map in batches. */
#pragma once

#include <bpf/libbpf.h>
#include <glib.h>

/* Appends all of the map to `entries`, whose elements are a key and a value. `take` empties it. */
void entries_read(const struct bpf_map *map, gboolean take, GArray *entries);
