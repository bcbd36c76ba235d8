#include "report/hist/report.h"

#include "lib/base/numbers.h"
#include "lib/base/units.h"

#include <inttypes.h>

struct builder {
    struct report *report;
    const struct report_options *options;
    struct weight *bases; /* for each event: what its percentages are of */
    guint n_events;
};

struct dataset_options report_dataset_options(const struct report_options *options)
{
    struct dataset_options dataset = options->dataset;
    dataset.profile.needs |= sort_keys_needs(options->keys) | key_filters_needs(options->filters);
    if (options->children)
        dataset.profile.needs |= NEED_CALLERS;
    if (options->graph.mode != GRAPH_NONE)
        dataset.profile.needs |= NEED_CALLERS | options->graph.key->needs;
    return dataset;
}

static const struct sort_key *key_at(const struct builder *builder, guint index)
{
    return &g_array_index(builder->options->keys, struct sort_key, index);
}

static struct hist *hist_at(const struct builder *builder, guint level)
{
    return builder->report->hists->pdata[level];
}

static guint keys_at(const struct builder *builder, guint level)
{
    return builder->options->hierarchy ? level + 1 : builder->options->keys->len;
}

static void add_hists(struct builder *builder)
{
    const struct report_options *options = builder->options;
    guint levels = options->hierarchy ? options->keys->len : 1;
    for (guint level = 0; level < levels; level++) {
        struct hist_options hist = {
            .keys = key_at(builder, 0),
            .n_keys = keys_at(builder, level),
            .filters = options->filters,
            .children = options->children,
            .call_trees = options->graph.mode != GRAPH_NONE && level + 1 == levels,
        };
        g_ptr_array_add(builder->report->hists, hist_new(builder->report->dataset, &hist));
    }
}

static struct weight base_of(const struct builder *builder, guint event)
{
    const struct event_total *total = &dataset_event(builder->report->dataset, event)->total;
    if (builder->options->zoomed)
        return hist_at(builder, 0)->totals[event];
    if (builder->options->relative)
        return (struct weight){total->samples, total->period};
    return (struct weight){total->range_samples, total->range_period};
}

static void describe_base(const struct builder *builder, guint index)
{
    const struct shown_event *event = dataset_event(builder->report->dataset, index);
    struct weight base = builder->bases[index];
    if (weight_is_zero(hist_at(builder, 0)->totals[index])) {
        sheet_add_header(builder->report->sheet, "No samples of %s match", event->name);
        if (!index && !event->total.range_samples && *builder->report->dataset->profile->filters)
            sheet_add_header(builder->report->sheet,
                             "To see the names that filters can take, leave them out and sort: -s "
                             "unit,container,tgid");
        return;
    }
    g_autofree char *amount = event->unit == UNIT_NANOSECONDS
                                  ? duration_format(base.period)
                                  : g_strdup_printf("%" PRIu64, base.period);
    const char *whose = builder->options->zoomed ? "zoomed into" : "selected";
    if (!builder->options->zoomed && base.period != event->total.period)
        whose = "before --comms, --dsos, --symbols, --focus and --ignore";
    sheet_add_header(builder->report->sheet,
                     "Percentages are of %s of %s, in the %" PRIu64 " samples %s", amount,
                     event->name, base.samples, whose);
}

static json_t *event_json(const struct builder *builder, guint index)
{
    const struct shown_event *event = dataset_event(builder->report->dataset, index);
    return json_pack("{ss ss sI sI sI sI}", "event", event->name, "unit",
                     event->unit == UNIT_NANOSECONDS ? "nanoseconds" : "count", "total_samples",
                     (json_int_t)event->total.samples, "total_period",
                     (json_int_t)event->total.period, "truncated_samples",
                     (json_int_t)event->total.truncated_samples, "percent_base",
                     (json_int_t)builder->bases[index].period);
}

static void add_summary(const struct builder *builder)
{
    struct sheet *sheet = builder->report->sheet;
    const struct dataset *dataset = builder->report->dataset;
    g_auto(GStrv) lines =
        profile_header(dataset->profile, dataset_event(dataset, 0), builder->n_events);
    for (char **line = lines; *line; line++)
        sheet_add_header(sheet, "%s", *line);

    json_t *events = json_array();
    for (guint event = 0; event < builder->n_events; event++) {
        describe_base(builder, event);
        json_array_append_new(events, event_json(builder, event));
    }
    json_object_update(sheet->summary, json_array_get(events, 0));
    json_object_set_new(sheet->summary, "events", events);
}

/* The first event's columns have the plain names; the others' are "EVENT.NAME". */
static void add_figure(const struct builder *builder, guint event, enum column_kind kind,
                       const char *name, const char *title)
{
    const char *event_name = dataset_event(builder->report->dataset, event)->name;
    g_autofree char *long_name = g_strjoin(".", event_name, name, NULL);
    g_autofree char *long_title = g_strjoin(" ", event_name, title, NULL);
    if (title && builder->n_events > 1)
        title = g_str_equal(title, "Overhead") ? event_name : long_title;
    sheet_add_column(builder->report->sheet, kind, event ? long_name : name, title);
}

static void add_columns(const struct builder *builder)
{
    const struct report_options *options = builder->options;
    for (guint event = 0; event < builder->n_events; event++) {
        if (options->children)
            add_figure(builder, event, COLUMN_PERCENT, "children_percent", "Children");
        add_figure(builder, event, COLUMN_PERCENT, "self_percent",
                   options->children ? "Self" : "Overhead");
        add_figure(builder, event, COLUMN_COUNT, "samples",
                   options->show_samples ? "Samples" : NULL);
        add_figure(builder, event, COLUMN_COUNT, "period", options->show_period ? "Period" : NULL);
    }
    for (guint i = 0; i < options->keys->len; i++)
        sheet_add_column(builder->report->sheet, COLUMN_KEY, key_at(builder, i)->name,
                         key_at(builder, i)->title);
}

static void add_row(const struct builder *builder, guint level, row_id row)
{
    struct hist *hist = hist_at(builder, level);
    struct cell *cell = sheet_add_row(builder->report->sheet, level, row);
    for (guint event = 0; event < builder->n_events; event++) {
        const struct row_sum *sum = hist_sum(hist, event, row);
        if (hist->children)
            cell++->real = percent_of(sum->children.period, builder->bases[event].period);
        cell++->real = percent_of(sum->self.period, builder->bases[event].period);
        cell++->count = sum->self.samples;
        cell++->count = sum->self.period;
    }
    struct point point = hist_row(hist, row)->point;
    for (guint i = 0; i < keys_at(builder, level); i++, cell++) {
        cell->text = sort_key_text(key_at(builder, i), hist->dataset, point);
        cell->tag = sort_key_tag(key_at(builder, i), hist->dataset, point);
    }
}

static gboolean passes_limit(const struct builder *builder, guint level, row_id row)
{
    for (guint event = 0; event < builder->n_events; event++) {
        uint64_t period = hist_weight(hist_at(builder, level), event, row).period;
        if (percent_of(period, builder->bases[event].period) >= builder->options->percent_limit)
            return TRUE;
    }
    return FALSE;
}

/* A row of the sheet with what it is ordered by. */
struct entry {
    struct sheet_row row;
    row_id parent;
    uint64_t time;
    uint64_t period;
};

static int compare_entries(gconstpointer left, gconstpointer right, gpointer data)
{
    const struct entry *a = left, *b = right;
    const struct builder *builder = data;
    int order = COMPARE(a->parent, b->parent) ?: COMPARE(a->time, b->time);
    order = order ?: COMPARE(b->period, a->period);
    const struct hist *hist = hist_at(builder, a->row.depth);
    for (guint event = 1; !order && event < builder->n_events; event++)
        order = COMPARE(hist_weight(hist, event, b->row.id).period,
                        hist_weight(hist, event, a->row.id).period);
    order =
        order ?: COMPARE(hist_sum(hist, 0, a->row.id)->depth, hist_sum(hist, 0, b->row.id)->depth);
    return order ?: sheet_compare_keys(builder->report->sheet, a->row.cells, b->row.cells);
}

/* Adds a level's rows to the sheet, and returns them ordered by parent and then by rank. */
static GArray *rank_level(const struct builder *builder, guint level)
{
    struct hist *hist = hist_at(builder, level);
    const struct sheet *sheet = builder->report->sheet;
    const struct sort_key *first = key_at(builder, level);
    gboolean by_time = g_str_equal(first->name, "time");
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
    for (row_id row = 1; row < hist->rows.count; row++) {
        if (!passes_limit(builder, level, row))
            continue;
        struct point point = hist_row(hist, row)->point;
        row_id parent = level ? hist_find(hist_at(builder, level - 1), point) : 0;
        add_row(builder, level, row);
        struct entry entry = {
            .row = *sheet_row(sheet, sheet->rows->len - 1),
            .parent = parent,
            .time = by_time ? sort_key_identity(first, hist->dataset, point) : 0,
            .period = hist_weight(hist, 0, row).period,
        };
        g_array_append_val(entries, entry);
    }
    g_array_sort_with_data(entries, compare_entries, (gpointer)builder);
    return entries;
}

/* Writes the rows under `parent` to `*next`, each followed by its own. */
static void place_rows(const GPtrArray *levels, guint level, row_id parent, struct sheet_row **next)
{
    const GArray *entries = levels->pdata[level];
    const struct entry *all = (const struct entry *)entries->data;
    guint first = FIRST_WHERE(at, 0, entries->len, all[at].parent >= parent);
    for (guint i = first; i < entries->len && all[i].parent == parent; i++) {
        struct sheet_row row = all[i].row;
        *(*next)++ = row;
        if (level + 1 < levels->len)
            place_rows(levels, level + 1, row.id, next);
    }
}

/* A row weighs no more than the one above it, so none that passes the limit lacks its parent. */
static void add_rows(const struct builder *builder)
{
    g_autoptr(GPtrArray) levels = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint level = 0; level < builder->report->hists->len; level++)
        g_ptr_array_add(levels, rank_level(builder, level));
    struct sheet_row *next = (struct sheet_row *)builder->report->sheet->rows->data;
    place_rows(levels, 0, 0, &next);
}

struct report *report_new(struct dataset *dataset, const struct report_options *options)
{
    struct report *report = g_new0(struct report, 1);
    report->dataset = dataset;
    report->hists = g_ptr_array_new_with_free_func((GDestroyNotify)hist_free);
    report->sheet = sheet_new();
    report->sheet->hierarchy = options->hierarchy;

    g_autofree struct weight *bases = g_new0(struct weight, dataset->events->len);
    struct builder builder = {report, options, bases, dataset->events->len};
    add_hists(&builder);
    for (guint event = 0; event < builder.n_events; event++)
        bases[event] = base_of(&builder, event);
    add_summary(&builder);
    add_columns(&builder);
    add_rows(&builder);

    report->graph = (struct call_graph){NULL, options->graph, bases[0].period};
    if (!options->graph.order_given)
        report->graph.options.order = options->children ? ORDER_CALLER : ORDER_CALLEE;
    if (options->graph.mode != GRAPH_NONE)
        report->graph.graph =
            graph_new(hist_at(&builder, report->hists->len - 1), options->graph.key);
    return report;
}

void report_free(struct report *report)
{
    g_clear_pointer(&report->graph.graph, graph_free);
    sheet_free(report->sheet);
    g_ptr_array_unref(report->hists);
    g_free(report);
}
