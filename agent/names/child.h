/* Starts this program again to do one step on untrusted files, and learns how it ended. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define CHILD_COMMAND "index-child"
#define CHILD_FIRST_FD 3
#define CHILD_MAX_FDS 10

/* With the files that each is given, inputs first. Those in brackets may be missing. */
enum child_step {
    STEP_COPY,    /* file, the cache's secret; the copy, struct file_ids */
    STEP_TABLE,   /* file; the unwind table, struct debug_link */
    STEP_NAMES,   /* file, [debug files...]; the symbol index */
    STEP_RECIPES, /* file, request, [symbol index]; the reply */
    CHILD_STEPS,
};

/* A child's exit status is one of these or an errno. */
enum child_status {
    CHILD_NOT_ELF = 200,
    CHILD_NOT_CONFINED,
};

struct child_request {
    enum child_step step;
    int fds[CHILD_MAX_FDS]; /* borrowed */
    unsigned n_inputs, n_outputs;
    uint64_t size; /* of the first input: the limits of time and memory follow from it */
    /* Called once, from the main loop. Without an error, the outputs can no longer change. */
    void (*on_end)(void *context, const GError *error);
    void *context;
};

unsigned child_time_limit_s(uint64_t size);

/* The child frees itself when it has ended. */
struct child *child_start(const struct child_request *request, GError **error);

/* Kills it. on_end is not called. */
void child_cancel(struct child *child);
