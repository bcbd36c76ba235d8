#include "agent/store/inventory.h"

#include "lib/base/auto.h"
#include "lib/base/numbers.h"
#include "lib/base/units.h"
#include "lib/model/folder.h"
#include "lib/segment/summary.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define CONTENT_ID_LENGTH 32

/* A segment that a user saved under a name of their own is theirs. */
static gboolean is_segment_name(const char *name)
{
    int64_t start_ns;
    return segment_name_start(name, &start_ns);
}

/* A content id; with a suffix, a copy that was never finished. */
static gboolean is_binary_name(const char *name)
{
    return strspn(name, "0123456789abcdef") == CONTENT_ID_LENGTH &&
           (!name[CONTENT_ID_LENGTH] || name[CONTENT_ID_LENGTH] == '.');
}

static int open_subfolder(int folder_fd, gboolean binaries)
{
    return openat(folder_fd, binaries ? FOLDER_BINARIES : ".",
                  O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static void list_files(GArray *files, int folder_fd, gboolean binaries)
{
    auto_fd int fd = open_subfolder(folder_fd, binaries);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return;
    fd = -1;
    for (struct dirent *entry; (entry = readdir(folder));) {
        struct stat info;
        if (!(binaries ? is_binary_name : is_segment_name)(entry->d_name) ||
            fstatat(dirfd(folder), entry->d_name, &info, AT_SYMLINK_NOFOLLOW) < 0 ||
            !S_ISREG(info.st_mode))
            continue;
        struct stored_file file = {
            .path = g_strconcat(binaries ? FOLDER_BINARIES "/" : "", entry->d_name, NULL),
            .is_binary = binaries,
            .bytes = (uint64_t)info.st_size,
            .modified_ns = info.st_mtim.tv_sec * (int64_t)NS_PER_S + info.st_mtim.tv_nsec,
        };
        g_array_append_val(files, file);
    }
    closedir(folder);
}

static int compare_age(const void *left, const void *right)
{
    const struct stored_file *a = left, *b = right;
    return COMPARE(a->modified_ns, b->modified_ns) ?: strcmp(a->path, b->path);
}

static void stored_file_clear(void *file)
{
    g_free(((struct stored_file *)file)->path);
}

GArray *inventory_list(int folder_fd)
{
    GArray *files = g_array_new(FALSE, FALSE, sizeof(struct stored_file));
    g_array_set_clear_func(files, stored_file_clear);
    list_files(files, folder_fd, FALSE);
    list_files(files, folder_fd, TRUE);
    g_array_sort(files, compare_age);
    return files;
}

gboolean inventory_remove(int folder_fd, const struct stored_file *file)
{
    auto_fd int fd = open_subfolder(folder_fd, file->is_binary);
    g_autofree char *name = g_path_get_basename(file->path);
    return (fd >= 0 && unlinkat(fd, name, 0) == 0) || errno == ENOENT;
}
