/*
 * What the filters on names make of a source's frames and stacks, and which stacks are unfinished.
 * Callers come before their callees, so one pass in order replaces a walk up from each sample.
 */
#pragma once

#include "lib/model/id_map.h"
#include "report/input/names.h"

/* Deeper stacks keep only their leaf, under MARKER_TRUNCATED. */
#define MAX_STACK_DEPTH 4094

/* What is known of a function, and of a stack node through it and its callers. */
enum mark {
    MARK_DEPTH = 0xfff, /* nodes only */
    MARK_TRUNCATED = 1 << 12,
    MARK_FOCUSED = 1 << 13,
    MARK_IGNORED = 1 << 14,
    MARK_ABSORBS = 1 << 15,
    MARK_UNLISTED = 1 << 16, /* functions only: --dsos or --symbols leave it out */
    MARK_KNOWN = 1 << 17,
};
static_assert(MAX_STACK_DEPTH + 1 == MARK_DEPTH);

/* Its owner sets the first five, which are borrowed, and zeroes the rest. */
struct marks {
    const struct selection *selection;
    const struct catalog *from;
    struct names *names;
    /* The id that `names` has for a function of `from`. */
    function_id (*shown_function)(void *context, function_id function);
    void *context;

    gboolean looks_at_names;
    struct id_map functions; /* by the id that `names` has */
    struct id_map frames;
    struct id_map absorbers; /* by node: the outermost caller that --ignore-callees matches */
    uint16_t *nodes;
    uint32_t n_frames, n_nodes;
};

void marks_clear(struct marks *marks);

/* Marks what `from` has gained. All below is for frames and stacks that were marked. */
void marks_update(struct marks *marks);

static inline gboolean marks_pass(const struct marks *marks, uint32_t bits)
{
    return !(bits & (MARK_IGNORED | MARK_UNLISTED)) &&
           (bits & MARK_FOCUSED || !marks->selection->focus);
}

static inline gboolean marks_pass_frame(const struct marks *marks, frame_id frame)
{
    return marks_pass(marks, marks->frames.values[frame]);
}

/* Changes `id` to the node that is shown. */
static inline gboolean marks_pass_stack(const struct marks *marks, stack_id *id)
{
    if (!marks->looks_at_names)
        return TRUE;
    uint32_t bits = marks->nodes[*id];
    if (bits & MARK_ABSORBS)
        *id = marks->absorbers.values[*id];
    frame_id leaf = marks->from->stacks[*id].frame;
    return marks_pass(marks, bits | (marks->frames.values[leaf] & MARK_UNLISTED));
}

static inline gboolean marks_too_deep(const struct marks *marks, stack_id id)
{
    return (marks->nodes[id] & MARK_DEPTH) > MAX_STACK_DEPTH;
}

static inline gboolean marks_truncated(const struct marks *marks, stack_id id)
{
    return marks_too_deep(marks, id) | !!(marks->nodes[id] & MARK_TRUNCATED);
}
