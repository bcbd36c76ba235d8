/* A selection as SQL. Each condition means what its counterpart in report/input/match.c means. */
#pragma once

#include "report/input/selection.h"

/* Holds for the rows of `windows` in the time range, of the hosts and labels selected. */
char *filter_windows(const struct selection *selection);

/* The same, but for only one copy of each window. */
char *filter_windows_once(const struct selection *selection);

/* These hold for the items of `list`, "counts" or "waits": by scope, and by --comms. */
char *filter_scope(const struct selection *selection, const char *list);
char *filter_comms(const struct selection *selection, const char *list);
