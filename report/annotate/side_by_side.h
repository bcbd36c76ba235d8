/* A comparison laid out as lines. */
#pragma once

#include "report/annotate/comparison.h"
#include "report/output/page.h"

struct side_by_side {
    const struct comparison *comparison;
    const struct annotate_options *options;
    guint column;   /* the event shown at each instruction, and by which lines are hot */
    int left_width; /* 0 for as wide as the text needs */
};

struct page *side_by_side_new(struct side_by_side *layout);
/* After side_by_side_new(), which settles the width. */
struct page *side_by_side_heading(const struct side_by_side *layout);

/* Adds the symbol, each event's change, and both sides' notes. */
void comparison_describe(const struct comparison *comparison, GStrvBuilder *lines);
