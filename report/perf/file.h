/* What a mapping maps. */
#pragma once

#include "lib/names/perf_map.h"
#include "report/perf/recording.h"

enum perf_file_kind {
    FILE_BINARY, /* any file, and the vDSO */
    FILE_JIT,
    FILE_ANONYMOUS,
    FILE_STACK,
    FILE_KERNEL,
    FILE_MODULE,
    FILE_KERNEL_SYMBOL, /* one function made at run time, such as a BPF program */
};

/* What is not known is NULL or 0. It is compared as bytes, and so has no padding. */
struct perf_file_key {
    const char *path;
    const char *build_id;
    uint64_t device, inode, generation;
    uint64_t replaced;   /* another file had its path by the time that perf listed build ids */
    uint64_t start, end; /* of kernel code */
    uint64_t anchor;     /* the address of the symbol that the kernel's path ends in */
    uint64_t tgid;       /* of JIT code */
};

struct perf_file {
    struct perf_file_key key;
    enum perf_file_kind kind;
    uint32_t hash; /* of the key */

    /* Filled in when a sample first needs the file. */
    bool indexed, has_table;
    struct object object;
    struct perf_file *holder; /* of what follows: itself, or the first file of the same build */
    struct elf_file *elf;
    struct symbol_index *symbols;
    struct perf_map *jit_symbols;
    GBytes *table;
};

/* Whether its offsets are addresses. */
static inline bool perf_file_is_addressed(const struct perf_file *file)
{
    return file->kind != FILE_BINARY;
}

/* From the file's own record or from the recording's list. NULL if neither has one. */
static inline const char *perf_file_build_id(const struct perf_recording *recording,
                                             const struct perf_file *file)
{
    if (file->key.replaced)
        return NULL;
    const char *path = file->kind == FILE_KERNEL ? PATH_KERNEL : file->key.path;
    return file->key.build_id ?: g_hash_table_lookup(recording->header->build_ids, path);
}
