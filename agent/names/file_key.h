/* Tells, without reading it all, whether an open file is one that was seen before, unchanged. */
#pragma once

#include "lib/elf/elf_file.h"

struct file_key {
    char id[CONTENT_ID_SIZE];
    uint64_t size, modified_ns;
    gboolean by_content; /* the file is small, and `id` depends on nothing but all its bytes */
    gboolean settled;    /* its last change is so long ago that another one would alter `id` */
};

/* Fails for all but a regular ELF file under ELF_MAX_BYTES. */
gboolean file_key_read(int fd, struct file_key *key, GError **error);

/* Whether the file was written to since. Its key also changes when it is renamed or deleted. */
gboolean file_was_rewritten(int fd, const struct file_key *key);

/*
 * Whether the file is small and in the page cache. Only the size counts for a file that this
 * process neither owns nor may write: mincore() calls all its pages resident.
 */
gboolean file_is_quick_to_read(int fd, uint64_t size);

/*
 * Anyone can make a file with another's content id. So the cache goes by `entry`, the same hash
 * under a secret of its own.
 */
struct file_ids {
    char content[CONTENT_ID_SIZE];
    char entry[CONTENT_ID_SIZE];
};

/* Copies a file, and hashes the copy, which no one else can change. Failure sets errno. */
gboolean file_snapshot(int fd, int copy_fd, uint64_t size, const char secret[CONTENT_ID_SIZE],
                       struct file_ids *ids);

/* Ids in the form of a content id: a slow one for which no collision can be made, and a new one. */
void strong_id_compute(const void *data, size_t size, char id[CONTENT_ID_SIZE]);
void random_id(char id[CONTENT_ID_SIZE]);

/* Whether CONTENT_ID_SIZE untrusted bytes have that form. */
gboolean id_is_sound(const char *id);
