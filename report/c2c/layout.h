/* c2c's model as lines of text, which are then printed or shown in the TUI. */
#pragma once

#include "report/c2c/model.h"
#include "report/output/page.h"

/* The profile's header and the totals, as lines for output_print_header(). */
char **c2c_header(const struct c2c *c2c);
/* The last of those lines. */
char *c2c_summary(const struct c2c *c2c);

/*
 * The ranked table, whose items are the lines' ranks, with its titles on `heading`. Without lines,
 * why there are none.
 */
void c2c_write_ranking(struct page *heading, struct page *page, const struct c2c *c2c);
/* One line's verdict, its 64 bytes and its rows, which are the items. */
void c2c_write_detail(struct page *page, const struct c2c *c2c, const struct c2c_line *line);
