#include "report/annotate/hot_lines.h"

#include "lib/base/numbers.h"

#define DEFAULT_LIMIT 0.5

static guint line_hash(const void *key)
{
    const struct place *place = key;

    return g_direct_hash(place->path) * 31 + place->line;
}

static gboolean line_equal(const void *left, const void *right)
{
    const struct place *a = left, *b = right;

    return a->path == b->path && a->line == b->line;
}

static int hottest_first(const void *left, const void *right)
{
    const struct hot_line *a = *(void *const *)left, *b = *(void *const *)right;

    return COMPARE(b->heat, a->heat) ?: COMPARE(b->highest_percent, a->highest_percent);
}

GPtrArray *hot_lines_new(const struct view *view)
{
    const struct annotation *annotation = view->annotation;
    g_autoptr(GHashTable) by_place = g_hash_table_new(line_hash, line_equal);
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < annotation->instructions->len; i++) {
        const struct place *place = annotation_at(annotation, i)->place;
        const struct weight *weights = annotation_weights(annotation, i);
        if (!place || view_highest_percent(view, weights) == 0)
            continue;
        struct hot_line *line = g_hash_table_lookup(by_place, place);
        if (!line) {
            line = g_malloc0(sizeof(*line) + annotation->columns->len * sizeof(struct weight));
            *line = (struct hot_line){.place = place, .instruction = i};
            g_hash_table_insert(by_place, (void *)place, line);
            g_ptr_array_add(lines, line);
        }
        if (view_heat(view, weights) >
            view_heat(view, annotation_weights(annotation, line->instruction)))
            line->instruction = i;
        annotation_add_weights(annotation, i, line->weights);
        line->heat = view_heat(view, line->weights);
        line->highest_percent = view_highest_percent(view, line->weights);
    }
    for (guint i = lines->len; i--;)
        if (((struct hot_line *)lines->pdata[i])->highest_percent <
            (view->options->percent_limit > 0 ? view->options->percent_limit : DEFAULT_LIMIT))
            g_ptr_array_remove_index_fast(lines, i);
    g_ptr_array_sort(lines, hottest_first);
    return lines;
}
