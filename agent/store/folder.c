#include "agent/store/folder.h"

#include "lib/base/error.h"
#include "lib/model/folder.h"
#include "lib/status/status.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define READERS_GROUP "lookback"
#define FILE_MODE 0640

static unsigned id_from_environment(const char *name)
{
    guint64 id;
    const char *text = g_getenv(name);
    if (geteuid() != 0 || !text || !g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32, &id, NULL))
        return -1U;
    return (unsigned)id;
}

/* Folders are set-group-id, so that every file made in them has the readers' group. */
static void choose_readers(struct folder *folder, gboolean single_run)
{
    const struct group *group = single_run ? NULL : getgrnam(READERS_GROUP);
    folder->owner = single_run ? id_from_environment("SUDO_UID") : -1U;
    folder->group = single_run ? id_from_environment("SUDO_GID") : group ? group->gr_gid : -1U;
    folder->mode = S_ISGID | (single_run ? 0700 : 0750);
}

/* Failure leaves the file more private than was meant, as on file systems without owners. */
static void give_away(const struct folder *folder, int fd, mode_t mode)
{
    gboolean given = fchown(fd, folder->owner, folder->group) == 0;
    fchmod(fd, given ? mode : mode & S_IRWXU);
}

void folder_share(const struct folder *folder, const char *name)
{
    auto_fd int fd = openat(folder->fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat info;
    /* A user's primary group may be everybody's, and the folder may be one that they all read. */
    if (fd >= 0 && fstat(fd, &info) == 0 && info.st_nlink == 1)
        give_away(folder, fd, folder->owner == -1U ? FILE_MODE : FILE_MODE & S_IRWXU);
}

static gboolean write_file(const struct folder *folder, const char *name, int flags,
                           const char *text)
{
    auto_fd int fd =
        openat(folder->fd, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC | flags, FILE_MODE);
    ssize_t size = (ssize_t)strlen(text);
    struct stat info;
    return fd >= 0 && fstat(fd, &info) == 0 && info.st_nlink == 1 &&
           write(fd, text, size) == size && ftruncate(fd, size) == 0;
}

void folder_write(const struct folder *folder, const char *name, const char *text)
{
    g_autofree char *draft = g_strconcat(".", name, ".new", NULL);
    if (write_file(folder, draft, O_CREAT | O_EXCL, text)) {
        folder_share(folder, draft);
        if (renameat(folder->fd, draft, folder->fd, name) == 0)
            return;
    }
    unlinkat(folder->fd, draft, 0);
    write_file(folder, name, 0, text);
}

/* A folder that was already there keeps its owner and mode. */
static int make_folder(const struct folder *folder, int parent_fd, const char *name, int flags,
                       gboolean *created)
{
    *created = mkdirat(parent_fd, name, S_IRWXU) == 0;
    if (!*created && errno != EEXIST)
        return -1;
    int fd = openat(parent_fd, name,
                    O_RDONLY | O_DIRECTORY | O_CLOEXEC | (*created ? O_NOFOLLOW : flags));
    if (fd >= 0 && *created)
        give_away(folder, fd, folder->mode);
    return fd;
}

static gboolean fail_unwritable(const char *path, GError **error)
{
    return fail(error, "cannot write to %s: %s; choose another folder with -o", path,
                g_strerror(errno));
}

/* A POSIX lock: children do not inherit it, and `status` can test it without taking it. */
static gboolean take_lock(struct folder *folder, GError **error)
{
    int flags = O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    folder->lock_fd = openat(folder->fd, FOLDER_LOCK, flags | O_CREAT | O_EXCL, FILE_MODE);
    if (folder->lock_fd >= 0)
        give_away(folder, folder->lock_fd, FILE_MODE);
    else if (errno == EEXIST)
        folder->lock_fd = openat(folder->fd, FOLDER_LOCK, flags);
    if (folder->lock_fd < 0)
        return fail_unwritable(folder->path, error);

    struct flock lock = {.l_type = F_WRLCK};
    if (fcntl(folder->lock_fd, F_SETLK, &lock) == 0)
        return TRUE;
    if ((errno != EAGAIN && errno != EACCES) || fcntl(folder->lock_fd, F_GETLK, &lock) < 0)
        return fail_errno(error, "cannot lock %s", folder->path);
    g_autofree char *pid = lock.l_pid > 0 ? g_strdup_printf(" (pid %d)", lock.l_pid) : g_strdup("");
    return fail(error, "another agent%s is writing to %s; stop it or choose another folder with -o",
                pid, folder->path);
}

static gboolean open_binaries(struct folder *folder, GError **error)
{
    folder->binaries_fd =
        make_folder(folder, folder->fd, FOLDER_BINARIES, O_NOFOLLOW, &(gboolean){});
    return folder->binaries_fd >= 0 || fail_unwritable(folder->path, error);
}

static struct folder *open_with_flags(const char *path, gboolean single_run, int flags,
                                      GError **error)
{
    g_autoptr(folder) folder = g_new0(struct folder, 1);
    folder->path = g_strdup(path);
    folder->lock_fd = folder->binaries_fd = -1;
    choose_readers(folder, single_run);
    folder->fd = make_folder(folder, AT_FDCWD, path, flags, &folder->is_new);
    if (folder->fd < 0 || faccessat(folder->fd, ".", W_OK, AT_EACCESS) < 0) {
        fail_unwritable(folder->path, error);
        return NULL;
    }
    if (!take_lock(folder, error) || !open_binaries(folder, error))
        return NULL;
    return g_steal_pointer(&folder);
}

/* The kernel resolves the parent: GLib alone would misread a ".." after a symbolic link. */
struct folder *folder_open(const char *path, gboolean single_run, GError **error)
{
    g_autofree char *copy = g_strdup(path), *name = g_path_get_basename(path);
    const char *parent = dirname(copy);
    g_autofree char *real_parent =
        g_mkdir_with_parents(parent, 0755) == 0 ? realpath(parent, NULL) : NULL;

    if (!real_parent) {
        fail_unwritable(path, error);
        return NULL;
    }
    g_autofree char *absolute = g_canonicalize_filename(name, real_parent);
    return open_with_flags(absolute, single_run, 0, error);
}

struct folder *folder_open_exactly(const char *path, GError **error)
{
    return open_with_flags(path, TRUE, O_NOFOLLOW, error);
}

void folder_close(struct folder *folder)
{
    fd_clear(&folder->binaries_fd);
    fd_clear(&folder->lock_fd);
    fd_clear(&folder->fd);
    g_free(folder->path);
    g_free(folder);
}

void folder_close_and_remove(struct folder *folder)
{
    unlinkat(folder->fd, FOLDER_BINARIES, AT_REMOVEDIR);
    unlinkat(folder->fd, STATUS_FILE, 0);
    unlinkat(folder->fd, FOLDER_LOCK, 0);
    rmdir(folder->path);
    folder_close(folder);
}

void folder_abandon(struct folder *folder)
{
    (folder->is_new ? folder_close_and_remove : folder_close)(folder);
}

static gboolean is_at(int fd, int parent_fd, const char *name)
{
    struct stat opened, named;
    return fstat(fd, &opened) == 0 && fstatat(parent_fd, name, &named, 0) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

gboolean folder_is_intact(const struct folder *folder)
{
    return is_at(folder->fd, AT_FDCWD, folder->path) &&
           is_at(folder->lock_fd, folder->fd, FOLDER_LOCK) &&
           is_at(folder->binaries_fd, folder->fd, FOLDER_BINARIES);
}
