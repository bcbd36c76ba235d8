/*
 * An address space: ranges that do not overlap, a later mapping replacing what it covers. Copies
 * share their structure, so a fork costs the same however much its parent has mapped.
 */
#pragma once

#include <stdint.h>

struct perf_file;

struct mapping {
    uint64_t start, end;
    uint64_t offset; /* in the file, of `start` */
    struct perf_file *file;
    bool shared, writable, executable;
};

static inline uint64_t mapping_offset(const struct mapping *mapping, uint64_t address)
{
    return address - mapping->start + mapping->offset;
}

/* NULL is the empty space. */
struct space;

struct space *space_ref(struct space *space);
void space_unref(struct space *space);

/* Changes `*space`, and no other reference to it. */
void space_map(struct space **space, const struct mapping *mapping);

/* Valid until the space changes. NULL if nothing is mapped there. */
const struct mapping *space_find(const struct space *space, uint64_t address);
