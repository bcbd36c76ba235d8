#include "report/hist/hist.h"

#include "report/output/progress.h"

#define ROW ((struct table_type){sizeof(struct hist_row), 2 * sizeof(uint32_t)})
#define PROGRESS_STEP 0x10000

static row_id add_row(struct hist *hist, uint32_t context, uint32_t code, struct point point)
{
    struct hist_row row = {context, code, point};
    return table_intern(&hist->rows, ROW, &row);
}

static struct row_sum *sum_of(struct hist *hist, guint event, row_id row)
{
    if (G_UNLIKELY(row >= hist->sums[event]->len))
        g_array_set_size(hist->sums[event], row * 2);
    return hist_sum(hist, event, row);
}

/* The sample's context if the event and the filters take it, and then it counts in the total. */
static uint32_t admit(struct hist *hist, guint event, guint index)
{
    const GArray *samples = hist->dataset->samples;
    const struct sample *sample = &g_array_index(samples, struct sample, index);
    if (index % PROGRESS_STEP == PROGRESS_STEP - 1)
        progress_update("grouping", index, samples->len);
    if (!shown_event_has(dataset_event(hist->dataset, event), sample->event))
        return GROUP_HIDDEN;
    uint32_t context = grouper_context(&hist->grouper, sample);
    if (context != GROUP_HIDDEN)
        weight_add(&hist->totals[event], (struct weight){sample->samples, sample->period});
    return context;
}

static void sum_leaves(struct hist *hist, guint event)
{
    const GArray *samples = hist->dataset->samples;
    for (guint i = 0; i < samples->len; i++) {
        uint32_t context = admit(hist, event, i);
        if (context == GROUP_HIDDEN)
            continue;
        const struct sample *sample = &g_array_index(samples, struct sample, i);
        struct point point = {sample, hist->dataset->catalog->stacks[sample->stack].frame};
        uint32_t code = grouper_code(&hist->grouper, point.frame);
        if (code != GROUP_HIDDEN)
            weight_add(&sum_of(hist, event, add_row(hist, context, code, point))->self,
                       (struct weight){sample->samples, sample->period});
    }
}

/* What is known of a code in the tree that is being summed. */
struct visit {
    uint32_t context;
    row_id row;
    node_id outermost_end; /* nodes before this lie under a frame with the same code */
};

struct tree_pass {
    struct hist *hist;
    guint event;
    struct id_map *kept; /* by node: the row that its graph starts from. NULL to keep no trees */
    GArray *visits;      /* struct visit, by code */
};

static struct visit *visit_code(struct tree_pass *pass, uint32_t context, uint32_t code,
                                struct point point)
{
    if (G_UNLIKELY(code >= pass->visits->len))
        g_array_set_size(pass->visits, code * 2);
    struct visit *visit = &g_array_index(pass->visits, struct visit, code);
    if (visit->context != context)
        *visit = (struct visit){context, add_row(pass->hist, context, code, point), 0};
    return visit;
}

static void sum_tree(struct tree_pass *pass, node_id root, uint32_t context,
                     const struct sample *sample)
{
    struct hist *hist = pass->hist;
    const struct node *nodes = hist->forest.nodes;
    uint32_t depth = 0;
    for (node_id node = root + 1; node < nodes[root].end; node++, depth++) {
        for (node_id above = node - 1; above != nodes[node].parent; above = nodes[above].parent)
            depth--;
        struct weight self = forest_self(&hist->forest, node);
        if (!hist->children && weight_is_zero(self))
            continue;
        struct point point = {sample, nodes[node].frame};
        uint32_t code = grouper_code(&hist->grouper, point.frame);
        if (code == GROUP_HIDDEN)
            continue;
        struct visit *visit = visit_code(pass, context, code, point);
        gboolean outermost = hist->children && node >= visit->outermost_end;
        if (!outermost && weight_is_zero(self))
            continue;

        struct row_sum *sum = sum_of(hist, pass->event, visit->row);
        weight_add(&sum->self, self);
        if (outermost) {
            weight_add(&sum->children, forest_total(&hist->forest, node));
            sum->depth = MIN(sum->depth ?: G_MAXUINT32, depth + 1);
            visit->outermost_end = nodes[node].end;
        }
        if (pass->kept)
            id_map_set(pass->kept, node, visit->row);
    }
}

/* Puts each number below `count` in its bucket, unless that is 0. */
static struct buckets fill_buckets(const uint32_t *bucket_of, size_t count, uint32_t n_buckets)
{
    uint32_t *places = g_new0(uint32_t, n_buckets + 1);
    for (size_t i = 0; i < count; i++)
        places[bucket_of[i] + 1] += bucket_of[i] != 0;
    for (uint32_t bucket = 0; bucket < n_buckets; bucket++)
        places[bucket + 1] += places[bucket];
    uint32_t *items = g_new(uint32_t, places[n_buckets] + 1);
    for (size_t i = 0; i < count; i++) {
        if (bucket_of[i])
            items[places[bucket_of[i]]++] = i;
    }
    return (struct buckets){items, places};
}

static void buckets_clear(struct buckets *buckets)
{
    g_free(buckets->items);
    g_free(buckets->ends);
}

static struct buckets samples_by_context(struct hist *hist, guint event)
{
    guint count = hist->dataset->samples->len;
    g_autofree uint32_t *contexts = g_new(uint32_t, count);
    for (guint i = 0; i < count; i++) {
        uint32_t context = admit(hist, event, i);
        contexts[i] = context == GROUP_HIDDEN ? 0 : context;
    }
    return fill_buckets(contexts, count, hist->grouper.contexts.count);
}

static void sum_trees(struct hist *hist, guint event, gboolean keep)
{
    struct buckets picked = samples_by_context(hist, event);
    struct id_map kept = {};
    g_autoptr(GArray) visits = g_array_new(FALSE, TRUE, sizeof(struct visit));
    struct tree_pass pass = {hist, event, keep ? &kept : NULL, visits};
    const struct sample *samples = (const struct sample *)hist->dataset->samples->data;
    uint32_t n_contexts = hist->grouper.contexts.count;
    for (uint32_t context = 1; context < n_contexts; context++) {
        uint32_t first = picked.ends[context - 1], count = picked.ends[context] - first;
        if (!count)
            continue;
        progress_update("summing call trees", first, picked.ends[n_contexts]);
        node_id root = forest_add_tree(&hist->forest, samples, picked.items + first, count);
        sum_tree(&pass, root, context, &samples[picked.items[first]]);
        if (!keep)
            forest_reset(&hist->forest);
    }
    buckets_clear(&picked);
    if (keep)
        hist->row_nodes = fill_buckets(kept.values, kept.size, hist->rows.count);
    id_map_clear(&kept);
}

struct hist *hist_new(struct dataset *dataset, const struct hist_options *options)
{
    guint n_events = dataset->events->len;
    struct hist *hist = g_new0(struct hist, 1);
    hist->dataset = dataset;
    hist->children = options->children;
    hist->sums = g_new(GArray *, n_events);
    hist->totals = g_new0(struct weight, n_events);
    table_init(&hist->rows, ROW);
    grouper_init(&hist->grouper, dataset, options->keys, options->n_keys, options->filters);
    if (options->children || options->call_trees)
        forest_init(&hist->forest, dataset->catalog);

    /* The first event comes last, since its trees may stay. */
    for (guint event = n_events; event--;) {
        hist->sums[event] = g_array_new(FALSE, TRUE, sizeof(struct row_sum));
        gboolean keep = options->call_trees && event == 0;
        if (options->children || keep)
            sum_trees(hist, event, keep);
        else
            sum_leaves(hist, event);
    }
    for (guint event = 0; event < n_events; event++)
        g_array_set_size(hist->sums[event], hist->rows.count);
    if (!options->call_trees)
        forest_clear(&hist->forest);
    return hist;
}

void hist_free(struct hist *hist)
{
    for (guint event = 0; event < hist->dataset->events->len; event++)
        g_array_unref(hist->sums[event]);
    g_free(hist->sums);
    g_free(hist->totals);
    table_clear(&hist->rows);
    grouper_clear(&hist->grouper);
    forest_clear(&hist->forest);
    buckets_clear(&hist->row_nodes);
    g_free(hist);
}

row_id hist_find(struct hist *hist, struct point point)
{
    return add_row(hist, grouper_context(&hist->grouper, point.sample),
                   grouper_code(&hist->grouper, point.frame), point);
}
