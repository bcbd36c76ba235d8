/*
 * Turns files that processes have mapped into unwind tables and symbol indexes. A confined child
 * does the parsing; results, and a copy of each file, are cached by content. Everything here runs
 * on the default GMainContext and never blocks it for long.
 */
#pragma once

#include "lib/elf/symbol_index.h"

struct indexer;

struct indexer_options {
    const char *cache_dir;
    uint64_t cache_max_bytes;
};

/* The callbacks may run before indexer_submit() returns, as they do when the cache has the file. */
struct indexer_job {
    int fd;           /* the file, open for reading; the indexer closes it as soon as it can */
    int root_fd;      /* its process's root, for split debug files, or -1; closed likewise */
    const char *path; /* its name under that root; copied */
    gboolean idle;    /* it is mapped, but was not seen running: others go first */
    /* As early as possible, if there is a table: `table_fd`, borrowed, holds a checked one. */
    void (*on_table)(void *context, const char *content, int table_fd, uint64_t size);
    /*
     * Always, last, within a time limit. `content` is NULL if the file could not be read. `names`,
     * as long as a content id, stands for its symbols, which also depend on the debug files under
     * its root; it is NULL if there is an error.
     */
    void (*on_done)(void *context, const char *content, const char *names, const GError *error);
    void *context;
};

struct indexer *indexer_new(const struct indexer_options *options, GError **error);
/* Ends the children. Unfinished jobs get no callback. */
void indexer_free(struct indexer *indexer);
DEFINE_AUTO(indexer, indexer_free)

void indexer_submit(struct indexer *indexer, const struct indexer_job *job);

/* The unfinished job with this context, if there is one, is idle no longer. */
void indexer_hurry(struct indexer *indexer, const void *context);

/*
 * Maps a finished file's symbols. Cheap enough to repeat for each window. NULL if the cache has
 * dropped them: then submit the file again.
 */
struct symbol_index *indexer_open_symbols(struct indexer *indexer, const char *names);

/* The size of a finished file's copy; 0 if the cache has none. */
uint64_t indexer_size(struct indexer *indexer, const char *content);

/* Puts a finished file into the folder `binaries_fd` under its content id, or touches it there. */
gboolean indexer_keep(struct indexer *indexer, const char *content, int binaries_fd,
                      GError **error);

/*
 * Has a child answer `request` about a finished file, by recipes_answer(). `names` may be NULL. The
 * reply is borrowed and not trusted; it is NULL on failure, and may come before this returns.
 */
void indexer_run(struct indexer *indexer, const char *content, const char *names, GBytes *request,
                 void (*on_reply)(void *context, GBytes *reply), void *context);

/* The child is this program again. main() calls this first; it does not return in a child. */
void indexer_child_main(int argc, char **argv);
