/*
 * Rebuilds a catalog and windows from the contents of chunks. Every chunk states how many entries
 * came before it, so a lost catalog chunk is noticed, and its entries read MARKER_DAMAGED.
 */
#pragma once

#include "lib/model/id_map.h"
#include "lib/segment/records.h"

struct segment_decoder {
    struct catalog *catalog;
    struct id_map ids[N_STORED]; /* from the segment's ids to the catalog's; stacks keep theirs */
    uint32_t highest[N_STORED];
    GArray *sleeps;  /* struct wait, by id */
    GArray *tallies; /* struct tally: those met so far, whose number has a limit */
    struct stack_decoder *stacks;
    GBytes *prefix; /* the strings of the first catalog chunk; NULL before it, or if it is lost */
    gboolean lost_entries, lost_stacks;
    uint64_t max_lost; /* how many more entries the size of the file can account for */
};

struct segment_decoder *segment_decoder_new(void);
void segment_decoder_free(struct segment_decoder *decoder);
DEFINE_AUTO(segment_decoder, segment_decoder_free)

/* Each returns FALSE for contents that no writer makes. The catalog stays safe to read. */
gboolean decoder_get_entries(struct segment_decoder *decoder, struct cursor *in);
/* The caller sets the window's times first. */
gboolean decoder_get_rows(struct segment_decoder *decoder, struct cursor *in,
                          struct window *window);

/* What follows is shared by the decoder's files. */

/* Reads the highest ids that a chunk assumes, and stands in for entries that are missing. */
gboolean decoder_catch_up(struct segment_decoder *decoder, struct cursor *in);
GArray *decoder_get_records(struct segment_decoder *decoder, struct cursor *in,
                            const struct record_type *type);
GArray *decoder_get_waits(struct segment_decoder *decoder, struct cursor *in);

struct stack_decoder *stack_decoder_new(void);
void stack_decoder_free(struct stack_decoder *stacks);
gboolean decoder_get_stacks(struct segment_decoder *decoder, struct cursor *in,
                            uint32_t older_functions);
/* Appends a frame at `offset` from the start of `function`, without looking for an equal one. */
frame_id decoder_add_frame(struct segment_decoder *decoder, function_id function, uint64_t offset);
