#include "agent/monitor.h"

#include "agent/systemd.h"
#include "lib/base/error.h"
#include "lib/base/units.h"
#include "lib/status/status.h"

#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define METRICS_MODE 0644 /* for an exporter that runs as another user; it names no program */
/* The maps have fixed sizes, and adding them up reads a file for each descriptor. */
#define WINDOWS_PER_MAP_CHECK 30

struct monitor {
    const struct options *options;
    struct store *store;
    struct status *status;
    uint64_t inherited_children_ns; /* those of a shell that exec'd the agent */
    guint watchdog, heartbeat;
    gboolean metrics_failing;
};

static uint64_t cpu_ns(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_S +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * NS_PER_US;
}

static uint64_t number_after(const char *text, const char *heading)
{
    const char *at = text ? strstr(text, heading) : NULL;
    return at ? g_ascii_strtoull(at + strlen(heading), NULL, 10) : 0;
}

static uint64_t resident_bytes(void)
{
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/self/statm", &text, NULL, NULL);
    return number_after(text, " ") * (uint64_t)sysconf(_SC_PAGESIZE);
}

static uint64_t map_bytes(void)
{
    g_autoptr(GDir) folder = g_dir_open("/proc/self/fdinfo", 0, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    uint64_t bytes = 0;
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename("/proc/self/fdinfo", name, NULL);
        g_autofree char *text = NULL;
        if (g_file_get_contents(path, &text, NULL, NULL) && strstr(text, "map_type:") &&
            g_hash_table_add(seen, GSIZE_TO_POINTER(number_after(text, "map_id:"))))
            bytes += number_after(text, "memlock:");
    }
    return bytes;
}

static gboolean write_metrics(const struct monitor *monitor, GError **error)
{
    const char *path = monitor->options->metrics_file;
    struct stat info;

    if (!path)
        return TRUE;
    /* Root would put a file in the place of /dev/null or /dev/stdout. */
    if (lstat(path, &info) == 0 && !S_ISREG(info.st_mode))
        return fail(error, "--metrics-file: %s is not a regular file, so it cannot be replaced",
                    path);
    g_autofree char *text = status_to_metrics(monitor->status);
    mode_t mask = umask(0);
    gboolean written = g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT,
                                                METRICS_MODE, error);
    umask(mask);
    if (!written)
        g_prefix_error(error, "--metrics-file: ");
    return written;
}

static void publish(struct monitor *monitor);

/* A window may wait for a binary to be parsed, which must not look like a stalled agent. */
static gboolean on_heartbeat(void *monitor)
{
    publish(monitor);
    return G_SOURCE_REMOVE;
}

static void publish(struct monitor *monitor)
{
    struct status *status = monitor->status;
    status->updated_ns = (uint64_t)g_get_real_time() * NS_PER_US;
    status->cpu_ns = cpu_ns(RUSAGE_SELF);
    status->children_cpu_ns = cpu_ns(RUSAGE_CHILDREN) - monitor->inherited_children_ns;
    const uint64_t *bpf_ns = g_tree_lookup(status->tallies, TALLY_BPF_TIME);
    status->bpf_cpu_ns = bpf_ns ? *bpf_ns : 0;
    status->resident_bytes = resident_bytes();
    if (status->windows_stored % WINDOWS_PER_MAP_CHECK < 2)
        status->map_bytes = map_bytes();
    status->disk_bytes = store_bytes(monitor->store);
    g_autofree char *text = status_to_text(status);
    store_write_status(monitor->store, text);

    g_autoptr(GError) error = NULL;
    if (!write_metrics(monitor, &error) && !monitor->metrics_failing)
        g_message("%s", error->message);
    monitor->metrics_failing = error != NULL;
    g_clear_handle_id(&monitor->heartbeat, g_source_remove);
    monitor->heartbeat = g_timeout_add(2 * status->interval_ns / NS_PER_MS, on_heartbeat, monitor);
}

struct monitor *monitor_new(const struct options *options, struct store *store, GError **error)
{
    g_autoptr(monitor) monitor = g_new0(struct monitor, 1);
    monitor->options = options;
    monitor->store = store;
    monitor->inherited_children_ns = cpu_ns(RUSAGE_CHILDREN);
    struct status *status = monitor->status = status_new();
    status->version = g_strdup(LOOKBACK_VERSION);
    status->pid = (uint64_t)getpid();
    status->started_ns = status->updated_ns = (uint64_t)g_get_real_time() * NS_PER_US;
    status->interval_ns = options->interval_ns;
    status->frequency_hz = options->frequency_hz;
    status->unwind_max_bytes = options->unwind_memory_bytes;
    status->disk_max_bytes = options->max_bytes;
    status->max_age_ns = options->max_age_ns;
    struct utsname kernel;
    uname(&kernel);
    monitor_feature(monitor, "release", kernel.release);

    /* A wrong path is worth refusing to start for; a full disk is not. */
    g_autoptr(GError) cause = NULL;
    if (write_metrics(monitor, &cause) || g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOSPC))
        return g_steal_pointer(&monitor);
    fail(error, "%s", cause->message);
    return NULL;
}

void monitor_free(struct monitor *monitor)
{
    g_clear_handle_id(&monitor->watchdog, g_source_remove);
    g_clear_handle_id(&monitor->heartbeat, g_source_remove);
    status_free(monitor->status);
    g_free(monitor);
}

void monitor_feature(struct monitor *monitor, const char *name, const char *value)
{
    g_tree_insert(monitor->status->features, g_strdup(name), g_strdup(value));
}

void monitor_ready(struct monitor *monitor)
{
    publish(monitor);
    systemd_notify("READY=1");
    monitor->watchdog = systemd_feed_watchdog();
}

static void note_write(struct status *status, const GError *write_error)
{
    if (write_error && !status->write_error)
        g_message("%s; dropping windows until writing works again", write_error->message);
    if (!write_error && status->write_error)
        g_message("writing again; %" PRIu64 " windows were dropped in all",
                  status->windows_dropped);
    g_free(status->write_error);
    status->write_error = write_error ? g_utf8_make_valid(write_error->message, -1) : NULL;
    *(write_error ? &status->windows_dropped : &status->windows_stored) += 1;
}

static void count_samples(struct status *status, const struct catalog *catalog,
                          const struct window *window, gboolean stored)
{
    g_autofree uint64_t *samples = g_new0(uint64_t, catalog->n_events);
    for (guint i = 0; i < window->counts->len; i++) {
        const struct count *count = &g_array_index(window->counts, struct count, i);
        samples[count->event] += count->samples;
    }
    for (event_id id = 1; id < catalog->n_events; id++) {
        const char *event = catalog->strings[catalog->events[id].name];
        if (g_str_equal(event, EVENT_OFF_CPU))
            continue; /* measured in time: its number of samples means nothing */
        status_count(status->samples, event, stored ? samples[id] : 0);
        status->samples_dropped += stored ? 0 : samples[id];
    }
}

void monitor_window(struct monitor *monitor, const struct catalog *catalog,
                    const struct window *window, const GError *write_error, uint64_t unwind_bytes)
{
    struct status *status = monitor->status;
    note_write(status, write_error);
    count_samples(status, catalog, window, !write_error);
    for (guint i = 0; !write_error && i < window->tallies->len; i++) {
        const struct tally *tally = &g_array_index(window->tallies, struct tally, i);
        status_count(status->tallies, catalog->strings[tally->name], tally->value);
    }
    status->unwind_bytes = unwind_bytes;
    publish(monitor);
}
