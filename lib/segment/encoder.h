/*
 * Turns windows into the contents of chunks. A segment numbers its entries itself, in the order
 * that packs best, and stores each when a window first refers to it.
 */
#pragma once

#include "lib/base/numbers.h"
#include "lib/model/id_map.h"
#include "lib/model/table.h"
#include "lib/segment/records.h"

struct segment_encoder {
    const struct catalog *catalog;
    struct id_map ids[N_STORED]; /* from the catalog's ids to the segment's */
    uint32_t highest[N_STORED];
    uint32_t stored[N_STORED]; /* the highest ids that earlier catalog chunks gave */

    GBytes *prefix; /* the strings of the first catalog chunk */

    /* The entries numbered since, for the next catalog chunk. */
    struct column new_strings;
    GArray *new_records[N_STORED];
    struct stack_encoder *stacks;

    struct table sleeps; /* the waits that were open in the last window, with their ids */
};

struct segment_encoder *segment_encoder_new(const struct catalog *catalog);
void segment_encoder_free(struct segment_encoder *encoder);

/* Fills `rows`, and `entries` unless the window refers to nothing new. */
void encoder_put(struct segment_encoder *encoder, const struct window *window,
                 struct payload *entries, struct payload *rows);

/* What follows is shared by the encoder's files. */

/* The segment's id for an entry, which is given now if it has none. Stacks must have theirs. */
uint32_t encoder_id(struct segment_encoder *encoder, enum stored_table table, uint32_t id);

/* Numbers those of `ids`, an array of uint32_t, that are new, in the order of `compare`. */
void encoder_number_sorted(struct segment_encoder *encoder, enum stored_table table, GArray *ids,
                           GCompareDataFunc compare);

struct stack_encoder *stack_encoder_new(void);
void stack_encoder_free(struct stack_encoder *stacks);
/* Numbers every new node of the window's stacks. */
void encoder_number_stacks(struct segment_encoder *encoder, const struct window *window);
/* The first node after `id` that ends a chain among those just numbered, or 0. */
stack_id encoder_next_leaf(const struct segment_encoder *encoder, stack_id id);
void encoder_put_stacks(struct segment_encoder *encoder, struct payload *out);

void encoder_put_rows(struct segment_encoder *encoder, const struct window *window,
                      struct payload *out);
