#include "report/hist/keys.h"

#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/model/data_source.h"
#include "lib/model/table.h"
#include "report/c2c/names.h"
#include "report/input/time.h"

#include <inttypes.h>

static const char *known(const struct key_query *query, string_id string)
{
    return string ? profile_text(query->dataset->profile, string) : KEY_TEXT_NONE;
}

static const char *printable(const struct key_query *query, const char *raw)
{
    g_autofree char *text = text_printable(raw);
    return dataset_intern(query->dataset, text);
}

static const struct task *task_of(const struct key_query *query)
{
    return &query->dataset->catalog->tasks[query->point.sample->task];
}

static const struct cgroup *cgroup_of(const struct key_query *query)
{
    return &query->dataset->catalog->cgroups[task_of(query)->cgroup];
}

static const struct origin *origin_of(const struct key_query *query)
{
    return &query->dataset->catalog->origins[task_of(query)->origin];
}

static const char *comm_text(const struct key_query *query)
{
    return known(query, task_of(query)->comm);
}

static const char *pid_text(const struct key_query *query)
{
    return dataset_printf(query->dataset, "%d:%s", (int)task_of(query)->tid, comm_text(query));
}

static const char *tgid_text(const struct key_query *query)
{
    const struct task *task = task_of(query);
    return dataset_printf(query->dataset, "%d:%s", (int)task->tgid,
                          known(query, task->leader_comm));
}

static const char *cgroup_text(const struct key_query *query)
{
    return known(query, cgroup_of(query)->path);
}

static const char *unit_text(const struct key_query *query)
{
    return known(query, cgroup_of(query)->unit);
}

/* A container whose name is unknown goes by its short id, as in `docker ps`. */
static const char *container_text(const struct key_query *query)
{
    const struct cgroup *cgroup = cgroup_of(query);
    if (cgroup->container || !cgroup->container_id)
        return known(query, cgroup->container);
    g_autofree char *id = g_strndup(query->dataset->catalog->strings[cgroup->container_id], 12);
    return printable(query, id);
}

static const char *pod_text(const struct key_query *query)
{
    return known(query, cgroup_of(query)->pod);
}

static const char *namespace_text(const struct key_query *query)
{
    return known(query, cgroup_of(query)->pod_namespace);
}

static const char *host_text(const struct key_query *query)
{
    return known(query, origin_of(query)->host);
}

static const char *label_text(const struct key_query *query)
{
    g_autofree char *start = g_strconcat(query->key->name + strlen(LABEL_PREFIX), "=", NULL);
    g_auto(GStrv) labels =
        g_strsplit(query->dataset->catalog->strings[origin_of(query)->labels], "\n", -1);
    for (char **label = labels; *label; label++) {
        if (g_str_has_prefix(*label, start))
            return printable(query, *label + strlen(start));
    }
    return KEY_TEXT_NONE;
}

static uint64_t state_identity(const struct key_query *query)
{
    return query->point.sample->state;
}

static const char *state_text(const struct key_query *query)
{
    uint64_t state = state_identity(query);
    return state <= STATE_RUNNABLE ? task_state_names[state] : KEY_TEXT_NONE;
}

static uint64_t time_identity(const struct key_query *query)
{
    const GArray *slices = query->dataset->profile->slices;
    return g_array_index(slices, struct span, query->point.sample->slice).start_ns;
}

static const char *time_text(const struct key_query *query)
{
    uint64_t quantum_ns = query->dataset->options.profile.time_quantum_ns;
    gboolean fractions = quantum_ns % NS_PER_S && !query->dataset->coarse_slices;
    g_autofree char *text =
        time_format((int64_t)time_identity(query), fractions ? "%F %T.%f" : "%F %T");
    if (fractions && quantum_ns % NS_PER_MS == 0)
        text[strlen(text) - strlen("000")] = '\0';
    return dataset_intern(query->dataset, text);
}

static const struct function *function_of(const struct key_query *query)
{
    return catalog_frame_function(query->dataset->catalog, query->point.frame);
}

static gboolean in_kernel(const struct dataset *dataset, frame_id frame)
{
    return catalog_frame_object(dataset->catalog, frame)->kind == OBJECT_KERNEL;
}

static const char *dso_text(const struct key_query *query)
{
    return profile_object_name(query->dataset->profile, function_of(query)->object);
}

static const char *symbol_text(const struct key_query *query)
{
    struct dataset *dataset = query->dataset;
    const char *name = profile_function_name(dataset->profile,
                                             dataset->catalog->frames[query->point.frame].function);
    return function_is_inlined(function_of(query)) ? dataset_printf(dataset, "%s (inlined)", name)
                                                   : name;
}

/* By name, so that one function is one row across builds and boots, with nothing demangled. */
static uint64_t symbol_identity(const struct key_query *query)
{
    const struct function *function = function_of(query);
    if (!function->name)
        return (uintptr_t)dataset_intern(query->dataset, symbol_text(query)) << 1 | 1;
    return (uint64_t)function->name << 3 | function_is_inlined(function) << 2 |
           in_kernel(query->dataset, query->point.frame) << 1;
}

static const char *symoff_text(const struct key_query *query)
{
    const struct function *function = function_of(query);
    if (!function->object || function_is_inlined(function))
        return symbol_text(query);
    uint64_t offset = query->dataset->catalog->frames[query->point.frame].offset;
    if (!function->name)
        return dataset_printf(query->dataset, "%s+0x%" PRIx64, dso_text(query), offset);
    return dataset_printf(query->dataset, "%s+0x%" PRIx64, symbol_text(query),
                          offset - function->offset);
}

static const char *file_text(const struct key_query *query, const char *path)
{
    const char *slash = query->dataset->options.full_source_path ? NULL : strrchr(path, '/');
    return printable(query, slash ? slash + 1 : path);
}

static const char *srcfile_text(const struct key_query *query)
{
    const char *path = debug_frame_location(query->dataset->debug, query->point.frame).file;
    return path ? file_text(query, path) : MARKER_UNKNOWN;
}

static const char *srcline_text(const struct key_query *query)
{
    struct source_location at = debug_frame_location(query->dataset->debug, query->point.frame);
    if (!at.file)
        return symoff_text(query);
    return dataset_printf(query->dataset, "%s:%u", file_text(query, at.file), at.line);
}

static const char *call_site_text(const struct key_query *query)
{
    if (!debug_frame_location(query->dataset->debug, query->point.frame).file)
        return symoff_text(query);
    return dataset_printf(query->dataset, "%s %s", symbol_text(query), srcline_text(query));
}

const struct sort_key sort_key_call_site = {
    .name = "call_site", .scope = SCOPE_FRAME, .needs = NEED_OFFSETS, .text = call_site_text};

static struct key_query parent_query(const struct key_query *query)
{
    struct key_query parent = *query;
    parent.point.frame = dataset_parent(query->dataset, query->point.sample->stack);
    return parent;
}

static const char *parent_text(const struct key_query *query)
{
    struct key_query parent = parent_query(query);
    return parent.point.frame ? symbol_text(&parent) : KEY_TEXT_OTHER;
}

static uint64_t parent_identity(const struct key_query *query)
{
    struct key_query parent = parent_query(query);
    return parent.point.frame ? symbol_identity(&parent) : 0;
}

static const struct access *access_of(const struct key_query *query)
{
    return dataset_access(query->dataset, query->point.sample);
}

static const char *data_text(const struct key_query *query)
{
    struct dataset *dataset = query->dataset;
    g_autofree char *name = access_data_name(dataset->profile, dataset->debug, access_of(query));
    return dataset_intern(dataset, name);
}

static uint64_t data_identity(const struct key_query *query)
{
    const struct access *access = access_of(query);
    uint64_t place[] = {access->region, access->object,
                        access->object ? access->data_offset : access->address};
    return XXH3_64bits(place, sizeof place);
}

static const char *line_text(const struct key_query *query)
{
    struct dataset *dataset = query->dataset;
    g_autofree char *name = access_line_name(dataset->profile, dataset->debug, access_of(query));
    return dataset_intern(dataset, name);
}

/* One address in two processes is two lines, and a shared line is one at any address. */
static uint64_t line_identity(const struct key_query *query)
{
    const struct access *access = access_of(query);
    uint64_t place[] = {task_of(query)->origin, access->space, access->position / CACHE_LINE};
    return XXH3_64bits(place, sizeof place);
}

static const char *level_text(const struct key_query *query)
{
    return data_source_level_name(access_of(query)->data_src);
}

static const char *snoop_text(const struct key_query *query)
{
    return data_source_snoop_name(access_of(query)->data_src);
}

const struct sort_key sort_key_table[] = {
    {"comm", "Command", SCOPE_TASK, NEED_COMMS, comm_text, NULL, "the thread's name"},
    {"pid", "Pid:Command", SCOPE_TASK, NEED_THREADS | NEED_COMMS, pid_text, NULL,
     "the thread, as TID:COMM"},
    {"tgid", "Tgid:Command", SCOPE_TASK, NEED_THREADS, tgid_text, NULL,
     "the process, as TGID:COMM with its leader's name"},
    {"dso", "Shared Object", SCOPE_FRAME, 0, dso_text, NULL, "the program, library or module"},
    {"symbol", "Symbol", SCOPE_FRAME, 0, symbol_text, symbol_identity, "the function"},
    {"symoff", "Symbol Offset", SCOPE_FRAME, NEED_OFFSETS, symoff_text, NULL,
     "the instruction, as FUNCTION+OFFSET"},
    {"srcline", "Source:Line", SCOPE_FRAME, NEED_OFFSETS, srcline_text, NULL,
     "the source file and line"},
    {"srcfile", "Source File", SCOPE_FRAME, NEED_OFFSETS, srcfile_text, NULL, "the source file"},
    {"parent", "Parent symbol", SCOPE_SAMPLE, NEED_CALLERS, parent_text, parent_identity,
     "the innermost function that matches --parent"},
    {"time", "Time", SCOPE_SAMPLE, NEED_TIME, time_text, time_identity,
     "local time, in steps of --time-quantum"},
    {"state", "State", SCOPE_SAMPLE, 0, state_text, state_identity,
     "running, sleeping, uninterruptible or runnable"},
    {"cgroup", "Cgroup", SCOPE_TASK, NEED_CGROUPS, cgroup_text, NULL, "the cgroup's path"},
    {"unit", "Unit", SCOPE_TASK, NEED_CGROUPS, unit_text, NULL, "the systemd unit"},
    {"container", "Container", SCOPE_TASK, NEED_CGROUPS, container_text, NULL,
     "the container's name, or its short id"},
    {"pod", "Pod", SCOPE_TASK, NEED_CGROUPS, pod_text, NULL, "the Kubernetes pod"},
    {"namespace", "Namespace", SCOPE_TASK, NEED_CGROUPS, namespace_text, NULL,
     "the pod's namespace"},
    {"host", "Host", SCOPE_TASK, NEED_ORIGINS, host_text, NULL, "the host's name"},
    {LABEL_PREFIX "KEY", "Label", SCOPE_TASK, NEED_LABELS, label_text, NULL,
     "the value of the agent's --label KEY"},
    {"symbol_daddr", "Data Symbol", SCOPE_SAMPLE, NEED_ACCESSES, data_text, data_identity,
     "with -e mem: the data"},
    {"dcacheline", "Data Cacheline", SCOPE_SAMPLE, NEED_ACCESSES, line_text, line_identity,
     "with -e mem: the data's cache line"},
    {"mem", "Memory access", SCOPE_SAMPLE, NEED_ACCESSES, level_text, NULL,
     "with -e mem from a memory PMU: where the access was served"},
    {"snoop", "Snoop", SCOPE_SAMPLE, NEED_ACCESSES, snoop_text, NULL,
     "with -e mem from a memory PMU: the snoop's result"},
    {},
};

const struct sort_key *sort_key_named(const char *name)
{
    for (const struct sort_key *key = sort_key_table; key->name; key++)
        if (g_str_equal(key->name, name))
            return key;
    return NULL;
}

const char *sort_key_text(const struct sort_key *key, struct dataset *dataset, struct point point)
{
    return key->text(&(struct key_query){dataset, key, point});
}

uint64_t sort_key_identity(const struct sort_key *key, struct dataset *dataset, struct point point)
{
    struct key_query query = {dataset, key, point};
    return key->identity ? key->identity(&query)
                         : (uintptr_t)dataset_intern(dataset, key->text(&query));
}

const char *sort_key_tag(const struct sort_key *key, struct dataset *dataset, struct point point)
{
    if (key->text != symbol_text && key->text != symoff_text)
        return "";
    return in_kernel(dataset, point.frame) ? "[k] " : "[.] ";
}
