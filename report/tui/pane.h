/* A page on the screen: its cursor, its search, and the way through its hot lines. */
#pragma once

#include "report/output/page.h"
#include "report/tui/list.h"

/* Start from zeros and a `help`, and give it a page, which must have a line. */
struct pane {
    const char *help;
    struct page *page;
    struct tui_list list;
    int first_row; /* the screen row of `list.top`, as last drawn */
    char *search;
    const char *message; /* for the bottom line, until the next key */
};

void pane_clear(struct pane *pane);

/* Takes `page`. The cursor stays at its item, and on its row of the screen. */
void pane_set_page(struct pane *pane, struct page *page);

const struct page_line *pane_current(const struct pane *pane);

/* The line that shows `item`, or the fold that hides it. */
int pane_line_of(const struct pane *pane, guint item);
void pane_go(struct pane *pane, int line);
void pane_go_hottest(struct pane *pane);

/*
 * `header`'s first line is the title; the rest is cut to leave the page most of the screen.
 * `heading`, if not NULL, is a line that stays above the page.
 */
void pane_draw(struct pane *pane, char **header, const struct page *heading, const char *status);

/* Acts on the keys that move or ask for help, and on H, Tab, Shift-Tab, /, n and N. Else FALSE. */
gboolean pane_key(struct pane *pane, int key);

#define PANE_HELP                                                      \
    "Arrows, Page Up, Page Down, Home, End   move and scroll\n"        \
    "/               search; n and N find the next and the previous\n" \
    "i               the whole header\n"                               \
    "q, Escape       back\n"
