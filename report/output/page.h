/* Lines of styled text: what both the text form and the TUI show. */
#pragma once

#include "lib/base/auto.h"
#include "report/output/output.h"

struct piece {
    enum style style;
    const char *text;
};

/* A page shows numbered items, such as instructions, in order. */
enum line_kind {
    LINE_LABEL, /* text that goes with an item */
    LINE_ITEM,
    LINE_FOLD, /* stands for the items from its own to the next line's */
    LINE_LINK, /* leads to an item that is shown elsewhere */
};

struct page_line {
    enum line_kind kind;
    guint item;
    double heat; /* above 0 for the lines that Tab visits, hottest first */
    guint first_piece, n_pieces;
};

struct page {
    GArray *lines;  /* struct page_line */
    GArray *pieces; /* struct piece */
    GStringChunk *strings;
    int width; /* of the last line so far */
};

struct page *page_new(void);
void page_free(struct page *page);
DEFINE_AUTO(page, page_free)

static inline struct page_line *page_line_at(const struct page *page, guint index)
{
    return &g_array_index(page->lines, struct page_line, index);
}

static inline const struct piece *page_pieces(const struct page *page, guint line)
{
    return &g_array_index(page->pieces, struct piece, page_line_at(page, line)->first_piece);
}

/* The result lasts until the next line is begun. */
struct page_line *page_begin_line(struct page *page, enum line_kind kind, guint item);

/* Adds a whole line, a label of item 0. */
void page_add_label(struct page *page, enum style style, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* These add printable text to the last line. */
void page_add(struct page *page, enum style style, const char *text);
void page_addf(struct page *page, enum style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void page_pad(struct page *page, int column);

/* Shortens the last line to `column`, if it is longer. */
void page_cut(struct page *page, int column);

char *page_line_text(const struct page *page, guint line);
void page_print(const struct page *page);
