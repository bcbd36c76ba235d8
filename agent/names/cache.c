#include "agent/names/cache.h"

#include "lib/base/error.h"
#include "lib/base/numbers.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define SUBFOLDER "files"
#define SECRET_NAME "secret"
#define COPY_SUFFIX ".elf"
#define DRAFT_SUFFIX ".draft"
#define ENTRY_OVERHEAD_BYTES 4096
#define TOUCH_AFTER_S 60 /* so that steady use does not write to the disk all the time */
#define ABANDONED_AFTER_S 600
#define BUILDER_DIGITS 12

enum half {
    HALF_COPIES,
    HALF_RESULTS,
    HALVES,
};

struct cache {
    int fd;
    char *path;
    char *builder; /* tells this build's results from another's, whose formats may differ */
    char secret[CONTENT_ID_SIZE];
    uint64_t half_bytes;
    /* What may be added before the folder is measured again; at first 0. */
    uint64_t room_bytes[HALVES];
};

struct listed {
    char *name;
    uint64_t bytes;
    struct timespec used;
};

static char *entry_name(const struct cache *cache, enum cache_kind kind, const char *id)
{
    static const char *const suffixes[] = {[CACHE_COPY] = COPY_SUFFIX, [CACHE_TABLE] = ".table",
                                           [CACHE_LINK] = ".link",     [CACHE_NAMES] = ".names",
                                           [CACHE_KEY] = ".key",       [CACHE_OWNER] = ".owner"};

    if (kind == CACHE_COPY || kind == CACHE_KEY || kind == CACHE_OWNER)
        return g_strconcat(id, suffixes[kind], NULL);
    return g_strconcat(id, "-", cache->builder, suffixes[kind], NULL);
}

static char *name_builder(void)
{
    g_autoptr(elf_file) self = elf_file_open("/proc/self/exe", NULL);
    return self && *self->build_id ? g_strndup(self->build_id, BUILDER_DIGITS)
                                   : g_strdup(LOOKBACK_VERSION);
}

/* Small records are symbolic links, which appear whole and are read in one call. */
static gboolean read_ids(int folder_fd, const char *name, char *first, char *second)
{
    char target[2 * CONTENT_ID_SIZE] = "";

    if (readlinkat(folder_fd, name, target, sizeof(target) - 1) < 0)
        return FALSE;
    g_strlcpy(first, target, CONTENT_ID_SIZE);
    if (second)
        g_strlcpy(second, target + CONTENT_ID_SIZE - 1, CONTENT_ID_SIZE);
    return id_is_sound(first) && (!second || id_is_sound(second));
}

/* The folder's secret, or else this one becomes it. */
static void agree_on_secret(struct cache *cache)
{
    char stored[CONTENT_ID_SIZE];

    if (symlinkat(cache->secret, cache->fd, SECRET_NAME) &&
        read_ids(cache->fd, SECRET_NAME, stored, NULL))
        g_strlcpy(cache->secret, stored, CONTENT_ID_SIZE);
}

struct cache *cache_open(const char *folder, uint64_t max_bytes, GError **error)
{
    g_autofree char *path = g_build_filename(folder, SUBFOLDER, NULL);
    auto_fd int fd = -1;
    struct stat status;

    if (g_mkdir_with_parents(path, 0700) ||
        (fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) < 0 ||
        fstat(fd, &status) || faccessat(fd, ".", W_OK, AT_EACCESS)) {
        fail(error, "cannot use the cache %s: %s; choose another with --cache-dir", path,
             g_strerror(errno));
        return NULL;
    }
    if (status.st_uid != geteuid() || status.st_mode & (S_IRWXG | S_IRWXO)) {
        fail(error, "the cache %s is not private to this user; choose another with --cache-dir",
             path);
        return NULL;
    }
    struct cache *cache = g_new(struct cache, 1);
    *cache = (struct cache){.fd = g_steal_fd(&fd),
                            .path = g_steal_pointer(&path),
                            .builder = name_builder(),
                            .half_bytes = max_bytes / HALVES};
    random_id(cache->secret);
    agree_on_secret(cache);
    return cache;
}

void cache_close(struct cache *cache)
{
    close(cache->fd);
    g_free(cache->path);
    g_free(cache->builder);
    g_free(cache);
}

uint64_t cache_max_copy_bytes(const struct cache *cache)
{
    return cache->half_bytes - MIN(cache->half_bytes, ENTRY_OVERHEAD_BYTES);
}

static void clear_listed(void *listed)
{
    g_free(((struct listed *)listed)->name);
}

static int compare_latest_first(const void *a, const void *b)
{
    const struct timespec *left = &((const struct listed *)a)->used;
    const struct timespec *right = &((const struct listed *)b)->used;

    return COMPARE(right->tv_sec, left->tv_sec) ?: COMPARE(right->tv_nsec, left->tv_nsec);
}

/* It deletes the drafts that a killed agent left. Names that are not the cache's are left out. */
static GArray *list_half(const struct cache *cache, enum half half)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(struct listed));
    DIR *folder = fdopendir(openat(cache->fd, ".", O_RDONLY | O_CLOEXEC));
    struct stat status;

    g_array_set_clear_func(entries, clear_listed);
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (strspn(name, "0123456789abcdef") != CONTENT_ID_SIZE - 1 || !strchr(name, '.') ||
            g_str_has_suffix(name, COPY_SUFFIX) != (half == HALF_COPIES) ||
            fstatat(cache->fd, name, &status, AT_SYMLINK_NOFOLLOW))
            continue;
        if (!g_str_has_suffix(name, DRAFT_SUFFIX)) {
            struct listed listed = {g_strdup(name), status.st_size + ENTRY_OVERHEAD_BYTES,
                                    status.st_mtim};
            g_array_append_val(entries, listed);
        } else if (time(NULL) - status.st_mtime > ABANDONED_AFTER_S) {
            unlinkat(cache->fd, name, 0);
        }
    }
    g_clear_pointer(&folder, closedir);
    g_array_sort(entries, compare_latest_first);
    return entries;
}

/* Other agents add too, so it measures again after a sixteenth, and keeps that much free. */
static void make_room(struct cache *cache, enum half half, uint64_t bytes)
{
    uint64_t slack = cache->half_bytes / 16, total = bytes + ENTRY_OVERHEAD_BYTES;

    if (total <= cache->room_bytes[half]) {
        cache->room_bytes[half] -= total;
        return;
    }
    g_autoptr(GArray) entries = list_half(cache, half);
    cache->room_bytes[half] = MIN(slack, cache->half_bytes - MIN(total, cache->half_bytes));
    for (guint i = 0; i < entries->len; i++) {
        const struct listed *entry = &g_array_index(entries, struct listed, i);
        total += entry->bytes;
        if (total + slack > cache->half_bytes)
            unlinkat(cache->fd, entry->name, 0);
    }
}

static gboolean mark_used(const struct cache *cache, const char *name, struct stat *status)
{
    if (fstatat(cache->fd, name, status, AT_SYMLINK_NOFOLLOW))
        return FALSE;
    if (llabs(time(NULL) - status->st_mtime) > TOUCH_AFTER_S)
        utimensat(cache->fd, name, NULL, AT_SYMLINK_NOFOLLOW);
    return TRUE;
}

int cache_get(struct cache *cache, enum cache_kind kind, const char *id, uint64_t *size)
{
    g_autofree char *name = entry_name(cache, kind, id);
    struct stat status;

    if (!mark_used(cache, name, &status))
        return -1;
    if (size)
        *size = status.st_size;
    return openat(cache->fd, name, O_RDONLY | O_CLOEXEC);
}

gboolean cache_link_copy(struct cache *cache, const char *entry, int folder_fd, const char *name)
{
    g_autofree char *own_name = entry_name(cache, CACHE_COPY, entry);
    return !linkat(cache->fd, own_name, folder_fd, name, 0);
}

const char *cache_secret(const struct cache *cache)
{
    return cache->secret;
}

static gboolean read_record(struct cache *cache, enum cache_kind kind, const char *id, char *first,
                            char *second)
{
    g_autofree char *name = entry_name(cache, kind, id);
    struct stat status;

    return mark_used(cache, name, &status) && read_ids(cache->fd, name, first, second);
}

/* An existing record stays. */
static void add_record(struct cache *cache, enum cache_kind kind, const char *id, const char *first,
                       const char *second)
{
    g_autofree char *name = entry_name(cache, kind, id);
    g_autofree char *target = g_strconcat(first, second, NULL);

    if (!symlinkat(target, cache->fd, name))
        make_room(cache, HALF_RESULTS, 0);
}

gboolean cache_recall(struct cache *cache, const char *key, struct file_ids *ids)
{
    return read_record(cache, CACHE_KEY, key, ids->content, ids->entry);
}

void cache_remember(struct cache *cache, const char *key, const struct file_ids *ids)
{
    add_record(cache, CACHE_KEY, key, ids->content, ids->entry);
}

gboolean cache_find_entry(struct cache *cache, const char *content, char entry[CONTENT_ID_SIZE])
{
    return read_record(cache, CACHE_OWNER, content, entry, NULL);
}

void cache_claim(struct cache *cache, struct file_ids *ids)
{
    char owner[CONTENT_ID_SIZE];

    add_record(cache, CACHE_OWNER, ids->content, ids->entry, NULL);
    if (cache_find_entry(cache, ids->content, owner) && strcmp(owner, ids->entry) != 0) {
        g_strlcpy(ids->content, ids->entry, CONTENT_ID_SIZE);
        add_record(cache, CACHE_OWNER, ids->content, ids->entry, NULL);
    }
}

/* An operator may delete the folder to free the disk. */
static gboolean create_again(struct cache *cache)
{
    g_autofree char *parent = g_path_get_dirname(cache->path);
    g_autoptr(cache) fresh = cache_open(parent, 0, NULL);

    if (fresh)
        g_strlcpy(cache->secret, fresh->secret, CONTENT_ID_SIZE);
    return fresh && dup3(fresh->fd, cache->fd, O_CLOEXEC) >= 0;
}

struct draft *draft_new(struct cache *cache, GError **error)
{
    const int flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;
    char id[CONTENT_ID_SIZE];

    random_id(id);
    g_autofree char *name = g_strconcat(id, DRAFT_SUFFIX, NULL);
    int fd = openat(cache->fd, name, flags, 0600);

    if (fd < 0 && errno == ENOENT && create_again(cache))
        fd = openat(cache->fd, name, flags, 0600);
    if (fd < 0) {
        fail_errno(error, "cannot write to the cache %s", cache->path);
        return NULL;
    }
    struct draft *draft = g_new(struct draft, 1);
    *draft = (struct draft){cache, fd, g_steal_pointer(&name)};
    return draft;
}

void draft_free(struct draft *draft)
{
    if (draft->name)
        unlinkat(draft->cache->fd, draft->name, 0);
    close(draft->fd);
    g_free(draft->name);
    g_free(draft);
}

gboolean draft_commit(struct draft *draft, enum cache_kind kind, const char *id, GError **error)
{
    struct cache *cache = draft->cache;
    g_autofree char *name = entry_name(cache, kind, id);

    make_room(cache, kind == CACHE_COPY ? HALF_COPIES : HALF_RESULTS,
              lseek(draft->fd, 0, SEEK_END));
    if (renameat(cache->fd, draft->name, cache->fd, name))
        return fail_errno(error, "cannot write to the cache %s", cache->path);
    g_clear_pointer(&draft->name, g_free);
    return TRUE;
}
