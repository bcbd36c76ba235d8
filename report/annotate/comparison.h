/* Two builds of one function, aligned by source line. Inlined code counts at its call's line. */
#pragma once

#include "report/annotate/annotation.h"

enum side {
    BEFORE,
    AFTER,
    N_SIDES,
};

/* The instructions that one line of one build became. */
struct statement {
    const struct place *place; /* NULL if the build has no lines */
    char *text;                /* NULL if the source is not at hand */
    GArray *instructions;      /* guint */
    struct weight weights[];   /* one for each column */
};

/* A line that only one build has code for is NULL on the other side. */
struct aligned_line {
    const struct statement *sides[N_SIDES];
};

struct comparison {
    const struct annotation *sides[N_SIDES];
    GPtrArray *statements[N_SIDES];
    GArray *lines; /* struct aligned_line, in source order */
};

/* The annotations are borrowed, and must have the same columns. */
struct comparison *comparison_new(const struct annotation *before, const struct annotation *after);
void comparison_free(struct comparison *comparison);
DEFINE_AUTO(comparison, comparison_free)

static inline const struct aligned_line *comparison_line(const struct comparison *comparison,
                                                         guint index)
{
    return &g_array_index(comparison->lines, struct aligned_line, index);
}

static inline struct weight aligned_weight(const struct aligned_line *line, enum side side,
                                           guint column)
{
    return line->sides[side] ? line->sides[side]->weights[column] : (struct weight){};
}

/* Whether both sides have their true text, and it differs. */
gboolean aligned_line_was_edited(const struct aligned_line *line);
