#include "report/perf/timeline.h"

#include "lib/base/numbers.h"
#include "lib/base/units.h"

#define TICK_NS (100 * NS_PER_MS) /* the resolution of --since and --until */
#define MAX_WINDOWS 2000          /* unless the sink asks for a resolution */
#define RECENT_BITS 16
/* Far from overflow, whatever a damaged file claims. */
#define MAX_STAMP_NS (UINT64_C(1) << 61)

enum row_kind {
    ROW_COUNT,
    ROW_WAIT,
    ROW_ACCESS,
    ROW_TALLY,
    ROW_KINDS,
};

/* The rows of one tick run from `first` to the next tick's `first`. */
struct tick {
    uint64_t start;
    guint first[ROW_KINDS];
};

struct perf_timeline {
    const struct perf_recording *recording;
    struct sink *sink;
    uint64_t tick_ns;
    struct window *rows;
    GArray *ticks;
    uint64_t first_time, time, tick_end; /* on the wall clock, if the recording has one */
    guint mergeable;                     /* counts from here on may take more samples */
    guint recent[1 << RECENT_BITS];      /* by a hash of the key: where such a count last went */
};

static GArray *rows_of(const struct window *window, enum row_kind kind)
{
    GArray *const rows[] = {window->counts, window->waits, window->accesses, window->tallies};
    return rows[kind];
}

static bool has_range(const struct selection *selection)
{
    return selection && selection_limits_time(selection);
}

static bool needs_time(const struct sink *sink)
{
    return sink->needs & NEED_TIME || has_range(sink->selection);
}

struct perf_timeline *perf_timeline_new(const struct perf_recording *recording, struct sink *sink)
{
    struct perf_timeline *timeline = g_new0(struct perf_timeline, 1);
    timeline->recording = recording;
    timeline->sink = sink;
    timeline->tick_ns = greatest_common_divisor(TICK_NS, sink->time_quantum_ns);
    timeline->rows = window_new();
    timeline->ticks = g_array_new(FALSE, TRUE, sizeof(struct tick));
    g_array_set_size(timeline->ticks, 1);
    return timeline;
}

void perf_timeline_free(struct perf_timeline *timeline)
{
    window_free(timeline->rows);
    g_array_unref(timeline->ticks);
    g_free(timeline);
}

static void add_tick(struct perf_timeline *timeline, uint64_t start)
{
    struct tick tick = {.start = start};
    for (enum row_kind kind = 0; kind < ROW_KINDS; kind++)
        tick.first[kind] = rows_of(timeline->rows, kind)->len;
    g_array_append_val(timeline->ticks, tick);
    timeline->mergeable = tick.first[ROW_COUNT];
}

void perf_timeline_advance(struct perf_timeline *timeline, uint64_t time)
{
    const struct perf_header *header = timeline->recording->header;
    if (!time || time >= TIME_OFF_CPU_SUMS)
        return;
    if (header->has_wall_clock)
        time += header->wall_clock_offset_ns;
    if (time <= timeline->time || time >= MAX_STAMP_NS)
        return;
    timeline->time = time;
    if (time < timeline->tick_end)
        return;

    uint64_t start = time - time % timeline->tick_ns;
    if (timeline->first_time) {
        add_tick(timeline, start);
    } else {
        timeline->first_time = time;
        g_array_index(timeline->ticks, struct tick, 0).start = start;
    }
    timeline->tick_end = needs_time(timeline->sink) ? start + timeline->tick_ns : UINT64_MAX;
}

void perf_timeline_count(struct perf_timeline *timeline, const struct count *count)
{
    GArray *counts = timeline->rows->counts;
    uint32_t hash = (count->stack + count->task * 0x85ebca6bU + count->event * 0xc2b2ae35U);
    guint *recent = &timeline->recent[hash & ((1 << RECENT_BITS) - 1)];
    if (*recent >= timeline->mergeable && *recent < counts->len) {
        struct count *old = &g_array_index(counts, struct count, *recent);
        if (old->stack == count->stack && old->task == count->task && old->event == count->event) {
            old->samples += count->samples;
            old->period += count->period;
            return;
        }
    }
    *recent = counts->len;
    g_array_append_vals(counts, count, 1);
}

void perf_timeline_wait(struct perf_timeline *timeline, const struct wait *wait)
{
    struct wait placed = *wait;
    placed.duration_ns = MIN(wait->duration_ns, timeline->time);
    placed.start_ns = (int64_t)(timeline->time - placed.duration_ns);
    g_array_append_val(timeline->rows->waits, placed);
}

void perf_timeline_access(struct perf_timeline *timeline, const struct access *access)
{
    g_array_append_vals(timeline->rows->accesses, access, 1);
}

void perf_timeline_tally(struct perf_timeline *timeline, string_id name, uint64_t value)
{
    GArray *tallies = timeline->rows->tallies;
    const struct tick *tick =
        &g_array_index(timeline->ticks, struct tick, timeline->ticks->len - 1);
    for (guint i = tick->first[ROW_TALLY]; i < tallies->len; i++) {
        if (g_array_index(tallies, struct tally, i).name == name) {
            g_array_index(tallies, struct tally, i).value += value;
            return;
        }
    }
    if (value)
        g_array_append_vals(tallies, &(struct tally){.name = name, .value = value}, 1);
}

/* A whole number of ticks, so that they stay aligned with the wall clock. */
static int64_t wall_clock_shift(const struct perf_timeline *timeline)
{
    if (timeline->recording->header->has_wall_clock && timeline->time)
        return 0;
    int64_t shift = perf_recording_end_ns(timeline->recording) - (int64_t)timeline->time;
    return shift - shift % (int64_t)TICK_NS;
}

static int64_t window_width(const struct perf_timeline *timeline)
{
    uint64_t width = timeline->sink->time_quantum_ns;
    if (!(timeline->sink->needs & NEED_TIME))
        return MAX_STAMP_NS;
    if (width)
        return (int64_t)MIN(width, MAX_STAMP_NS);
    for (width = TICK_NS; (timeline->time - timeline->first_time) / width > MAX_WINDOWS;)
        width *= 10;
    return (int64_t)width;
}

static void copy_ticks(const struct perf_timeline *timeline, const struct tick *first,
                       const struct tick *end, int64_t shift, struct window *window)
{
    for (enum row_kind kind = 0; kind < ROW_KINDS; kind++) {
        GArray *rows = rows_of(timeline->rows, kind);
        size_t size = g_array_get_element_size(rows);
        if (end->first[kind] > first->first[kind])
            g_array_append_vals(rows_of(window, kind), rows->data + first->first[kind] * size,
                                end->first[kind] - first->first[kind]);
    }
    for (guint i = 0; i < window->waits->len; i++)
        g_array_index(window->waits, struct wait, i).start_ns += shift;
}

/* A stretch without samples gets an empty window: it was idle, and is no gap in the recording. */
static gboolean emit_between(struct perf_timeline *timeline, int64_t start_ns, int64_t end_ns,
                             int64_t shift, origin_id origin, GError **error)
{
    const struct tick *tick = (const struct tick *)timeline->ticks->data;
    const struct tick *last = tick + timeline->ticks->len - 1;
    int64_t width = window_width(timeline), tick_ns = (int64_t)timeline->tick_ns;
    g_autoptr(window) window = window_new();

    while (tick < last && (int64_t)tick->start + shift + tick_ns <= start_ns)
        tick++;
    for (int64_t at = start_ns; at < end_ns; at = window->end_ns) {
        const struct tick *first = tick;
        int64_t next = tick < last ? (int64_t)tick->start + shift : end_ns;
        window_clear(window);
        window->origin = origin;
        window->start_ns = at;
        window->end_ns = MIN(MAX(at - at % width + width, next - next % width), end_ns);
        while (tick < last && (int64_t)tick->start + shift < window->end_ns)
            tick++;
        copy_ticks(timeline, first, tick, shift, window);
        if (!timeline->sink->window(timeline->sink, window, error))
            return FALSE;
    }
    return TRUE;
}

gboolean perf_timeline_emit(struct perf_timeline *timeline, const struct catalog *catalog,
                            origin_id origin, GError **error)
{
    struct sink *sink = timeline->sink;
    int64_t shift = wall_clock_shift(timeline), tick_ns = (int64_t)timeline->tick_ns;
    int64_t start_ns = (int64_t)timeline->first_time + shift;
    int64_t end_ns = (int64_t)timeline->time + shift + 1;

    if (has_range(sink->selection)) {
        int64_t since = MAX(sink->selection->since_ns, start_ns);
        int64_t last = MIN(sink->selection->until_ns, end_ns) - 1;
        if (since > last)
            return TRUE;
        start_ns = MAX(start_ns, since - since % tick_ns);
        end_ns = MIN(end_ns, last - last % tick_ns + tick_ns);
    }
    add_tick(timeline, UINT64_MAX);
    sink->begin(sink, catalog);
    gboolean emitted = emit_between(timeline, start_ns, end_ns, shift, origin, error);
    sink->end(sink);
    return emitted;
}
