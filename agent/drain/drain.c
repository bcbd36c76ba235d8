#include "agent/drain/drain.h"

#include "agent/clock.h"
#include "agent/kernel/entries.h"
#include "agent/kernel/events.h"
#include "agent/kernel/queries.h"

#include <malloc.h>

#define CLOCK_STEP_NS (10 * (int64_t)NS_PER_MS)
/* A segment's catalog is most of the agent's heap, so its size ends a segment too. */
#define CATALOG_BYTES_PER_CPU (4UL << 20)
#define MAX_CATALOG_BYTES (128UL << 20)
/* A window waits no longer than this for its names: a crash would lose it. */
#define AGENT_PATIENCE_NS (19 * NS_PER_S)
#define RECORD_PATIENCE_NS (120 * NS_PER_S)

struct drain {
    struct drain_options with;
    struct batch *open[2]; /* by side; both only while an epoch is being closed */
    GQueue closed;
    uint64_t segment_start_ns;
    gboolean lacks_names; /* a window was named too early, and a new segment would name it anew */
    uint64_t counters[COUNTERS]; /* as of the last closed window */
};

static struct batch *start_segment(struct drain *drain, uint64_t start_ns, int64_t wall_offset_ns)
{
    struct ledger *ledger = ledger_new(&drain->with.sources, drain->with.options);
    struct batch *batch = batch_new(ledger, start_ns, wall_offset_ns);

    ledger_unref(ledger);
    drain->segment_start_ns = start_ns;
    return batch;
}

struct drain *drain_new(const struct drain_options *options, uint64_t start_ns)
{
    struct drain *drain = g_new0(struct drain, 1);

    drain->with = *options;
    drain->open[EPOCH_SIDE(options->probes->control->epoch)] =
        start_segment(drain, start_ns, clock_wall_offset_ns());
    return drain;
}

void drain_free(struct drain *drain)
{
    g_queue_clear_full(&drain->closed, (GDestroyNotify)batch_free);
    g_clear_pointer(&drain->open[0], batch_free);
    g_clear_pointer(&drain->open[1], batch_free);
    g_free(drain);
}

void drain_add(struct drain *drain, const struct record *record, size_t size)
{
    struct batch *batch = drain->open[EPOCH_SIDE(record->epoch)];

    if (!batch)
        batch = drain->open[!EPOCH_SIDE(record->epoch)];
    if (record->kind == RECORD_WAIT) {
        g_array_append_vals(batch->waits, record, 1);
    } else if (record->kind == RECORD_CREDIT) {
        const struct credit_record *credit = (const struct credit_record *)record;
        struct raw_count count = {credit->key, credit->value};
        g_array_append_val(batch->counts, count);
    } else {
        ledger_define(batch->ledger, record, size);
    }
}

static gboolean segment_is_full(const struct drain *drain, const struct batch *batch)
{
    const struct options *options = drain->with.options;
    size_t most = MIN(CATALOG_BYTES_PER_CPU * sysconf(_SC_NPROCESSORS_ONLN), MAX_CATALOG_BYTES);

    return batch->end_ns - drain->segment_start_ns + options->interval_ns / 2 >=
               options->rotate_ns ||
           catalog_bytes(batch->ledger->catalog) > (options->record ? MAX_CATALOG_BYTES : most);
}

/* A step of the wall clock starts a segment, so that times only ever rise within one. */
static struct batch *start_next(struct drain *drain, struct batch *last, gboolean rotate)
{
    int64_t wall_offset_ns = clock_wall_offset_ns();
    gboolean stepped = ABS(wall_offset_ns - last->wall_offset_ns) > CLOCK_STEP_NS;

    last->ends_segment = rotate || stepped || drain->lacks_names || segment_is_full(drain, last);
    drain->lacks_names = FALSE;
    if (!last->ends_segment)
        return batch_new(last->ledger, last->end_ns, last->wall_offset_ns);
    return start_segment(drain, last->end_ns, stepped ? wall_offset_ns : last->wall_offset_ns);
}

gboolean drain_close_window(struct drain *drain, gboolean rotate, GError **error)
{
    struct probes *probes = drain->with.probes;
    uint32_t epoch = probes->control->epoch;
    uint32_t side = EPOCH_SIDE(epoch);
    struct batch *batch = drain->open[side];
    gboolean has_threads = probes->control->live_threads || probes->settings.scope != SCOPE_PIDS;
    gboolean ok = TRUE;

    batch->end_ns = clock_now_ns();
    if (probes->settings.off_cpu && has_threads)
        ok = query_tasks(probes, PASS_DRAIN, batch->start_ns, batch->end_ns, error);

    drain->open[!side] = start_next(drain, batch, rotate);
    probes->control->epoch = (EPOCH_SEGMENT(epoch) + batch->ends_segment) << 1 | !side;
    probes_catch_up(probes);
    batch->ledger_mark = ledger_mark(batch->ledger);
    /* A stack or task of the new epoch may be in already, and its file or cgroup in the other ring.
     */
    probes_catch_up(probes);

    entries_read(side ? probes->programs->maps.counts_odd : probes->programs->maps.counts_even,
                 TRUE, batch->counts);
    probes->control->counts_used[side] = 0;
    mem_close_epoch(drain->with.mem, side, batch);
    for (int counter = 0; counter < COUNTERS; counter++) {
        batch->counters[counter] = probes_counter(probes, counter) - drain->counters[counter];
        drain->counters[counter] += batch->counters[counter];
    }
    g_queue_push_tail(&drain->closed, g_steal_pointer(&drain->open[side]));
    return ok;
}

static event_id *add_events(const struct drain *drain, struct catalog *catalog)
{
    const GArray *kinds = drain->with.event_kinds;
    event_id *ids = g_new0(event_id, kinds->len);

    /* Off-CPU time comes last, as reports default to the first event. */
    for (guint n = 1; n < kinds->len + drain->with.options->off_cpu; n++) {
        guint i = n % kinds->len;
        const struct event_kind *kind = &g_array_index(kinds, struct event_kind, i);
        struct event event = {
            .name = catalog_add_string(catalog, kind->name),
            .unit = kind->unit,
            .frequency_hz = i == EVENT_INDEX_OFF_CPU ? 0 : drain->with.options->frequency_hz,
        };
        ids[i] = catalog_add_event(catalog, &event);
    }
    return ids;
}

static void pass_on(struct drain *drain, const struct batch *batch)
{
    struct ledger *ledger = batch->ledger;
    g_autofree event_id *events = add_events(drain, ledger->catalog);

    namer_begin(ledger->namer);
    ledger_name(ledger, batch->ledger_mark);
    g_autoptr(window) window = batch_to_window(batch, events);
    namer_end(ledger->namer);
    drain->with.on_window(drain->with.context, ledger->catalog, window, batch->ends_segment);
}

gboolean drain_flush(struct drain *drain, gboolean force)
{
    uint64_t patience_ns = drain->with.options->record ? RECORD_PATIENCE_NS : AGENT_PATIENCE_NS;
    struct batch *batch;

    if (g_queue_is_empty(&drain->closed))
        return TRUE;
    while ((batch = g_queue_peek_head(&drain->closed))) {
        if (!ledger_is_ready(batch->ledger, batch->ledger_mark)) {
            if (!force && clock_now_ns() < batch->end_ns + patience_ns)
                return FALSE;
            drain->lacks_names = TRUE;
        }
        pass_on(drain, batch);
        batch_free(g_queue_pop_head(&drain->closed));
    }
    files_tick(drain->with.sources.files);
    malloc_trim(0);
    return TRUE;
}
