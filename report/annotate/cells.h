/* The pieces that listings, summaries and comparisons are made of. */
#pragma once

#include "report/annotate/annotation.h"
#include "report/output/page.h"

/* How one annotation is being looked at. */
struct view {
    const struct annotation *annotation;
    const struct annotate_options *options;
    guint first_column, end_column; /* those shown. The first decides what is hottest */
};

/* With all columns. */
struct view view_of(const struct annotation *annotation, const struct annotate_options *options);

/* From all columns to each one alone, and back. */
void view_cycle_columns(struct view *view);

/* In these, `weights` has one for each of the annotation's columns. */
double view_percent(const struct view *view, const struct weight *weights, guint index);
double view_highest_percent(const struct view *view, const struct weight *weights);
/* The percentage in the first shown column in which the function has any weight. */
double view_heat(const struct view *view, const struct weight *weights);

void cells_add_names(struct page *page, const struct view *view);
/* Blank if the weights are NULL or all zero. */
void cells_add_weights(struct page *page, const struct view *view, const struct weight *weights);

/* Its address, its label and its text. */
void cells_add_instruction(struct page *page, const struct view *view, guint index);

/* A line's text, after its flag or, if it has none and follows a number, a colon. */
void cells_add_source(struct page *page, const struct place *place, gboolean numbered,
                      const char *text);

/* The line's text without its indentation, or NULL. */
char *place_text(const struct place *place);
/* '!' for a source that has changed, '?' for one that may have, else ' '. */
char place_flag(const struct place *place);
/* FILE:LINE, cut to `columns`, the function, and the calls it was inlined at. NULL is allowed. */
char *place_describe(const struct place *place, int columns);

/* A time, or a number of events. */
char *period_format(enum event_unit unit, uint64_t period);
