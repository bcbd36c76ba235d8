#include "lib/status/status.h"

#include <string.h>

#define GROUP "agent"
#define FIGURE(member) #member, offsetof(struct status, member)

const struct status_figure status_figures[] = {
    {FIGURE(pid), NULL, NULL},
    {FIGURE(started_ns), "start_time_seconds", "When the agent started."},
    {FIGURE(updated_ns), "update_time_seconds", "When these figures were written."},
    {FIGURE(interval_ns), "interval_seconds", "The length of a window."},
    {FIGURE(frequency_hz), "frequency_hertz", "Samples a second on each CPU."},
    {FIGURE(cpu_ns), "cpu_seconds_total", "CPU time of the agent."},
    {FIGURE(children_cpu_ns), "children_cpu_seconds_total", "CPU time spent parsing binaries."},
    {FIGURE(bpf_cpu_ns), "bpf_cpu_seconds_total", "CPU time spent taking stacks in the kernel."},
    {FIGURE(resident_bytes), "resident_bytes", "Resident memory of the agent."},
    {FIGURE(map_bytes), "bpf_map_bytes", "Kernel memory of the BPF maps."},
    {FIGURE(unwind_bytes), "unwind_bytes", "Unwind tables in the kernel."},
    {FIGURE(unwind_max_bytes), "unwind_limit_bytes", "--unwind-memory."},
    {FIGURE(disk_bytes), "disk_bytes", "Segments and kept binaries."},
    {FIGURE(disk_max_bytes), "disk_limit_bytes", "--max-size."},
    {FIGURE(max_age_ns), "age_limit_seconds", "--max-age."},
    {FIGURE(windows_stored), "windows_total", "Windows stored."},
    {FIGURE(windows_dropped), "dropped_windows_total", "Windows that could not be written."},
    {FIGURE(samples_dropped), "dropped_samples_total", "The samples in those windows."},
    {},
};

static int compare_names(const void *a, const void *b, void *)
{
    return strcmp(a, b);
}

GTree *status_table_new(void)
{
    return g_tree_new_full(compare_names, NULL, g_free, g_free);
}

struct status *status_new(void)
{
    struct status *status = g_new0(struct status, 1);
    status->samples = status_table_new();
    status->tallies = status_table_new();
    status->features = status_table_new();
    return status;
}

void status_free(struct status *status)
{
    g_free(status->version);
    g_free(status->write_error);
    g_tree_unref(status->samples);
    g_tree_unref(status->tallies);
    g_tree_unref(status->features);
    g_free(status);
}

void status_count(GTree *counters, const char *name, uint64_t value)
{
    uint64_t *counter = g_tree_lookup(counters, name);
    if (counter)
        *counter += value;
    else
        g_tree_insert(counters, g_strdup(name), g_memdup2(&value, sizeof(value)));
}

uint64_t status_value(const struct status *status, const struct status_figure *figure)
{
    return G_STRUCT_MEMBER(uint64_t, status, figure->offset);
}

static void save_counters(GKeyFile *file, const char *group, GTree *counters)
{
    for (GTreeNode *node = g_tree_node_first(counters); node; node = g_tree_node_next(node))
        g_key_file_set_uint64(file, group, g_tree_node_key(node),
                              *(uint64_t *)g_tree_node_value(node));
}

char *status_to_text(const struct status *status)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_key_file_set_string(file, GROUP, "version", status->version);
    for (const struct status_figure *figure = status_figures; figure->key; figure++)
        g_key_file_set_uint64(file, GROUP, figure->key, status_value(status, figure));
    if (status->write_error)
        g_key_file_set_string(file, GROUP, "write_error", status->write_error);
    save_counters(file, "samples", status->samples);
    save_counters(file, "tallies", status->tallies);
    for (GTreeNode *node = g_tree_node_first(status->features); node; node = g_tree_node_next(node))
        g_key_file_set_string(file, "features", g_tree_node_key(node), g_tree_node_value(node));
    return g_key_file_to_data(file, NULL, NULL);
}

static void load_counters(GKeyFile *file, const char *group, GTree *counters)
{
    g_auto(GStrv) keys = g_key_file_get_keys(file, group, NULL, NULL);
    for (char **key = keys; key && *key; key++)
        status_count(counters, *key, g_key_file_get_uint64(file, group, *key, NULL));
}

struct status *status_load(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, STATUS_FILE, NULL);
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, error)) {
        g_prefix_error(error, "cannot read %s: ", path);
        return NULL;
    }
    struct status *status = status_new();
    status->version = g_key_file_get_string(file, GROUP, "version", NULL) ?: g_strdup("");
    status->write_error = g_key_file_get_string(file, GROUP, "write_error", NULL);
    for (const struct status_figure *figure = status_figures; figure->key; figure++)
        G_STRUCT_MEMBER(uint64_t, status, figure->offset) =
            g_key_file_get_uint64(file, GROUP, figure->key, NULL);
    load_counters(file, "samples", status->samples);
    load_counters(file, "tallies", status->tallies);
    g_auto(GStrv) names = g_key_file_get_keys(file, "features", NULL, NULL);
    for (char **name = names; name && *name; name++)
        g_tree_insert(status->features, g_strdup(*name),
                      g_key_file_get_string(file, "features", *name, NULL) ?: g_strdup(""));
    return status;
}
