#include "agent/kernel/scope.h"

#include "lib/base/error.h"

#include <errno.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <sys/vfs.h>

static gboolean is_cgroup(const char *path, long *magic)
{
    struct statfs fs;

    if (statfs(path, &fs) != 0 || !g_file_test(path, G_FILE_TEST_IS_DIR))
        return FALSE;
    *magic = fs.f_type;
    return *magic == CGROUP2_SUPER_MAGIC || *magic == CGROUP_SUPER_MAGIC;
}

/* Takes a folder, or a name as /proc/PID/cgroup and systemd print it. */
static char *find_cgroup(const struct options *options, long *magic)
{
    static const char *const mounts[] = {"sys/fs/cgroup", "sys/fs/cgroup/unified",
                                         "sys/fs/cgroup/perf_event"};

    if (is_cgroup(options->cgroup, magic))
        return g_strdup(options->cgroup);
    for (size_t i = 0; i < G_N_ELEMENTS(mounts); i++) {
        g_autofree char *path =
            g_build_filename(options->host_root, mounts[i], options->cgroup, NULL);
        if (is_cgroup(path, magic))
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* Each line of /proc/self/cgroup is "HIERARCHY:CONTROLLERS:PATH"; mount options name the same. */
static unsigned hierarchy_of_mount(const struct mntent *mount)
{
    g_autofree char *text = NULL;

    if (!g_file_get_contents("/proc/self/cgroup", &text, NULL, NULL))
        return 0;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit_set(*line, ":,", 3);
        if (g_strv_length(fields) == 3 && *fields[1] && hasmntopt(mount, fields[1]))
            return g_ascii_strtoull(fields[0], NULL, 10);
    }
    return 0;
}

static unsigned find_v1_hierarchy(dev_t device)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    unsigned hierarchy = 0;
    struct mntent *mount;
    struct stat root;

    if (!mounts)
        return 0;
    while (!hierarchy && (mount = getmntent(mounts)))
        if (g_str_equal(mount->mnt_type, "cgroup") && stat(mount->mnt_dir, &root) == 0 &&
            root.st_dev == device)
            hierarchy = hierarchy_of_mount(mount);
    endmntent(mounts);
    return hierarchy;
}

static gboolean resolve_cgroup(const struct options *options, struct settings *settings,
                               GError **error)
{
    long magic = 0;
    g_autofree char *path = find_cgroup(options, &magic);
    struct stat folder;

    if (!path || stat(path, &folder) != 0)
        return fail(error, "--cgroup %s: no such cgroup; give a folder under /sys/fs/cgroup",
                    options->cgroup);
    settings->scope = SCOPE_CGROUP;
    settings->cgroup_id = folder.st_ino;
    if (magic == CGROUP2_SUPER_MAGIC)
        return TRUE;
    settings->cgroup_hierarchy = find_v1_hierarchy(folder.st_dev);
    return settings->cgroup_hierarchy ||
           fail(error, "--cgroup %s: cannot tell its v1 hierarchy; give a cgroup v2 folder", path);
}

gboolean scope_is_command(const struct options *options)
{
    return options->command && !options->all_cpus && !options->cgroup && !options->pids->len;
}

gboolean scope_resolve(const struct options *options, struct settings *settings, GError **error)
{
    if (options->cgroup)
        return resolve_cgroup(options, settings, error);
    for (guint i = 0; i < options->pids->len; i++) {
        pid_t pid = g_array_index(options->pids, pid_t, i);
        auto_fd int process = pidfd_open(pid, 0);
        if (process >= 0)
            continue;
        if (errno == ESRCH)
            return fail(error, "--pid %d: no such process", pid);
        if (errno == EINVAL || errno == ENOENT)
            return fail(error, "--pid %d: not a process; for a thread, give its process's id", pid);
        return fail_errno(error, "--pid %d: cannot open the process", pid);
    }
    settings->scope = options->pids->len || scope_is_command(options) ? SCOPE_PIDS : SCOPE_HOST;
    return TRUE;
}
