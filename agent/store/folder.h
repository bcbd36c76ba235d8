/* An output folder that this process has locked, and who may read what is put into it. */
#pragma once

#include "lib/base/auto.h"

#include <sys/types.h>

struct folder {
    char *path; /* absolute */
    int fd, lock_fd, binaries_fd;
    uid_t owner;     /* of new files; -1 leaves it */
    gid_t group;     /* likewise */
    mode_t mode;     /* of new folders */
    gboolean is_new; /* opening created it */
};

/*
 * Creates the folder if need be. An agent's data is for the group `lookback`, if there is one; a
 * single run's is for the user who called sudo.
 */
struct folder *folder_open(const char *path, gboolean single_run, GError **error);
/* For a single run, at an absolute path that no user chose: it may not be a symbolic link. */
struct folder *folder_open_exactly(const char *path, GError **error);

void folder_close(struct folder *folder);
DEFINE_AUTO(folder, folder_close)
/* The folder stays if it holds segments, binaries or anybody else's files. */
void folder_close_and_remove(struct folder *folder);
/* Closes a folder that was not needed after all, and removes it if it is new. */
void folder_abandon(struct folder *folder);

/* False once the folder, its lock or its binaries' folder was deleted or moved away. */
gboolean folder_is_intact(const struct folder *folder);

/* Hands a new file in the folder to its readers. */
void folder_share(const struct folder *folder, const char *name);

/* Replaces a small file in one step or, if the disk has no room for that, in place. */
void folder_write(const struct folder *folder, const char *name, const char *text);
