/*
 * Where binaries and debug files are looked for. Each file is checked against the identity asked
 * for. $LOOKBACK_DEBUG_DIRS adds folders laid out like /usr/lib/debug, separated by colons.
 */
#pragma once

#include "lib/elf/elf_file.h"
#include "lib/model/catalog.h"

/* Strings are "" where unknown. */
struct identity {
    const char *path;
    const char *build_id;
    const char *content;
};

/* Markers, JIT code and kernel modules have no file: their identity is all "". */
struct identity identity_of_object(const struct catalog *catalog, object_id id);

gboolean object_is_core_kernel(const struct catalog *catalog, object_id id);
gboolean file_has_dwarf(const struct elf_file *file);

/*
 * Tries the kept copy in `binary_dirs` (char *, or NULL), the path itself, perf's build-id cache
 * and debuginfod. The error says what was wrong and what is needed.
 */
struct elf_file *search_binary(const struct identity *identity, const GPtrArray *binary_dirs,
                               GError **error);

/*
 * The first local file with the binary's build id. Its content is not checked, as that reads all of
 * it, so it serves only to see how the binary is laid out.
 */
struct elf_file *search_lookalike(const struct identity *identity, const GPtrArray *binary_dirs);

/* Tries `given` alone or, if it is NULL, the usual places for each of the catalog's kernels. */
struct elf_file *search_vmlinux(const struct catalog *catalog, object_id object, const char *given,
                                const GPtrArray *binary_dirs, GError **error);

/*
 * A file with DWARF or, failing that, one with a symbol table: by build id, by the debug link of
 * `binary` (which may be NULL), and from debuginfod. NULL if there is none.
 */
struct elf_file *search_debug_file(const struct identity *identity, const struct elf_file *binary,
                                   const GPtrArray *binary_dirs);

/* Whether a debug file may be found only by a debug link, judged without opening a file. */
gboolean search_may_need_link(const struct identity *identity);

/* The file to which dwz moved shared entries of `debug_file`, which calls it `name`. */
struct elf_file *search_shared_debug_file(const struct identity *identity,
                                          const struct elf_file *debug_file, const char *name,
                                          const char *build_id, const GPtrArray *binary_dirs);

/* Where perf's build-id cache has the file `name`, such as "elf" or "kallsyms". */
char *search_perf_cache_path(const char *build_id, const char *name);
