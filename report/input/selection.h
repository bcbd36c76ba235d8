/* The options that every view shares: which inputs, which time, which event, whose samples. */
#pragma once

#include "lib/model/catalog.h"

/* A shorter start of a container's id could be another's whole name. */
#define MIN_ID_PREFIX 4

/* A NULL list selects everything. */
struct selection {
    char **inputs;
    int64_t since_ns, until_ns; /* INT64_MIN and INT64_MAX when open */
    char **events;              /* as typed; each view decides what no choice means */
    GArray *pids, *tids;        /* uint32_t; --pid selects processes, --tid threads */
    char **comms, **cgroups, **units, **containers, **pods, **namespaces, **hosts, **labels;
    char **dsos, **symbols; /* of the leaf frame */
    GRegex *ignore_callees, *focus, *ignore;
    gboolean overlapping; /* take every window that touches the time range */
    char *since, *until;  /* as typed */
};

/* Adds the options to `context`, if there is one. Parsing it fills the selection and defaults. */
struct selection *selection_new(GOptionContext *context);
struct selection *selection_copy(const struct selection *selection);
void selection_free(struct selection *selection);
DEFINE_AUTO(selection, selection_free)

static inline gboolean selection_limits_time(const struct selection *selection)
{
    return selection->since_ns != INT64_MIN || selection->until_ns != INT64_MAX;
}

static inline gboolean selection_filters_callers(const struct selection *selection)
{
    return selection->ignore_callees || selection->focus || selection->ignore;
}

/* The filters in force as options, such as "--pid 7 --comms nginx"; "" if there are none. */
char *selection_describe(const struct selection *selection);

/*
 * A window is taken whole or not at all, by its midpoint, so that adjacent ranges share none. The
 * filters match as docs/selection.md says; parsing has already added the short forms to the lists.
 */
gboolean selection_has_window(const struct selection *selection, int64_t start_ns, int64_t end_ns);
gboolean selection_has_origin(const struct selection *selection, const struct catalog *catalog,
                              origin_id origin);
/* The scope is every filter on tasks but `comms`. Percentages are relative to it. */
gboolean selection_has_scope(const struct selection *selection, const struct catalog *catalog,
                             task_id task);
gboolean selection_has_task(const struct selection *selection, const struct catalog *catalog,
                            task_id task);
/* Whether `list` is NULL, or holds `name` as it is or as it is shown. */
gboolean selection_lists(char **list, const char *name);
gboolean cgroup_path_is_within(const char *path, const char *ancestor);

#define EVENT_WALL "wall"

/* Whether `event` is `name` with perf's modifiers, as "cycles:u" is to "cycles". */
gboolean event_modifies(const char *event, const char *name);
/* Whether `names` is NULL, or one of them needs `event`. */
gboolean event_is_chosen(const char *event, char **names);
