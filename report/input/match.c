/* Whether a window or a task is in the selection. */
#include "report/input/selection.h"

#include "lib/base/text.h"

gboolean selection_has_window(const struct selection *selection, int64_t start_ns, int64_t end_ns)
{
    if (selection->overlapping)
        return MAX(end_ns - 1, start_ns) >= selection->since_ns && start_ns < selection->until_ns;
    int64_t middle_ns = start_ns + (end_ns - start_ns) / 2;
    return middle_ns >= selection->since_ns && middle_ns < selection->until_ns;
}

gboolean selection_lists(char **list, const char *name)
{
    if (!list || g_strv_contains((const char *const *)list, name))
        return TRUE;
    /* The list's items were trimmed, so a name's own outer spaces do not count either. */
    g_autofree char *shown = g_strstrip(text_printable(name));
    return !g_str_equal(shown, name) && g_strv_contains((const char *const *)list, shown);
}

static gboolean has_id(const GArray *ids, uint32_t id)
{
    for (guint i = 0; ids && i < ids->len; i++)
        if (g_array_index(ids, uint32_t, i) == id)
            return TRUE;
    return !ids;
}

gboolean cgroup_path_is_within(const char *path, const char *ancestor)
{
    size_t length = g_str_equal(ancestor, "/") ? 0 : strlen(ancestor);
    return strncmp(path, ancestor, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

static gboolean has_cgroup(char **ancestors, const char *path)
{
    for (char **ancestor = ancestors; ancestor && *ancestor; ancestor++)
        if (cgroup_path_is_within(path, *ancestor))
            return TRUE;
    return selection_lists(ancestors, path);
}

static gboolean has_container(char **list, const char *name, const char *id)
{
    for (char **item = list; item && *item; item++)
        if (strlen(*item) >= MIN_ID_PREFIX && g_str_has_prefix(id, *item))
            return TRUE;
    return selection_lists(list, name);
}

static gboolean labels_hold(const char *labels, const char *key, size_t key_length,
                            const char *value)
{
    g_autofree char *all = g_strconcat("\n", labels, NULL);
    g_autofree char *line = g_strdup_printf("\n%.*s=%s\n", (int)key_length, key, value);
    return strstr(all, line) != NULL;
}

/* Values given for one key are alternatives. All else must hold together. */
static gboolean has_labels(char **wanted, const char *labels)
{
    for (char **label = wanted; label && *label; label++) {
        size_t length = strcspn(*label, "=");
        if (length && (*label)[length - 1] == '!') {
            if (labels_hold(labels, *label, length - 1, *label + length + 1))
                return FALSE;
            continue;
        }
        gboolean found = FALSE;
        for (char **other = wanted; *other && !found; other++)
            found = strncmp(*other, *label, length + 1) == 0 &&
                    labels_hold(labels, *label, length, *other + length + 1);
        if (!found)
            return FALSE;
    }
    return TRUE;
}

gboolean selection_has_origin(const struct selection *selection, const struct catalog *catalog,
                              origin_id origin)
{
    const struct origin *entry = &catalog->origins[origin];
    return selection_lists(selection->hosts, catalog->strings[entry->host]) &&
           has_labels(selection->labels, catalog->strings[entry->labels]);
}

gboolean selection_has_scope(const struct selection *selection, const struct catalog *catalog,
                             task_id task)
{
    const char **strings = catalog->strings;
    const struct task *entry = &catalog->tasks[task];
    const struct cgroup *cgroup = &catalog->cgroups[entry->cgroup];
    return has_id(selection->pids, entry->tgid) && has_id(selection->tids, entry->tid) &&
           has_cgroup(selection->cgroups, strings[cgroup->path]) &&
           selection_lists(selection->units, strings[cgroup->unit]) &&
           has_container(selection->containers, strings[cgroup->container],
                         strings[cgroup->container_id]) &&
           selection_lists(selection->pods, strings[cgroup->pod]) &&
           selection_lists(selection->namespaces, strings[cgroup->pod_namespace]) &&
           selection_has_origin(selection, catalog, entry->origin);
}

gboolean selection_has_task(const struct selection *selection, const struct catalog *catalog,
                            task_id task)
{
    return selection_has_scope(selection, catalog, task) &&
           selection_lists(selection->comms, catalog->strings[catalog->tasks[task].comm]);
}

gboolean event_modifies(const char *event, const char *name)
{
    return g_str_has_prefix(event, name) && event[strlen(name)] == ':';
}

gboolean event_is_chosen(const char *event, char **names)
{
    gboolean in_wall = g_str_equal(event, EVENT_CPU_CLOCK) || g_str_equal(event, EVENT_OFF_CPU);
    for (char **name = names; name && *name; name++)
        if (event_modifies(event, *name) || (in_wall && g_str_equal(*name, EVENT_WALL)))
            return TRUE;
    return selection_lists(names, event);
}
