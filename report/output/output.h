/* Where a view's result goes, and in what form. Views print to stdout with stdio. */
#pragma once

#include <glib.h>

enum format {
    FORMAT_TUI = 1 << 0,
    FORMAT_TEXT = 1 << 1,
    FORMAT_JSON = 1 << 2,
    FORMAT_CSV = 1 << 3,
    FORMAT_FOLDED = 1 << 4,
    FORMAT_HTML = 1 << 5,
};

struct output {
    /* After parsing: the form asked for, else the TUI on a terminal and text elsewhere. */
    enum format format;
    unsigned formats; /* those that the view has */
    gboolean color, pager;
};

/*
 * Adds --format, --stdio, --tui, --color and --no-pager to `context`. `formats` are bits of enum
 * format. Parsing fills `output`, which must outlive the context's use.
 */
void output_add_options(struct output *output, GOptionContext *context, unsigned formats);

/* Call once, just before printing. On a terminal it starts the pager. */
void output_begin(const struct output *output);

/* For main(): flushes stdout, waits for the pager, and fails if anything could not be written. */
gboolean output_finish(GError **error);

/* Adds a line to a header, and makes it printable. */
void header_add(GStrvBuilder *lines, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Each line as "# LINE", then a "#" alone. */
void output_print_header(char **lines);

/* The same lines on stderr, for the formats that have no place for them. */
void output_print_notes(char **lines);

enum style {
    STYLE_PLAIN,
    STYLE_HOT,  /* red */
    STYLE_WARM, /* green */
    STYLE_DIM,
    STYLE_BOLD,
    STYLE_ACCENT,   /* cyan */
    STYLE_MARKED,   /* yellow */
    STYLE_SELECTED, /* the cursor's line */
    STYLE_BAR,      /* the title and the bottom line */
    STYLE_COUNT,
};

/* Hot from 5%, warm from 0.5%, as in perf. */
enum style style_of_percent(double percent);

/* Whether the NO_COLOR variable asks for no colour. */
gboolean style_color_refused(void);

/* printf() to stdout, in `style` if output_begin() was given colour. */
void output_styled(enum style style, const char *format, ...) G_GNUC_PRINTF(2, 3);
