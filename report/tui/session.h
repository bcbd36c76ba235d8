/* What the report's TUI shows, and the data behind it, which is loaded again only if need be. */
#pragma once

#include "report/hist/report.h"

/* A key's value or, where `filter.text` is NULL, a time range. Texts are interned by GLib. */
struct zoom {
    struct key_filter filter;
    struct span range;
};

#define MAX_ZOOMS 32

/* A plain value: change a copy, and give it to session_apply(). */
struct choices {
    struct report_options options; /* `keys` and `filters` are borrowed */
    const char *event;             /* interned; NULL for those of the command line */
    struct zoom zooms[MAX_ZOOMS];
    guint n_zooms;
    guint reloads;
};

struct session {
    const struct selection *command_line;
    struct choices choices;
    struct selection *selection; /* the command line's, with the chosen range and event */
    GArray *filters;             /* struct key_filter: the options' and the zooms' */
    struct dataset *dataset;
    struct report *report;
};

/* Builds the report for `choices`. On failure the session is as it was. */
gboolean session_apply(struct session *session, const struct choices *choices, GError **error);
void session_clear(struct session *session);

/* A histogram of the session's samples that also pass `filters`, which may be NULL. */
struct hist *session_hist(const struct session *session, const struct sort_key *key,
                          const GArray *filters, gboolean children, gboolean call_trees);

/* The session's selection, narrowed by those zooms that a selection can express. */
struct selection *session_narrowed(const struct session *session);
