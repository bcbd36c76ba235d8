#include "agent/names/runtime_files.h"

#include "agent/names/rooted.h"
#include "lib/base/auto.h"
#include "lib/base/text_file.h"

#include <fnmatch.h>
#include <jansson.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_FILE_BYTES (1 << 20)
#define MAX_NAME_LENGTH 253 /* Kubernetes's limit */
#define MAX_KEYS 4

struct lookup {
    int root_fd;
    const char *id;
    const char *path; /* the file that matched, under the root */
    struct container_names *names;
};

void container_names_clear(struct container_names *names)
{
    g_free(names->container);
    g_free(names->pod);
    g_free(names->pod_namespace);
}

static void fill(char **name, const char *value)
{
    if (!*name && value && *value)
        *name = g_strndup(value, MAX_NAME_LENGTH);
}

static char *path_of_fd(int fd)
{
    return g_strdup_printf("/proc/self/fd/%d", fd);
}

static json_t *load_json(const struct lookup *lookup)
{
    auto_fd int fd = rooted_find(lookup->root_fd, lookup->path, 0);
    struct stat info;
    if (fd < 0 || fstat(fd, &info) < 0 || !S_ISREG(info.st_mode))
        return NULL;
    g_autofree char *path = path_of_fd(fd);
    g_autofree char *text = text_file_read(path, MAX_FILE_BYTES, NULL);
    return text ? json_loads(text, 0, NULL) : NULL;
}

static void fill_from_keys(char **name, const json_t *object, const char *const keys[MAX_KEYS])
{
    for (int i = 0; i < MAX_KEYS && keys[i]; i++)
        fill(name, json_string_value(json_object_get(object, keys[i])));
}

/* The kubelet's labels, as CRI-O and cri-dockerd keep them, and containerd's annotations. */
static void read_labels(const json_t *labels, struct container_names *names)
{
    static const char *const container[MAX_KEYS] = {
        "io.kubernetes.container.name", "io.kubernetes.cri.container-name", "nerdctl/name"};
    static const char *const pod[MAX_KEYS] = {"io.kubernetes.pod.name",
                                              "io.kubernetes.cri.sandbox-name"};
    static const char *const pod_namespace[MAX_KEYS] = {"io.kubernetes.pod.namespace",
                                                        "io.kubernetes.cri.sandbox-namespace"};
    fill_from_keys(&names->container, labels, container);
    fill_from_keys(&names->pod, labels, pod);
    fill_from_keys(&names->pod_namespace, labels, pod_namespace);
    const char *type =
        json_string_value(json_object_get(labels, "io.kubernetes.cri.container-type"));
    if (g_strcmp0(type, "sandbox") == 0)
        fill(&names->container, "POD"); /* the other runtimes' name for the pause container */
}

static void read_oci_config(const struct lookup *lookup)
{
    json_auto_t *config = load_json(lookup);
    read_labels(json_object_get(config, "annotations"), lookup->names);
}

static void read_docker_config(const struct lookup *lookup)
{
    json_auto_t *config = load_json(lookup);
    read_labels(json_object_get(json_object_get(config, "Config"), "Labels"), lookup->names);
    const char *name = json_string_value(json_object_get(config, "Name"));
    fill(&lookup->names->container, name ? name + strspn(name, "/") : NULL);
}

static void read_docker_data_root(const struct lookup *lookup)
{
    json_auto_t *daemon = load_json(lookup);
    const char *folder = json_string_value(json_object_get(daemon, "data-root"));
    if (!folder)
        return;
    g_autofree char *path =
        g_build_filename(folder, "containers", lookup->id, "config.v2.json", NULL);
    read_docker_config(&(struct lookup){lookup->root_fd, lookup->id, path, lookup->names});
}

static void read_storage_list(const struct lookup *lookup)
{
    json_auto_t *list = load_json(lookup);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        if (g_strcmp0(json_string_value(json_object_get(entry, "id")), lookup->id) == 0)
            fill(&lookup->names->container,
                 json_string_value(json_array_get(json_object_get(entry, "names"), 0)));
    }
}

/* Kubernetes's names have no "_". */
static char **split_kubelet_name(const char *path)
{
    char **parts = g_strsplit(strrchr(path, '/') + 1, "_", -1);
    if (g_strv_length(parts) != 3)
        g_clear_pointer(&parts, g_strfreev);
    return parts;
}

/* POD_NAMESPACE_CONTAINER-ID.log */
static void read_container_log_name(const struct lookup *lookup)
{
    g_auto(GStrv) parts = split_kubelet_name(lookup->path);
    char *dash = parts ? strrchr(parts[2], '-') : NULL;
    if (!dash)
        return;
    *dash = '\0';
    fill(&lookup->names->pod, parts[0]);
    fill(&lookup->names->pod_namespace, parts[1]);
    fill(&lookup->names->container, parts[2]);
}

/* NAMESPACE_POD_UID */
static void read_pod_log_name(const struct lookup *lookup)
{
    g_auto(GStrv) parts = split_kubelet_name(lookup->path);
    if (!parts)
        return;
    fill(&lookup->names->pod_namespace, parts[0]);
    fill(&lookup->names->pod, parts[1]);
}

/* Looks in `folder` for names that match `entries`; "@" stands for the id. */
struct source {
    const char *folder, *entries, *rest;
    void (*read)(const struct lookup *lookup);
};

#define CONTAINERD_TASKS "containerd/io.containerd.runtime.v2.task"
#define STORAGE "containers/storage"

/* Only root writes these. The files of rootless runtimes are in homes, which may hang on NFS. */
static const struct source container_sources[] = {
    {"run/" CONTAINERD_TASKS, "*", "@/config.json", read_oci_config},
    {"run/k3s/" CONTAINERD_TASKS, "*", "@/config.json", read_oci_config},
    {"run/" STORAGE, "*-containers", "@/userdata/config.json", read_oci_config},
    {"var/lib", "docker", "containers/@/config.v2.json", read_docker_config},
    {"var/snap/docker/common", "var-lib-docker", "containers/@/config.v2.json", read_docker_config},
    {"etc/docker", "daemon.json", "", read_docker_data_root},
    {"var/log/containers", "*-@.log", "", read_container_log_name},
    {"var/lib/" STORAGE, "*-containers", "containers.json", read_storage_list},
    {"var/lib/" STORAGE, "*-containers", "volatile-containers.json", read_storage_list},
    {"run/" STORAGE, "*-containers", "volatile-containers.json", read_storage_list},
};

static char *with_id(const char *pattern, const char *id)
{
    GString *text = g_string_new(pattern);
    g_string_replace(text, "@", id, 0);
    return g_string_free(text, FALSE);
}

static void search(const struct source *source, struct lookup lookup)
{
    auto_fd int fd = rooted_find(lookup.root_fd, source->folder, 0);
    if (fd < 0)
        return;
    g_autofree char *folder_path = path_of_fd(fd);
    g_autofree char *entries = with_id(source->entries, lookup.id);
    g_autofree char *rest = with_id(source->rest, lookup.id);
    g_autoptr(GDir) folder = g_dir_open(folder_path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        if (fnmatch(entries, name, 0) != 0)
            continue;
        g_autofree char *path = g_build_filename(source->folder, name, rest, NULL);
        lookup.path = path;
        source->read(&lookup);
    }
}

void runtime_files_name_container(int root_fd, const char *id, struct container_names *names)
{
    for (size_t i = 0; i < G_N_ELEMENTS(container_sources) && !names->container; i++)
        search(&container_sources[i], (struct lookup){root_fd, id, NULL, names});
}

void runtime_files_name_pod(int root_fd, const char *uid, struct container_names *names)
{
    static const struct source pod_logs = {"var/log/pods", "*_@", "", read_pod_log_name};
    search(&pod_logs, (struct lookup){root_fd, uid, NULL, names});
}

gboolean runtime_files_have_task(int root_fd, const char *namespace_and_id)
{
    g_autofree char *path =
        g_build_filename("run", CONTAINERD_TASKS, namespace_and_id, "config.json", NULL);
    auto_fd int fd = rooted_find(root_fd, path, 0);
    return fd >= 0;
}
