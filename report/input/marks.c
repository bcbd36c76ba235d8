#include "report/input/marks.h"

#include "lib/model/table.h"

void marks_clear(struct marks *marks)
{
    id_map_clear(&marks->functions);
    id_map_clear(&marks->frames);
    id_map_clear(&marks->absorbers);
    g_clear_pointer(&marks->nodes, g_free);
}

static gboolean matches(const GRegex *regex, const char *name)
{
    return regex && g_regex_match(regex, name, 0, NULL);
}

static uint32_t mark_function(struct marks *marks, function_id id)
{
    const struct selection *selection = marks->selection;
    uint32_t bits = id_map_get(&marks->functions, id);
    if (bits)
        return bits;
    bits = MARK_KNOWN | (names_function_is_listed(marks->names, selection, id) ? 0 : MARK_UNLISTED);
    if (selection_filters_callers(selection)) {
        const char *name = names_function(marks->names, id);
        bits |= (matches(selection->focus, name) ? MARK_FOCUSED : 0) |
                (matches(selection->ignore, name) ? MARK_IGNORED : 0) |
                (matches(selection->ignore_callees, name) ? MARK_ABSORBS : 0);
    }
    return id_map_set(&marks->functions, id, bits);
}

static void mark_new_frames(struct marks *marks)
{
    const struct catalog *from = marks->from;
    id_map_reserve(&marks->frames, from->n_frames);
    for (; marks->n_frames < from->n_frames; marks->n_frames++) {
        function_id id = from->frames[marks->n_frames].function;
        uint32_t bits =
            catalog_is_marker(from, marks->n_frames, MARKER_TRUNCATED) ? MARK_TRUNCATED : 0;
        if (marks->looks_at_names)
            bits |= mark_function(marks, marks->shown_function(marks->context, id));
        marks->frames.values[marks->n_frames] = bits;
    }
}

static void mark_new_nodes(struct marks *marks)
{
    const struct stack *stacks = marks->from->stacks;
    const uint32_t *frames = marks->frames.values;
    stack_id first = MAX(marks->n_nodes, 1), end = marks->n_nodes = marks->from->n_stacks;
    uint16_t *nodes = marks->nodes = g_renew(uint16_t, marks->nodes, 1UL << g_bit_storage(end));
    nodes[0] = 0;
    for (stack_id id = first; id < end; id++) {
        __builtin_prefetch(&nodes[stacks[MIN(id + 4 * PREFETCH_DISTANCE, end - 1)].caller]);
        uint16_t above = nodes[stacks[id].caller];
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): there is room for `end` and more
        nodes[id] = (above + ((above & MARK_DEPTH) != MARK_DEPTH)) | frames[stacks[id].frame];
    }
    if (!marks->selection->ignore_callees)
        return;
    id_map_reserve(&marks->absorbers, end);
    uint32_t *absorbers = marks->absorbers.values;
    for (stack_id id = first; id < end; id++)
        if (nodes[id] & MARK_ABSORBS)
            absorbers[id] = absorbers[stacks[id].caller] ?: id;
}

void marks_update(struct marks *marks)
{
    const struct selection *selection = marks->selection;
    marks->looks_at_names =
        selection_filters_callers(selection) || selection->dsos || selection->symbols;
    mark_new_frames(marks);
    mark_new_nodes(marks);
}
