/*
 * The private folder of copies, tables and indexes. Entries appear whole, by a rename, and never
 * change, so that several agents can share it without a lock. Any entry may vanish at any time.
 */
#pragma once

#include "agent/names/file_key.h"

enum cache_kind {
    CACHE_COPY,  /* by a file's entry id */
    CACHE_TABLE, /* likewise; empty if the file has no table */
    CACHE_LINK,  /* likewise: struct debug_link */
    CACHE_NAMES, /* by an id that stands for the entry and for its debug files */
    CACHE_KEY,   /* by a file's key: its ids */
    CACHE_OWNER, /* by content id: the entry id of the first file that had it */
};

struct cache;

struct cache *cache_open(const char *folder, uint64_t max_bytes, GError **error);
void cache_close(struct cache *cache);
DEFINE_AUTO(cache, cache_close)

/* Copies get half of the room, so that they cannot push out the rest, which is dearer to make. */
uint64_t cache_max_copy_bytes(const struct cache *cache);

/* Opens an entry for reading and marks it as used. -1 if there is none. */
int cache_get(struct cache *cache, enum cache_kind kind, const char *id, uint64_t *size);

/* Gives a copy a second name in another folder. */
gboolean cache_link_copy(struct cache *cache, const char *entry, int folder_fd, const char *name);

/* An id that only this cache's users know. */
const char *cache_secret(const struct cache *cache);

gboolean cache_recall(struct cache *cache, const char *key, struct file_ids *ids);
void cache_remember(struct cache *cache, const char *key, const struct file_ids *ids);

/* Reserves the content id for this entry. If it is taken, the entry id serves as both. */
void cache_claim(struct cache *cache, struct file_ids *ids);
gboolean cache_find_entry(struct cache *cache, const char *content, char entry[CONTENT_ID_SIZE]);

/* A file that may become an entry. */
struct draft {
    struct cache *cache;
    int fd;
    char *name;
};

struct draft *draft_new(struct cache *cache, GError **error);
/* Deletes the file, unless it became an entry. */
void draft_free(struct draft *draft);

gboolean draft_commit(struct draft *draft, enum cache_kind kind, const char *id, GError **error);
