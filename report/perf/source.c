#include "report/perf/source.h"

#include "lib/base/error.h"
#include "report/perf/replay.h"

#include <inttypes.h>

struct reading {
    const char *name; /* for messages */
    struct sink *sink;
    struct perf_recording *recording;
    struct perf_replay_totals totals;
};

G_GNUC_PRINTF(2, 3) static void note(const struct reading *reading, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *what = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *text = g_strdup_printf("%s: %s", reading->name, what);
    reading->sink->note(reading->sink, text);
}

static const char *damage_of(const struct perf_recording *recording)
{
    const char *damage = recording->damage;
    for (guint i = 0; !damage && i < recording->streams->len; i++)
        damage = perf_stream_damage(recording->streams->pdata[i]);
    return damage;
}

#define TRACE_ADVICE "which Lookback does not decode; `perf inject --itrace` turns it into samples"

static gboolean explain_no_samples(const struct reading *reading, GError **error)
{
    const struct perf_header *header = reading->recording->header;
    const char *damage = damage_of(reading->recording);
    if (header->hardware_trace)
        return fail(error, "it holds a hardware trace (%s), " TRACE_ADVICE, header->hardware_trace);
    if (header->has_stat)
        return fail(error, "it holds the totals of `perf stat record`, and no samples");
    if (damage)
        return fail(error, "%s, before its first sample", damage);
    if (reading->totals.malformed)
        return fail(error, "its records do not match its events");
    return fail(error, "it holds no samples");
}

static void note_faults(const struct reading *reading, const struct perf_files *files)
{
    const char *damage = damage_of(reading->recording);
    const char *trace = reading->recording->header->hardware_trace;
    g_autofree char *unnamed = perf_files_describe_unnamed(files);
    if (damage)
        note(reading, "%s; the %" PRIu64 " whole samples before that point were read", damage,
             reading->totals.samples);
    if (trace)
        note(reading, "it also holds a hardware trace (%s), " TRACE_ADVICE, trace);
    if (reading->totals.malformed)
        note(reading, "%" PRIu64 " malformed records were left out", reading->totals.malformed);
    if (reading->totals.late)
        note(reading, "%" PRIu64 " records came too far out of order; some names may be missing",
             reading->totals.late);
    if (unnamed)
        note(reading, "%s", unnamed);
}

static bool needs_threads(const struct sink *sink)
{
    return sink->needs & (NEED_THREADS | NEED_WAITS | NEED_ACCESSES) ||
           (sink->selection && (sink->selection->pids || sink->selection->tids));
}

static gboolean read_input(struct reading *reading, const char *input, const char *binaries,
                           GError **error)
{
    g_autoptr(perf_recording) recording = perf_recording_open(input, error);
    if (!recording)
        return FALSE;
    reading->recording = recording;
    g_autoptr(catalog) catalog = catalog_new();
    g_autoptr(perf_files) files = perf_files_new(recording, catalog, binaries);
    g_autoptr(perf_machine) machine = perf_machine_new(recording, catalog, files);
    g_autoptr(perf_timeline) timeline = perf_timeline_new(recording, reading->sink);

    machine->merge_threads = !needs_threads(reading->sink);
    if (!perf_replay(recording, machine, timeline, reading->sink->needs, &reading->totals, error) ||
        !perf_files_check_kept(files, error))
        return FALSE;
    if (!reading->totals.samples)
        return explain_no_samples(reading, error);
    note_faults(reading, files);
    return perf_timeline_emit(timeline, catalog, perf_machine_origin(machine), error);
}

gboolean perf_data_import(const char *input, struct sink *sink, const char *binaries,
                          GError **error)
{
    struct reading reading = {
        .name = g_str_equal(input, "-") ? "standard input" : input,
        .sink = sink,
    };
    if (read_input(&reading, input, binaries, error))
        return TRUE;
    g_prefix_error(error, "%s: ", reading.name);
    return FALSE;
}

gboolean perf_data_read(const char *input, struct sink *sink, GError **error)
{
    return perf_data_import(input, sink, NULL, error);
}
