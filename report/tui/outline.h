/* A sheet on the screen: rows that open into the rows, or the call graph, beneath them. */
#pragma once

#include "report/hist/call_graph.h"
#include "report/hist/layout.h"
#include "report/tui/list.h"

#define OUTLINE_HELP                                           \
    "Up Down PgUp PgDn Home End   move\n"                      \
    "Left Right   scroll sideways\n"                           \
    "/            show only the rows that hold some text\n"    \
    "i            the header: input, range, gaps and losses\n" \
    "q            leave\n"

#define OUTLINE_TREE_HELP                            \
    "Enter +      expand or collapse\n"              \
    "e E          expand all below, or everywhere\n" \
    "C            collapse everything\n"

struct outline {
    const char *help;
    const struct sheet *sheet;
    const struct call_graph *graph;
    const enum graph_order *orders; /* by row, in place of the graph's own order; or NULL */
    GArray *lines;
    guint8 *matches; /* by row: whether the search leaves it */
    char *search;
    struct tui_list list;
    struct layout *layout;
    int layout_width;
};

/* Start from zeros and a `help`. Both are borrowed until the next call; `graph` may be NULL. */
void outline_show(struct outline *outline, const struct sheet *sheet,
                  const struct call_graph *graph);
void outline_clear(struct outline *outline);

/* Opens each top row as far as its first fork. */
void outline_expand_top(struct outline *outline);

/* Draws the titles on line `top`, and the rows on the rest of `height` lines. */
void outline_draw(struct outline *outline, int top, int height);

/* Acts on the help keys, on those of the two texts above but `q`, and on Escape in a search. */
gboolean outline_key(struct outline *outline, int key);

/* The row that the cursor is on or beneath; NULL if there is none. */
const struct sheet_row *outline_row(const struct outline *outline);
/* The frame of the call graph's branch under the cursor, or 0. */
frame_id outline_frame(const struct outline *outline);
