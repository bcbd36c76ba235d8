/* Packs, checksums and unpacks chunks. */
#pragma once

#include "lib/base/auto.h"
#include "lib/segment/bytes.h"
#include "lib/segment/format.h"

/* A chunk's contents while they are built. */
struct payload {
    struct column contents;
    GArray *breaks; /* size_t: where one kind of data ends, and zstd should start a new block */
    GBytes *prefix; /* borrowed, or NULL: bytes that zstd may refer to as if they came before */
};

struct payload *payload_new(void);
void payload_free(struct payload *payload);
DEFINE_AUTO(payload, payload_free)

void payload_break(struct payload *payload);
/* put_column(), and a break. */
void payload_put_column(struct payload *payload, struct column *column);

/* Appends a chunk to `out`. The caller gives the header's kind, times and sequence. */
gboolean chunk_pack(GString *out, const struct segment_header *segment, struct chunk_header header,
                    const struct payload *payload, GError **error);

/* In hex. */
char *segment_header_id(const struct segment_header *segment);
uint32_t segment_header_check(const struct segment_header *segment);
uint64_t segment_footer_check(const struct segment_footer *footer);
gboolean chunk_header_is_intact(const struct segment_header *segment,
                                const struct chunk_header *header);
gboolean chunk_payload_is_intact(const struct chunk_header *header, const void *packed);
gboolean chunk_is_within_limits(const struct chunk_header *header);

/*
 * Points `in` into the bytes that it returns. NULL if the payload is not as its header says, or
 * needs a `prefix` and that is NULL.
 */
uint8_t *chunk_unpack(const struct chunk_header *header, const void *packed, GBytes *prefix,
                      struct cursor *in);
