#include "report/input/loader.h"

#include "lib/base/numbers.h"
#include "lib/model/table.h"

/* Windows this close together leave no gap: one is cut a little before the next begins. */
#define MAX_SEAM_NS 100000000
#define BATCH 2048

struct known_wait {
    int64_t start_ns;
    uint32_t tid;
    origin_id origin;
    uint32_t index; /* in the profile's waits, plus one */
};

static const struct table_type sample_type = {sizeof(struct sample),
                                              offsetof(struct sample, samples)};
static const struct table_type span_type = {sizeof(struct span), sizeof(struct span)};
static const struct table_type wait_type = {sizeof(struct known_wait),
                                            offsetof(struct known_wait, index)};

struct loader {
    struct sink sink; /* first, so that a sink is its loader */
    struct profile *profile;
    struct rewriter *rewriter;
    struct totals totals;
    gboolean has_accesses;
    struct table slices, waits;
    struct table samples; /* of one slice; those of earlier ones are in the profile */
    uint32_t slice;
};

static void begin(struct sink *sink, const struct catalog *catalog)
{
    rewriter_begin(((struct loader *)sink)->rewriter, catalog);
}

static void end(struct sink *sink)
{
    rewriter_end(((struct loader *)sink)->rewriter);
}

static void note(struct sink *sink, const char *text)
{
    GPtrArray *notes = ((struct loader *)sink)->profile->notes;
    if (!g_ptr_array_find_with_equal_func(notes, text, g_str_equal, NULL))
        g_ptr_array_add(notes, g_strdup(text));
}

static void add_range_total(struct sink *sink, event_id event, uint64_t samples, uint64_t period)
{
    struct loader *loader = (struct loader *)sink;
    event = rewriter_event(loader->rewriter, event);
    GArray *totals = g_array_set_size(loader->totals.events, loader->profile->catalog->n_events);
    g_array_index(totals, struct event_total, event).range_samples += samples;
    g_array_index(totals, struct event_total, event).range_period += period;
}

/* A window is never split, so one that is longer than the quantum is a slice of its own. */
static uint32_t slice_of(struct loader *loader, struct span span)
{
    int64_t quantum_ns = (int64_t)MIN(loader->sink.time_quantum_ns, INT64_MAX / 2);
    int64_t length_ns = span.end_ns - span.start_ns;
    if (!(loader->sink.needs & NEED_TIME))
        return 0;
    if (quantum_ns && quantum_ns >= length_ns - length_ns / 4) {
        span.start_ns = (span.start_ns + length_ns / 2) / quantum_ns * quantum_ns;
        span.end_ns = span.start_ns + quantum_ns;
    }
    span.end_ns = MAX(span.end_ns, span.start_ns + 1); /* and so never the table's entry 0 */
    return table_intern(&loader->slices, span_type, &span);
}

static void hand_over_samples(struct loader *loader)
{
    g_array_append_vals(loader->profile->samples, (struct sample *)loader->samples.entries + 1,
                        loader->samples.count - 1);
    table_clear(&loader->samples);
}

static void add_counts(struct loader *loader, const GArray *counts, uint32_t slice)
{
    struct sample keys[BATCH];
    uint32_t ids[BATCH];
    if (slice != loader->slice) {
        hand_over_samples(loader);
        table_init(&loader->samples, sample_type);
        loader->slice = slice;
    }
    for (guint first = 0; first < counts->len; first += BATCH) {
        const struct count *rows = &g_array_index(counts, struct count, first);
        guint count = MIN(BATCH, counts->len - first);
        for (guint i = 0; i < count; i++)
            keys[i] = (struct sample){
                rows[i].event, rows[i].task, rows[i].stack, rows[i].state, slice, 0, 0};
        table_intern_many(&loader->samples, sample_type, keys, count, ids);
        struct sample *samples = loader->samples.entries;
        for (guint i = 0; i < count; i++) {
            samples[ids[i]].samples += rows[i].samples;
            samples[ids[i]].period += rows[i].period;
        }
    }
}

static void add_wait(struct loader *loader, const struct wait *wait)
{
    GArray *waits = loader->profile->waits;
    const struct task *task = &loader->profile->catalog->tasks[wait->task];
    struct known_wait key = {wait->start_ns, task->tid, task->origin, 0};
    uint32_t id = table_intern(&loader->waits, wait_type, &key);
    struct known_wait *known = (struct known_wait *)loader->waits.entries + id;
    if (!known->index) {
        known->index = g_array_append_vals(waits, wait, 1)->len;
        return;
    }
    struct wait *kept = &g_array_index(waits, struct wait, known->index - 1);
    gboolean open = wait->flags & WAIT_OPEN, kept_open = kept->flags & WAIT_OPEN;
    if (open != kept_open ? kept_open : wait->duration_ns > kept->duration_ns)
        *kept = *wait;
}

static void cover(GArray *covered, struct span span)
{
    struct span *last =
        covered->len ? &g_array_index(covered, struct span, covered->len - 1) : NULL;
    if (last && span.start_ns >= last->start_ns && span.start_ns <= last->end_ns + MAX_SEAM_NS)
        last->end_ns = MAX(last->end_ns, span.end_ns);
    else
        g_array_append_val(covered, span);
}

static void add_covered(struct sink *sink, int64_t start_ns, int64_t end_ns)
{
    cover(((struct loader *)sink)->profile->covered, (struct span){start_ns, end_ns});
}

static gboolean add_window(struct sink *sink, const struct window *all,
                           [[maybe_unused]] GError **error)
{
    struct loader *loader = (struct loader *)sink;
    struct profile *profile = loader->profile;
    const struct window *window = rewriter_window(loader->rewriter, all, &loader->totals);
    if (!window)
        return TRUE;
    struct span span = {window->start_ns, window->end_ns};
    uint32_t slice = slice_of(loader, span);
    sink->windows++;
    if (!sink->tasks_selected)
        cover(profile->covered, span);
    add_counts(loader, window->counts, slice);
    for (guint i = 0; i < window->waits->len; i++)
        add_wait(loader, &g_array_index(window->waits, struct wait, i));
    loader->has_accesses |= all->accesses->len > 0;
    g_array_append_vals(profile->accesses, window->accesses->data, window->accesses->len);
    for (guint i = 0; slice && i < window->accesses->len; i++)
        g_array_append_val(profile->access_slices, slice);
    for (guint i = 0; i < window->tallies->len; i++) {
        const struct tally *tally = &g_array_index(window->tallies, struct tally, i);
        tallies_add(profile->tallies, tally->name, tally->value);
    }
    return TRUE;
}

static int compare_spans(const void *a, const void *b)
{
    const struct span *x = a, *y = b;
    return COMPARE(x->start_ns, y->start_ns) ?: COMPARE(x->end_ns, y->end_ns);
}

static void merge_covered(struct profile *profile)
{
    g_autoptr(GArray) spans = g_array_copy(profile->covered);
    g_array_sort(spans, compare_spans);
    g_array_set_size(profile->covered, 0);
    for (guint i = 0; i < spans->len; i++)
        cover(profile->covered, g_array_index(spans, struct span, i));
}

static void sort_slices(struct loader *loader)
{
    struct profile *profile = loader->profile;
    GArray *slices = profile->slices;
    g_array_append_vals(slices, (struct span *)loader->slices.entries + 1,
                        loader->slices.count - 1);
    g_array_sort(slices, compare_spans);
    g_autofree uint32_t *ranks = g_new0(uint32_t, loader->slices.count);
    for (guint i = 0; i < slices->len; i++)
        ranks[table_intern(&loader->slices, span_type, &g_array_index(slices, struct span, i))] = i;
    struct sample *samples = (struct sample *)profile->samples->data;
    for (guint i = 0; slices->len && i < profile->samples->len; i++)
        samples[i].slice = ranks[samples[i].slice];
    uint32_t *access_slices = (uint32_t *)profile->access_slices->data;
    for (guint i = 0; i < profile->access_slices->len; i++)
        access_slices[i] = ranks[access_slices[i]];
}

static void add_memory_event(struct loader *loader)
{
    struct catalog *catalog = loader->profile->catalog;
    event_id id =
        catalog_add_event(catalog, &(struct event){.name = catalog_add_string(catalog, EVENT_MEM)});
    g_array_set_size(loader->totals.events, catalog->n_events);
    g_array_index(loader->totals.events, struct event_total, id) = loader->totals.accesses;
}

static void finish(struct loader *loader)
{
    struct profile *profile = loader->profile;
    hand_over_samples(loader);
    g_array_set_size(profile->totals, profile->catalog->n_events);
    if (loader->has_accesses)
        add_memory_event(loader);
    sort_slices(loader);
    merge_covered(profile);
}

struct profile *loader_run(const struct selection *selection, const struct profile_options *options,
                           gboolean outline_only, GError **error)
{
    g_autoptr(profile) profile = profile_new(selection);
    struct loader loader = {
        .sink = {.selection = selection,
                 .needs = options->needs,
                 .time_quantum_ns = options->time_quantum_ns,
                 .outline_only = outline_only,
                 .binary_dirs = profile->binary_dirs,
                 .begin = begin,
                 .window = add_window,
                 .end = end,
                 .note = note,
                 .range_total = add_range_total,
                 .cover = add_covered},
        .profile = profile,
        .totals.events = profile->totals,
    };
    loader.rewriter = rewriter_new(&loader.sink, profile->catalog, profile->names);
    table_init(&loader.samples, sample_type);
    table_init(&loader.slices, span_type);
    table_init(&loader.waits, wait_type);
    gboolean read = source_read_all(&loader.sink, error);
    rewriter_free(loader.rewriter);
    finish(&loader);
    table_clear(&loader.slices);
    table_clear(&loader.waits);
    return read ? g_steal_pointer(&profile) : NULL;
}
