#include "report/perf/replay.h"

#include "report/output/progress.h"
#include "report/perf/access.h"
#include "report/perf/events.h"
#include "report/perf/order.h"
#include "report/perf/stacks.h"

#define MISC_LOST_SAMPLES_FILTERED (1 << 15) /* dropped on purpose, by `--filter` */
#define SAMPLES_PER_PROGRESS 4096

struct replay {
    struct perf_header *header;
    struct perf_machine *machine;
    struct perf_timeline *timeline;
    struct perf_stacks *stacks;
    unsigned needs;
    struct perf_replay_totals *totals;
    bool events_registered;
    string_id truncations[UNWIND_STATUSES];
    uint64_t lost_as_reported, lost_in_all;
    GHashTable *deferred; /* cookie -> struct deferred */
};

/* Samples that wait for the user part of their chain, which is taken on return to user space. */
struct deferred {
    uint64_t cookie;
    GByteArray *records;
};

static void deferred_free(void *pointer)
{
    struct deferred *deferred = pointer;
    g_byte_array_unref(deferred->records);
    g_free(deferred);
}

static void tally(struct replay *replay, const char *name, uint64_t value)
{
    perf_timeline_tally(replay->timeline, catalog_add_string(replay->machine->catalog, name),
                        value);
}

static void tally_truncation(struct replay *replay, enum unwind_status status)
{
    static const char *const causes[UNWIND_STATUSES] = UNWIND_STATUS_NAMES;
    if (!replay->truncations[status]) {
        g_autofree char *name = g_strconcat(TALLY_TRUNCATED, causes[status], NULL);
        replay->truncations[status] = catalog_add_string(replay->machine->catalog, name);
    }
    perf_timeline_tally(replay->timeline, replay->truncations[status], 1);
}

/* With `:S` one sample stands for each event of its group, by what each has counted since. */
static void count_totals(struct replay *replay, struct perf_sample *sample, struct count count)
{
    uint64_t id, value;
    while (perf_sample_next_total(sample, &id, &value)) {
        struct perf_counter *counter = perf_header_counter(replay->header, id);
        if (!counter || !counter->event->id)
            continue;
        uint64_t *last = perf_counter_last_total(counter, sample->tid);
        count.event = counter->event->id;
        count.period = value >= *last ? value - *last : value;
        *last = value;
        if (count.period)
            perf_timeline_count(replay->timeline, &count);
    }
}

/* Some versions of perf swap the two ids in a wait. */
static bool unwrap_wait(struct replay *replay, struct perf_sample *sample)
{
    if (!sample->event->off_cpu || !perf_sample_unwrap_wait(sample))
        return false;
    uint32_t tgid = sample->tid, tid = sample->tgid;
    if (perf_machine_knows(replay->machine, tgid, tid)) {
        sample->tgid = tgid;
        sample->tid = tid;
    }
    return true;
}

static void add_sample(struct replay *replay, struct perf_sample *sample)
{
    const struct perf_event *event = sample->event;
    bool single_wait = unwrap_wait(replay, sample) && sample->time < TIME_OFF_CPU_SUMS;
    struct perf_thread *thread = perf_machine_thread(replay->machine, sample->tgid, sample->tid);
    enum unwind_status status;
    struct count count = {
        .event = event->id,
        .task = perf_machine_task(replay->machine, thread, sample->cgroup),
        .stack = perf_stacks_add(replay->stacks, sample, thread->process, &status),
        .state = event->off_cpu ? STATE_SLEEPING : STATE_RUNNING,
        .samples = 1,
        .period = sample->period,
    };
    if (read_left(&sample->totals) && event->attr.read_format & PERF_FORMAT_ID)
        count_totals(replay, sample, count);
    else
        perf_timeline_count(replay->timeline, &count);
    if (status != UNWIND_DONE)
        tally_truncation(replay, status);

    if (single_wait && replay->needs & NEED_WAITS)
        perf_timeline_wait(replay->timeline, &(struct wait){.duration_ns = count.period,
                                                            .task = count.task,
                                                            .stack = count.stack,
                                                            .state = count.state});
    struct access access;
    if (replay->needs & NEED_ACCESSES &&
        perf_access_describe(replay->machine, sample, thread->process, &access)) {
        access.task = count.task;
        access.frame = replay->machine->catalog->stacks[count.stack].frame;
        perf_timeline_access(replay->timeline, &access);
    }
    if (++replay->totals->samples % SAMPLES_PER_PROGRESS == 0)
        progress_update("Reading perf's samples", replay->totals->samples, 0);
}

static bool parse_sample(struct replay *replay, const struct perf_record *record,
                         struct perf_sample *sample)
{
    const struct perf_event *event = perf_record_event(replay->header, record);
    return event && event->id && perf_sample_parse(sample, event, record);
}

static void defer(struct replay *replay, uint64_t cookie, const struct perf_record *record)
{
    struct deferred *deferred = g_hash_table_lookup(replay->deferred, &cookie);
    if (!deferred) {
        deferred = g_new(struct deferred, 1);
        *deferred = (struct deferred){.cookie = cookie, .records = g_byte_array_new()};
        g_hash_table_add(replay->deferred, deferred);
    }
    const uint8_t *start = record->body.at - sizeof(struct perf_event_header);
    g_byte_array_append(deferred->records, start, record->body.end - start);
}

static void resume(struct replay *replay, const struct deferred *deferred, struct perf_words chain)
{
    const uint8_t *at = deferred->records->data, *end = at + deferred->records->len;
    while (at < end) {
        struct perf_record record = perf_record_at(at);
        struct perf_sample sample;
        if (parse_sample(replay, &record, &sample)) {
            sample.deferred_chain = chain;
            add_sample(replay, &sample);
        }
        at = record.body.end;
    }
}

static bool on_deferred_chain(struct replay *replay, struct byte_reader body)
{
    uint64_t cookie = perf_read_u64(&body);
    struct perf_words chain = perf_read_words(&body, perf_read_u64(&body));
    const struct deferred *deferred = g_hash_table_lookup(replay->deferred, &cookie);
    if (deferred)
        resume(replay, deferred, chain);
    g_hash_table_remove(replay->deferred, &cookie);
    return !body.failed;
}

static bool on_sample(struct replay *replay, const struct perf_record *record)
{
    struct perf_sample sample;
    /* In the pipe form, all events and their names come before the first sample. */
    if (!replay->events_registered)
        perf_events_register(replay->header, replay->machine->catalog);
    replay->events_registered = true;
    if (!parse_sample(replay, record, &sample))
        return false;
    perf_timeline_advance(replay->timeline, sample.time);
    uint64_t cookie = perf_sample_deferred_cookie(&sample);
    if (cookie)
        defer(replay, cookie, record);
    else
        add_sample(replay, &sample);
    return true;
}

/* As it exits, perf adds each counter's total of losses, without a time; most are known by then. */
static bool on_lost(struct replay *replay, const struct perf_record *record)
{
    struct byte_reader body = record->body;
    if (record->type == PERF_RECORD_LOST) {
        perf_read_u64(&body);
        uint64_t lost = perf_read_u64(&body);
        replay->lost_as_reported += lost;
        tally(replay, TALLY_LOST "ring-full", lost);
    } else if (perf_record_time(replay->header, record)) {
        tally(replay, TALLY_LOST "hardware", perf_read_u64(&body));
    } else if (!(record->misc & MISC_LOST_SAMPLES_FILTERED)) {
        replay->lost_in_all += perf_read_u64(&body);
    }
    return !body.failed;
}

static void on_record(void *context, const struct perf_record *record)
{
    struct replay *replay = context;
    bool whole;
    if (record->type == PERF_RECORD_SAMPLE)
        whole = on_sample(replay, record);
    else if (record->type == RECORD_CALLCHAIN_DEFERRED)
        whole = on_deferred_chain(replay, record->body);
    else if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES)
        whole = on_lost(replay, record);
    else
        whole = perf_machine_update(replay->machine, record);
    replay->totals->malformed += !whole;
}

static void finish(struct replay *replay)
{
    GHashTableIter unanswered;
    void *deferred;
    g_hash_table_iter_init(&unanswered, replay->deferred);
    while (g_hash_table_iter_next(&unanswered, &deferred, NULL))
        resume(replay, deferred, (struct perf_words){});
    if (replay->lost_in_all > replay->lost_as_reported)
        tally(replay, TALLY_LOST "ring-full", replay->lost_in_all - replay->lost_as_reported);
}

gboolean perf_replay(struct perf_recording *recording, struct perf_machine *machine,
                     struct perf_timeline *timeline, unsigned needs,
                     struct perf_replay_totals *totals, GError **error)
{
    g_autoptr(perf_stacks) stacks = perf_stacks_new(machine, needs);
    g_autoptr(GHashTable) deferred =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, deferred_free, NULL);
    struct replay replay = {
        .header = recording->header,
        .machine = machine,
        .timeline = timeline,
        .stacks = stacks,
        .needs = needs,
        .totals = totals,
        .deferred = deferred,
    };
    if (!perf_records_deliver(recording, on_record, &replay, &totals->late, error))
        return FALSE;
    finish(&replay);
    return TRUE;
}
