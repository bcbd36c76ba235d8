#include "agent/drain/batch.h"

#include "agent/clock.h"
#include "agent/mem/keep.h"

static_assert((int)THREAD_SLEEPING == STATE_SLEEPING && (int)THREAD_RUNNABLE == STATE_RUNNABLE &&
              (int)THREAD_UNINTERRUPTIBLE == STATE_UNINTERRUPTIBLE);

static const char *const counter_names[COUNTERS] = {
    [COUNTER_SAMPLES] = "samples.taken",
    [COUNTER_LOST_RING_FULL] = TALLY_LOST "ring-full",
    [COUNTER_LOST_MAP_FULL] = TALLY_LOST "map-full",
    [COUNTER_LOST_WAITS] = TALLY_LOST "waits",
    [COUNTER_LOST_THREADS] = TALLY_LOST "threads",
    [COUNTER_THINNED_STACKS] = TALLY_THINNED "stacks",
    [COUNTER_THINNED_WAITS] = TALLY_THINNED "waits",
    [COUNTER_BUSY_NS] = "cost.bpf-ns",
};

struct batch *batch_new(struct ledger *ledger, uint64_t start_ns, int64_t wall_offset_ns)
{
    struct batch *batch = g_new0(struct batch, 1);

    batch->ledger = ledger_ref(ledger);
    batch->start_ns = start_ns;
    batch->wall_offset_ns = wall_offset_ns;
    batch->counts = g_array_new(FALSE, FALSE, sizeof(struct raw_count));
    batch->waits = g_array_new(FALSE, FALSE, sizeof(struct wait_record));
    return batch;
}

void batch_free(struct batch *batch)
{
    g_clear_pointer(&batch->accesses, g_array_unref);
    g_array_unref(batch->waits);
    g_array_unref(batch->counts);
    ledger_unref(batch->ledger);
    g_free(batch);
}

/* Off-CPU time keeps its thread's total right even where the budget allowed no stack. */
static stack_id find_stack(const struct ledger *ledger, uint64_t hash)
{
    struct catalog *catalog = ledger->catalog;

    if (hash)
        return ledger_find(ledger, hash);
    return catalog_add_stack(catalog, 0, catalog_add_marker(catalog, MARKER_TRUNCATED));
}

static void add_counts(const struct batch *batch, const event_id *events, struct window *window)
{
    static const char *const causes[UNWIND_STATUSES] = UNWIND_STATUS_NAMES;
    struct catalog *catalog = batch->ledger->catalog;
    uint64_t by_status[STACK_STATUS_MASK + 1] = {};
    uint64_t undefined = 0;

    for (guint i = 0; i < batch->counts->len; i++) {
        const struct raw_count *raw = &g_array_index(batch->counts, struct raw_count, i);
        struct count count = {
            .event = events[raw->key.event],
            .task = ledger_find(batch->ledger, raw->key.task),
            .stack = find_stack(batch->ledger, raw->key.stack),
            .state = raw->key.state,
            .samples = raw->value.samples,
            .period = raw->key.event == EVENT_INDEX_OFF_CPU ? clock_round_ns(raw->value.period)
                                                            : raw->value.period,
        };
        if (!count.task || !count.stack) {
            undefined += count.samples;
            continue;
        }
        by_status[ledger_stack_status(batch->ledger, raw->key.stack)] += count.samples;
        g_array_append_val(window->counts, count);
    }
    window_tally(window, catalog, TALLY_LOST "undefined", undefined);
    window_tally(window, catalog, TALLY_TRUNCATED "not-taken", by_status[0]);
    for (int status = UNWIND_DONE + 1; status < UNWIND_STATUSES; status++) {
        g_autofree char *name = g_strconcat(TALLY_TRUNCATED, causes[status], NULL);
        window_tally(window, catalog, name, by_status[status]);
    }
}

static void add_waits(const struct batch *batch, struct window *window)
{
    for (guint i = 0; i < batch->waits->len; i++) {
        const struct wait_record *raw = &g_array_index(batch->waits, struct wait_record, i);
        struct wait wait = {
            .start_ns = (int64_t)raw->start_ns + batch->wall_offset_ns,
            .duration_ns = raw->end_ns - raw->start_ns,
            .task = ledger_find(batch->ledger, raw->key.task),
            .stack = find_stack(batch->ledger, raw->key.stack),
            .state = raw->key.state,
            .flags = (raw->open ? WAIT_OPEN : 0) | (raw->began_earlier ? WAIT_BEGAN_EARLIER : 0),
        };
        if (wait.task && wait.stack)
            g_array_append_val(window->waits, wait);
        else
            window_tally(window, batch->ledger->catalog, counter_names[COUNTER_LOST_WAITS], 1);
    }
}

struct window *batch_to_window(const struct batch *batch, const event_id *events)
{
    struct window *window = window_new();

    window->start_ns = (int64_t)batch->start_ns + batch->wall_offset_ns;
    window->end_ns = (int64_t)batch->end_ns + batch->wall_offset_ns;
    window->origin = batch->ledger->origin;
    add_counts(batch, events, window);
    add_waits(batch, window);
    if (batch->accesses)
        keep_add_to_window(batch->accesses, batch->ledger, window);
    window_tally(window, batch->ledger->catalog, TALLY_THINNED "accesses", batch->thinned_accesses);
    for (int counter = 0; counter < COUNTERS; counter++)
        window_tally(window, batch->ledger->catalog, counter_names[counter],
                     batch->counters[counter]);
    return window;
}
