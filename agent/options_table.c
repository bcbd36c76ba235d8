#include "agent/options_table.h"

#include "lib/base/error.h"
#include "lib/base/units.h"
#include "lib/model/folder.h"

#include <string.h>

#define KIB 1024ULL
#define MIB (1024 * KIB)
#define MAX_PID (4 * MIB) /* the kernel's PID_MAX_LIMIT */
#define MAX_FREQUENCY_HZ 100000

static gboolean set_text(void *field, const char *value, const struct option_row *row,
                         GError **error)
{
    if (!*value)
        return fail_usage(error, "%s is empty", row->argument);
    g_free(*(char **)field);
    *(char **)field = g_strdup(value);
    return TRUE;
}

static gboolean set_switch(void *field, const char *value, const struct option_row *row,
                           GError **error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(value, words[i]) == 0) {
            *(gboolean *)field = (i % 2 == 1) != g_str_has_prefix(row->name, "no-");
            return TRUE;
        }
    }
    return fail_usage(error, "'%s' is neither true nor false", value);
}

static gboolean check_range(uint64_t value, const struct option_row *row, char *(*format)(uint64_t),
                            GError **error)
{
    if (value >= row->least && (!row->most || value <= row->most))
        return TRUE;
    gboolean low = value < row->least;
    g_autofree char *limit = format(low ? row->least : row->most);
    return fail_usage(error, "must be at %s %s", low ? "least" : "most", limit);
}

static gboolean set_duration(void *field, const char *value, const struct option_row *row,
                             GError **error)
{
    return duration_parse(value, row->bare_unit_ns, field, error) &&
           check_range(*(uint64_t *)field, row, duration_format, error);
}

static gboolean set_size(void *field, const char *value, const struct option_row *row,
                         GError **error)
{
    return size_parse(value, field, error) &&
           check_range(*(uint64_t *)field, row, size_format, error);
}

static gboolean parse_count(const char *text, uint64_t most, unsigned *count, GError **error)
{
    guint64 number;
    if (!g_ascii_string_to_unsigned(text, 10, 1, most, &number, NULL))
        return fail_usage(error, "'%s' is not a whole number from 1 to %u", text, (unsigned)most);
    *count = (unsigned)number;
    return TRUE;
}

static gboolean set_count(void *field, const char *value, const struct option_row *row,
                          GError **error)
{
    return parse_count(value, row->most, field, error);
}

/* Lists are split at commas and at white space, so that `-p "$(pgrep NAME)"` works too. */
static char **split_list(const char *value, const struct option_row *row, GError **error)
{
    char **items = g_strsplit_set(value, ", \t\r\n", -1);
    char **kept = items;
    for (char **item = items; *item; item++) {
        if (**item)
            *kept++ = *item;
        else
            g_free(*item);
    }
    *kept = NULL;
    if (*items)
        return items;
    g_free(items);
    fail_usage(error, "%s is empty", row->argument);
    return NULL;
}

static void strv_append(char ***strv, const char *item)
{
    guint length = *strv ? g_strv_length(*strv) : 0;
    *strv = g_renew(char *, *strv, length + 2);
    (*strv)[length] = g_strdup(item);
    (*strv)[length + 1] = NULL;
}

static gboolean add_names(void *field, const char *value, const struct option_row *row,
                          GError **error)
{
    char ***names = field;
    g_auto(GStrv) items = split_list(value, row, error);
    for (char **item = items; item && *item; item++)
        if (!*names || !g_strv_contains((const char *const *)*names, *item))
            strv_append(names, *item);
    return items != NULL;
}

static gboolean add_pids(void *field, const char *value, const struct option_row *row,
                         GError **error)
{
    g_auto(GStrv) items = split_list(value, row, error);
    for (char **item = items; item && *item; item++) {
        unsigned pid = 0;
        if (!parse_count(*item, row->most, &pid, error))
            return FALSE;
        g_array_append_val(*(GArray **)field, pid);
    }
    return items != NULL;
}

static gboolean add_label(void *field, const char *value, const struct option_row *row,
                          GError **error)
{
    g_auto(GStrv) pair = g_strsplit(value, "=", 2);
    if (g_strv_length(pair) != 2 || !*g_strstrip(pair[0]) || strpbrk(value, "\r\n"))
        return fail_usage(error, "'%s' is not %s on one line", value, row->argument);
    g_autofree char *prefix = g_strconcat(pair[0], "=", NULL);
    g_autofree char *label = g_strconcat(prefix, g_strstrip(pair[1]), "\n", NULL);

    char **labels = field;
    g_auto(GStrv) lines = g_strsplit(*labels, "\n", -1);
    GString *sorted = g_string_new(NULL);
    const char *pending = label;
    for (char **line = lines; *line && **line; line++) {
        if (strcmp(*line, label) > 0) {
            g_string_append(sorted, pending);
            pending = "";
        }
        if (!g_str_has_prefix(*line, prefix))
            g_string_append_printf(sorted, "%s\n", *line);
    }
    g_free(*labels);
    *labels = g_string_free(g_string_append(sorted, pending), FALSE);
    return TRUE;
}

static gboolean set_mem(void *field, const char *value, const struct option_row *row,
                        GError **error)
{
    static const char *const modes[] = {[MEM_AUTO] = "auto",
                                        [MEM_HARDWARE] = "hardware",
                                        [MEM_ESTIMATED] = "estimated",
                                        [MEM_OFF] = "off"};
    for (size_t mode = 0; mode < G_N_ELEMENTS(modes); mode++) {
        if (g_ascii_strcasecmp(value, modes[mode]) == 0) {
            *(enum mem_mode *)field = (enum mem_mode)mode;
            return TRUE;
        }
    }
    return fail_usage(error, "'%s' is not a %s; use auto, hardware, estimated or off", value,
                      row->argument);
}

#define SETS(setter, member) .set = (setter), .field = offsetof(struct options, member)

const struct option_row option_rows[] = {
    {"output", 'o', "DIR", SETS(set_text, output), FOLDER_AGENT_DEFAULT, FOLDER_RECORD_DEFAULT,
     .help = "where the segments go"},
    {"freq", 'F', "HZ", SETS(set_count, frequency_hz), "49", "999", .most = MAX_FREQUENCY_HZ,
     .help = "samples a second on each CPU"},
    {"event", 'e', "LIST", SETS(add_names, events), "cpu-clock",
     .help = "also page-faults, context-switches and, with a PMU, cycles,\n"
             "instructions, cache-misses, branch-misses"},
    {"off-cpu", SETS(set_switch, off_cpu), "on", .help = "record the time that threads wait"},
    {"no-off-cpu", SETS(set_switch, off_cpu), .help = "do not"},
    {"off-cpu-thresh", 0, "MS", SETS(set_duration, off_cpu_threshold_ns), "500",
     .bare_unit_ns = NS_PER_MS,
     .help = "waits this long are stored one by one, shorter ones summed;\n"
             "also takes 250us or 2s"},
    {"idle-kernel-threads", SETS(set_switch, idle_kernel_threads),
     .help = "count the idle sleep of kernel threads as waiting too"},
    {"mem", 0, "MODE", SETS(set_mem, mem), "auto",
     .help = "memory samples for c2c: auto, hardware, estimated, off"},
    {"pid", 'p', "LIST", SETS(add_pids, pids), .most = MAX_PID,
     .help = "only these processes and their descendants"},
    {"cgroup", 'G', "PATH", SETS(set_text, cgroup), .help = "only this cgroup and those below it"},
    {"all-cpus", 'a', SETS(set_switch, all_cpus),
     .help = "the whole host, even when there is a command"},
    {"duration", 0, "TIME", SETS(set_duration, duration_ns), .least = NS_PER_MS,
     .most = G_MAXUINT * NS_PER_MS, /* what a GLib timer can count */
     .bare_unit_ns = NS_PER_S, .help = "stop after this long"},
    {"interval", 0, "TIME", SETS(set_duration, interval_ns), "10s", .least = 10 * NS_PER_MS,
     .most = NS_PER_HOUR, .bare_unit_ns = NS_PER_S, .help = "write a window this often"},
    {"rotate", 0, "TIME", SETS(set_duration, rotate_ns), "10m", .least = 10 * NS_PER_MS,
     .bare_unit_ns = NS_PER_S, .help = "start a new segment this often"},
    {"max-size", 0, "SIZE", SETS(set_size, max_bytes), "1G", .least = 16 * KIB,
     .help = "delete the oldest segments and binaries past this size"},
    {"max-age", 0, "TIME", SETS(set_duration, max_age_ns), "7d", .least = NS_PER_S,
     .help = "and past this age"},
    {"label", 0, "KEY=VALUE", SETS(add_label, labels),
     .help = "store a label with the data; repeatable"},
    {"cache-dir", 0, "DIR", SETS(set_text, cache_dir),
     .help = "unwind tables and symbol indexes [$LOOKBACK_CACHE_DIR, else\n"
             "/var/cache/lookback, or ~/.cache/lookback without root]"},
    {"cache-size", 0, "SIZE", SETS(set_size, cache_max_bytes), "1G", .least = MIB,
     .help = "the cache's limit"},
    {"unwind-memory", 0, "SIZE", SETS(set_size, unwind_memory_bytes), "16M", "32M", .least = MIB,
     .most = 256 * MIB,
     .help = "kernel memory for unwind tables; by default 1M for each\n"
             "CPU, at most 128M and at least"},
    {"metrics-file", 0, "FILE", SETS(set_text, metrics_file),
     .help = "keep the agent's figures here, in Prometheus's text format"},
    {"host-root", 0, "DIR", SETS(set_text, host_root), "/",
     .help = "where the host's / is mounted, for an agent in a container"},
    {"host-name", 0, "NAME", SETS(set_text, host_name),
     .help = "the host's name in the data [this machine's]"},
    {"verbose", 'v', SETS(set_switch, verbose), .help = "say more on stderr"},
    {"config", 0, "FILE",
     .help = "read options from lines such as \"freq = 99\";\n"
             "the command line wins"},
    {"help", 'h', .help = "show this help"},
    {"stacks", .letter = 'g'}, /* perf's flag for what is always done */
    {},
};

const struct option_row *option_row_find(const char *name)
{
    for (const struct option_row *row = option_rows; row->name; row++)
        if (g_str_equal(row->name, name))
            return row;
    return NULL;
}

const char *option_row_default(const struct option_row *row, gboolean record)
{
    return record && row->record_default ? row->record_default : row->agent_default;
}

gboolean option_row_apply(const struct option_row *row, struct options *options, const char *value,
                          GError **error)
{
    return !row->set || row->set((char *)options + row->field, value, row, error);
}

/* How many characters of the longer name lie outside the two names' common start and end. */
static size_t difference(const char *a, const char *b)
{
    size_t a_length = strlen(a), b_length = strlen(b), shorter = MIN(a_length, b_length);
    size_t head = 0, tail = 0;
    while (head < shorter && a[head] == b[head])
        head++;
    while (head + tail < shorter && a[a_length - 1 - tail] == b[b_length - 1 - tail])
        tail++;
    if (head == shorter && head >= 4)
        return 2; /* "frequency", "metrics" */
    return MAX(a_length, b_length) - head - tail;
}

const char *option_row_suggest(const char *typed)
{
    const char *best = NULL;
    size_t least = MIN(3, strlen(typed));
    for (const struct option_row *row = option_rows; row->name; row++) {
        if (row->help && difference(typed, row->name) < least) {
            least = difference(typed, row->name);
            best = row->name;
        }
    }
    return best;
}
