#include "agent/files/finder.h"

#include "agent/files/catcher.h"
#include "agent/kernel/queries.h"
#include "agent/names/rooted.h"
#include "lib/base/error.h"

#include <fcntl.h>

struct finder {
    struct probes *probes;
    struct catcher *catcher;
    int host_root, proc;
    gboolean proc_has_host_pids;
};

static struct hold take_hold(const void *finder, const struct file_record *record)
{
    auto_fd int process = finder_open_process(finder, record->holders[HOLDER_THREAD]);
    char mapping[sizeof("map_files/-") + 32];

    g_snprintf(mapping, sizeof(mapping), "map_files/%llx-%llx", record->start, record->end);
    return (struct hold){.file = openat(process, mapping, O_PATH | O_CLOEXEC),
                         .root = openat(process, "root", O_PATH | O_CLOEXEC)};
}

struct finder *finder_new(struct probes *probes, const char *host_root, GError **error)
{
    auto_fd int root = open(host_root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    auto_fd int proc = root < 0 ? -1 : openat(root, "proc", O_PATH | O_DIRECTORY | O_CLOEXEC);
    char self[16] = "";

    if (proc < 0 || readlinkat(proc, "self", self, sizeof(self) - 1) < 0) {
        fail_errno(error, "cannot use /proc under %s", host_root);
        return NULL;
    }
    struct finder *finder = g_new(struct finder, 1);
    *finder = (struct finder){
        .probes = probes,
        .host_root = g_steal_fd(&root),
        .proc = g_steal_fd(&proc),
        .proc_has_host_pids = g_ascii_strtoll(self, NULL, 10) != getpid(),
    };
    if (!(finder->catcher = catcher_new(probes, take_hold, finder, error)))
        g_clear_pointer(&finder, finder_free);
    return finder;
}

void finder_free(struct finder *finder)
{
    g_clear_pointer(&finder->catcher, catcher_free);
    close(finder->host_root);
    close(finder->proc);
    g_free(finder);
}

void finder_tick(struct finder *finder)
{
    catcher_tick(finder->catcher);
}

int finder_open_process(const struct finder *finder, struct pid_pair pid)
{
    char name[16];

    g_snprintf(name, sizeof(name), "%u", finder->proc_has_host_pids ? pid.host : pid.local);
    return openat(finder->proc, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* Closes `candidate`, an O_PATH descriptor. */
static int open_if_same(const struct finder *finder, int candidate, const struct file_keys *wanted)
{
    auto_fd int owned = candidate;
    auto_fd int fd = owned < 0 ? -1 : reopen_regular(owned);
    struct file_keys keys;

    if (fd < 0 || !query_file_keys(finder->probes, fd, &keys))
        return -1;
    return keys.current == wanted->current || keys.current == wanted->unlinked ? g_steal_fd(&fd)
                                                                               : -1;
}

static int open_root(const struct finder *finder, const struct file_record *record, int holder)
{
    if (holder == HOLDERS)
        return fcntl(finder->host_root, F_DUPFD_CLOEXEC, 0);
    auto_fd int process = finder_open_process(finder, record->holders[holder]);
    return openat(process, "root", O_PATH | O_CLOEXEC);
}

int finder_open_file(const struct finder *finder, const struct file_record *record,
                     const char *path, int *root_fd)
{
    struct hold hold = catcher_take(finder->catcher, record);
    int fd = open_if_same(finder, hold.file, &record->keys);

    for (int holder = 0; holder <= HOLDERS; holder++) {
        *root_fd = holder == HOLDER_THREAD ? hold.root : open_root(finder, record, holder);
        if (fd < 0 && *root_fd >= 0)
            fd = open_if_same(finder, rooted_find(*root_fd, path, 0), &record->keys);
        if (fd >= 0)
            return fd;
        fd_clear(root_fd);
    }
    return -1;
}

char *reversed_path_text(const struct reversed_path *path)
{
    GString *text = g_string_new(NULL);

    for (size_t at = 0; at < path->size;) {
        size_t length = strnlen(path->names + at, path->size - at);
        g_string_prepend_len(text, path->names + at, (gssize)length);
        g_string_prepend_c(text, '/');
        at += length + 1;
    }
    if (!path->whole)
        g_string_prepend(text, "...");
    else if (!text->len)
        g_string_append_c(text, '/');
    return g_string_free(text, FALSE);
}
