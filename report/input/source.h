/* A source turns one input (segments, an archive, a perf.data, a database) into windows. */
#pragma once

#include "lib/model/table.h"
#include "lib/model/window.h"
#include "report/input/selection.h"

/* What a view will look at. What it does not need may be summed away or left out. */
enum needs {
    NEED_CALLERS = 1 << 0, /* whole stacks, not only their leaves */
    NEED_OFFSETS = 1 << 1, /* each frame's own offset, not only its function */
    NEED_THREADS = 1 << 2, /* tid, tgid and the leader's comm */
    NEED_COMMS = 1 << 3,
    NEED_CGROUPS = 1 << 4,
    NEED_ORIGINS = 1 << 5, /* host and labels */
    NEED_TIME = 1 << 6,
    NEED_WAITS = 1 << 7,
    NEED_ACCESSES = 1 << 8,
    NEED_LABELS = 1 << 9, /* an origin's labels, without its host */
    NEED_ALL = (1 << 10) - 1,
};

struct sink {
    /* A source may use these to skip work. It must leave out windows outside the time range. */
    const struct selection *selection;
    unsigned needs;
    uint64_t time_quantum_ns; /* with NEED_TIME: the resolution wanted, or 0 for the source's own */
    gboolean outline_only;    /* only the windows' times and the catalogs' events are looked at */

    uint64_t windows; /* window() counts them, for source_read_all() */

    /* A source sets this, from before begin() until after end(), if it has selected the tasks. */
    gboolean tasks_selected;
    /* Sources add the folders that hold their binaries (char *, each once), unless it is NULL. */
    GPtrArray *binary_dirs;
    /* During window(): its segment's id, or NULL for other sources, and its number there. */
    const char *segment_id;
    uint32_t sequence;
    /* Kept by the source of segments, so that a window that is given twice counts once. */
    struct table windows_read;

    /* The windows that follow refer to `catalog`, which may grow but lives until end(). */
    void (*begin)(struct sink *sink, const struct catalog *catalog);
    gboolean (*window)(struct sink *sink, const struct window *window, GError **error);
    void (*end)(struct sink *sink);
    /* Something the user should know of the input, such as a damaged chunk. */
    void (*note)(struct sink *sink, const char *text);
    /* May be NULL. With `tasks_selected`: samples in scope that the source left out by comm. */
    void (*range_total)(struct sink *sink, event_id event, uint64_t samples, uint64_t period);
    /* May be NULL. With `tasks_selected`, windows may be sums, and this gives the time covered. */
    void (*cover)(struct sink *sink, int64_t start_ns, int64_t end_ns);
};

/*
 * Reads each of the selection's inputs. What is given twice counts once. A time range that holds no
 * window's midpoint gets the windows that it touches.
 */
gboolean source_read_all(struct sink *sink, GError **error);
/* FALSE if an input is a pipe. */
gboolean source_can_read_again(const struct selection *selection);

/* For sources: adds `path` to the sink's `binary_dirs`. */
void sink_add_binary_dir(struct sink *sink, const char *path);
