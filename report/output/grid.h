/* A table whose columns are as wide as their cells. */
#pragma once

#include "report/output/page.h"

struct grid;

struct grid *grid_new(void);
void grid_free(struct grid *grid);
DEFINE_AUTO(grid, grid_free)

/* Starts the next row. Every row has the same cells, which are printable. */
void grid_row(struct grid *grid, enum style style, double heat);
void grid_left(struct grid *grid, const char *title, const char *format, ...) G_GNUC_PRINTF(3, 4);
void grid_right(struct grid *grid, const char *title, const char *format, ...) G_GNUC_PRINTF(3, 4);

void grid_write_titles(const struct grid *grid, struct page *page);
/* Row N becomes item N. */
void grid_write_rows(const struct grid *grid, struct page *page);
