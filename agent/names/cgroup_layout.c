#include "agent/names/cgroup_layout.h"

#include <string.h>

#define HEX_DIGITS "0123456789abcdef"
#define UID_LENGTH 36
#define STATIC_POD_UID_LENGTH 32

/*
 * "ID" with cgroupfs; "RUNTIME-ID.scope" with systemd; "SLICE:RUNTIME:ID" where the kubelet and
 * the runtime disagree on the driver. conmon, which watches a container, is not in it.
 */
static char *container_id_in(const char *name)
{
    size_t end = strlen(name) - (g_str_has_suffix(name, ".scope") ? strlen(".scope") : 0);
    if (end < CONTAINER_ID_LENGTH || strstr(name, "conmon-"))
        return NULL;
    const char *id = name + end - CONTAINER_ID_LENGTH;
    if (strspn(id, HEX_DIGITS) != CONTAINER_ID_LENGTH || (id > name && !strchr("-:", id[-1])))
        return NULL;
    return g_strndup(id, CONTAINER_ID_LENGTH);
}

/* "podUID" with cgroupfs; "kubepods-QOS-podUID.slice", with "_" for "-" in UID, with systemd. */
static char *pod_uid_in(const char *name)
{
    const char *mark = g_str_has_prefix(name, "pod") ? name : g_strrstr(name, "-pod");
    if (!mark)
        return NULL;
    const char *uid = strchr(mark, 'd') + 1;
    size_t length = strspn(uid, HEX_DIGITS "-_");
    if (length != UID_LENGTH && length != STATIC_POD_UID_LENGTH)
        return NULL;
    return g_strdelimit(g_strndup(uid, length), "_", '-');
}

static gboolean is_unit(const char *name)
{
    static const char *const suffixes[] = {".service", ".scope", ".socket", ".mount", ".swap"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (g_str_has_suffix(name, suffixes[i]))
            return TRUE;
    return FALSE;
}

static void replace(char **field, char *value)
{
    if (!value)
        return;
    g_free(*field);
    *field = value;
}

void cgroup_layout_parse(struct cgroup_layout *layout, const char *path)
{
    *layout = (struct cgroup_layout){};
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; *name; name++) {
        /* Below a container, units belong to its systemd and not to the host's. */
        if (is_unit(*name) && !layout->container_id)
            replace(&layout->unit, g_strdup(*name));
        replace(&layout->pod_uid, pod_uid_in(*name));
        char *id = container_id_in(*name);
        if (id && !layout->outer_container_id)
            layout->outer_container_id = g_steal_pointer(&layout->container_id);
        replace(&layout->container_id, id);
    }
}

void cgroup_layout_clear(struct cgroup_layout *layout)
{
    g_free(layout->unit);
    g_free(layout->container_id);
    g_free(layout->outer_container_id);
    g_free(layout->pod_uid);
}
