#include "agent/recorder.h"

#include "agent/archivist.h"
#include "agent/clock.h"
#include "agent/drain/drain.h"
#include "agent/kernel/events.h"
#include "agent/kernel/preflight.h"
#include "agent/kernel/queries.h"
#include "agent/kernel/scope.h"
#include "lib/status/status.h"

#include <glib-unix.h>

#define ADOPT_DELAY_MS 10

struct recorder {
    const struct options *options;
    GArray *event_kinds;
    struct probes *probes;
    struct finder *finder;
    struct name_sources names;
    struct drain *drain;
    struct mem *mem;
    GPtrArray *samplers; /* NULL once stopped */
    struct archivist archivist;
    guint ring_watch, window_timer, crowded_idle, adopt_timer, flush_idle;
};

static void close_window(struct recorder *recorder, gboolean rotate)
{
    g_autoptr(GError) error = NULL;

    g_clear_handle_id(&recorder->crowded_idle, g_source_remove);
    if (!drain_close_window(recorder->drain, rotate, &error))
        g_message("this window lacks the waits still under way: %s", error->message);
    drain_flush(recorder->drain, FALSE);
}

static gboolean on_window_timer(void *context)
{
    struct recorder *recorder = context;

    close_window(recorder, store_wants_rotation(recorder->archivist.store));
    return G_SOURCE_CONTINUE;
}

static gboolean on_crowded(void *context)
{
    struct recorder *recorder = context;

    recorder->crowded_idle = 0;
    on_window_timer(recorder);
    return G_SOURCE_REMOVE;
}

static gboolean on_adopt_timer(void *context)
{
    struct recorder *recorder = context;

    recorder->adopt_timer = 0;
    query_tasks(recorder->probes, PASS_ADOPT, 0, clock_now_ns(), NULL);
    return G_SOURCE_REMOVE;
}

static gboolean on_flush_idle(void *context)
{
    struct recorder *recorder = context;

    recorder->flush_idle = 0;
    drain_flush(recorder->drain, FALSE);
    return G_SOURCE_REMOVE;
}

static void on_indexed(void *context)
{
    struct recorder *recorder = context;

    if (!recorder->flush_idle)
        recorder->flush_idle = g_idle_add(on_flush_idle, recorder);
}

static void on_window(void *context, struct catalog *catalog, struct window *window,
                      gboolean ends_segment)
{
    struct recorder *recorder = context;

    archivist_store(&recorder->archivist, catalog, window, ends_segment);
}

static void watch_jit(struct recorder *recorder, const struct process_record *record)
{
    auto_fd int folder = finder_open_process(recorder->finder, record->tgid);

    jit_symbols_watch(recorder->names.jit, record->process, folder, record->inner_tgid);
}

/* Whatever would read the rings again is put off to the main loop. */
static void on_record(void *context, const struct record *record, size_t size)
{
    struct recorder *recorder = context;

    switch (record->kind) {
    case RECORD_FILE:
        files_add(recorder->names.files, (const struct file_record *)record);
        break;
    case RECORD_JIT:
        watch_jit(recorder, (const struct process_record *)record);
        break;
    case RECORD_CROWDED:
        if (!recorder->crowded_idle && recorder->samplers &&
            record->epoch == recorder->probes->control->epoch)
            recorder->crowded_idle = g_timeout_add(0, on_crowded, recorder);
        break;
    case RECORD_ADOPT:
        if (!recorder->adopt_timer && recorder->options->off_cpu)
            recorder->adopt_timer = g_timeout_add(ADOPT_DELAY_MS, on_adopt_timer, recorder);
        break;
    default:
        drain_add(recorder->drain, record, size);
    }
}

static gboolean on_ring([[maybe_unused]] int fd, GIOCondition, void *context)
{
    struct recorder *recorder = context;

    probes_consume(recorder->probes);
    return G_SOURCE_CONTINUE;
}

static gboolean load(struct recorder *recorder, GError **error)
{
    const struct options *options = recorder->options;
    struct indexer_options cache = {options->cache_dir, options->cache_max_bytes};
    struct name_sources *names = &recorder->names;
    struct settings settings = {};

    if (!(recorder->event_kinds = event_kinds_choose(options, error)) || !preflight_check(error) ||
        !scope_resolve(options, &settings, error) || !(names->indexer = indexer_new(&cache, error)))
        return FALSE;
    names->jit = jit_symbols_new();
    names->containers = containers_new(options->host_root);
    if (!(recorder->probes = probes_new(options, &settings, error)) ||
        !(names->kernel = kernel_symbols_new(error)) ||
        !(recorder->finder = finder_new(recorder->probes, options->host_root, error)))
        return FALSE;
    recorder->probes->handler = on_record;
    recorder->probes->context = recorder;
    names->files =
        files_new(recorder->probes, recorder->finder, names->indexer, on_indexed, recorder);
    if (!(recorder->mem = mem_new(recorder->probes, names, options, recorder->event_kinds, error)))
        return FALSE;
    /* A short command never needs the task iterator. */
    return scope_is_command(options) || probes_load_sleepers(recorder->probes, error);
}

static gboolean start_sampling(struct recorder *recorder, GError **error)
{
    const struct options *options = recorder->options;
    uint64_t start_ns = clock_now_ns();
    struct drain_options drain = {
        .probes = recorder->probes,
        .mem = recorder->mem,
        .sources = recorder->names,
        .options = options,
        .event_kinds = recorder->event_kinds,
        .on_window = on_window,
        .context = recorder,
    };

    recorder->drain = drain_new(&drain, start_ns);
    if (!scope_is_command(options) &&
        !query_tasks(recorder->probes, PASS_START, 0, start_ns, error))
        return FALSE;
    recorder->samplers =
        events_start(recorder->probes, recorder->event_kinds, options->frequency_hz, error);
    recorder->ring_watch = g_unix_fd_add_full(G_PRIORITY_HIGH, probes_wake_fd(recorder->probes),
                                              G_IO_IN, on_ring, recorder, NULL);
    recorder->window_timer =
        g_timeout_add(options->interval_ns / NS_PER_MS, on_window_timer, recorder);
    return recorder->samplers != NULL;
}

/* Last of all, so that a run that cannot start leaves the one before it in place. */
static gboolean open_output(struct recorder *recorder, GError **error)
{
    const struct options *options = recorder->options;
    struct archivist *archivist = &recorder->archivist;
    struct store_options store = {options->output, options->record, options->max_bytes,
                                  options->max_age_ns};

    archivist->carried = status_table_new();
    archivist->indexer = recorder->names.indexer;
    archivist->files = recorder->names.files;
    if (!(archivist->store = store_open(&store, error)) ||
        !(archivist->monitor = monitor_new(options, archivist->store, error)))
        return FALSE;
    monitor_feature(archivist->monitor, "off-cpu",
                    !options->off_cpu                    ? "off"
                    : recorder->probes->resume_by_kprobe ? "kprobe on finish_task_switch"
                                                         : "tracepoint sched_exit_tp");
    monitor_feature(archivist->monitor, "hardware-counters", events_have_pmu() ? "yes" : "no");
    monitor_feature(archivist->monitor, "mem", mem_describe(recorder->mem));
    monitor_ready(archivist->monitor);
    return TRUE;
}

struct recorder *recorder_new(const struct options *options, GError **error)
{
    g_autoptr(recorder) recorder = g_new0(struct recorder, 1);

    recorder->options = options;
    if (!load(recorder, error) || !start_sampling(recorder, error) || !open_output(recorder, error))
        return NULL;
    return g_steal_pointer(&recorder);
}

static void remove_sources(struct recorder *recorder)
{
    g_clear_handle_id(&recorder->ring_watch, g_source_remove);
    g_clear_handle_id(&recorder->window_timer, g_source_remove);
    g_clear_handle_id(&recorder->crowded_idle, g_source_remove);
    g_clear_handle_id(&recorder->adopt_timer, g_source_remove);
    g_clear_handle_id(&recorder->flush_idle, g_source_remove);
}

void recorder_free(struct recorder *recorder)
{
    remove_sources(recorder);
    g_clear_pointer(&recorder->samplers, g_ptr_array_unref);
    g_clear_pointer(&recorder->archivist.monitor, monitor_free);
    g_clear_pointer(&recorder->archivist.store, store_close);
    g_clear_pointer(&recorder->archivist.carried, g_tree_unref);
    g_clear_error(&recorder->archivist.last_error);
    g_clear_pointer(&recorder->drain, drain_free);
    g_clear_pointer(&recorder->names.indexer, indexer_free);
    g_clear_pointer(&recorder->mem, mem_free);
    g_clear_pointer(&recorder->names.files, files_free);
    g_clear_pointer(&recorder->names.containers, containers_free);
    g_clear_pointer(&recorder->names.jit, jit_symbols_free);
    g_clear_pointer(&recorder->names.kernel, kernel_symbols_free);
    g_clear_pointer(&recorder->finder, finder_free);
    g_clear_pointer(&recorder->probes, probes_free);
    g_clear_pointer(&recorder->event_kinds, g_array_unref);
    g_free(recorder);
}

volatile uint32_t *recorder_launch_place(const struct recorder *recorder)
{
    return scope_is_command(recorder->options) ? &recorder->probes->control->launch_tgid : NULL;
}

void recorder_stop(struct recorder *recorder)
{
    g_clear_pointer(&recorder->samplers, g_ptr_array_unref);
    mem_stop(recorder->mem);
    close_window(recorder, TRUE);
    probes_detach(recorder->probes);
    remove_sources(recorder);
}

gboolean recorder_is_finished(struct recorder *recorder, gboolean impatient)
{
    return drain_flush(recorder->drain, impatient);
}

char *recorder_summary(const struct recorder *recorder, GError **error)
{
    const struct probes *probes = recorder->probes;
    uint64_t lost = probes_counter(probes, COUNTER_LOST_RING_FULL) +
                    probes_counter(probes, COUNTER_LOST_MAP_FULL);

    if (recorder->archivist.last_error) {
        g_propagate_error(error, g_error_copy(recorder->archivist.last_error));
        return NULL;
    }
    g_autofree char *loss = lost ? g_strdup_printf(" (%lu more lost)", lost) : g_strdup("");
    return g_strdup_printf("%lu samples in %s%s", probes_counter(probes, COUNTER_SAMPLES) - lost,
                           recorder->options->output, loss);
}
