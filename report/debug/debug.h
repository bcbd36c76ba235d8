/*
 * The binaries and debug data behind a profile's objects. Nothing is opened before it is asked for,
 * and no file is used whose identity differs from that of the one sampled. All that is returned is
 * borrowed, and lives as long as the `struct debug`. Not for use from several threads.
 */
#pragma once

#include "lib/elf/elf_file.h"
#include "lib/model/catalog.h"
#include "report/debug/lines.h"

struct debug;

/* Both are borrowed: a profile's `catalog` and `binary_dirs`. Opens nothing. */
struct debug *debug_new(struct catalog *catalog, GPtrArray *binary_dirs);
void debug_free(struct debug *debug);
DEFINE_AUTO(debug, debug_free)

/* The one file to try for the kernel, in place of the usual ones. Borrowed; may be NULL. */
void debug_set_vmlinux(struct debug *debug, const char *path);

/* The file that holds the object's code. The error says what was wrong and what is needed. */
const struct elf_file *debug_binary(struct debug *debug, object_id object, GError **error);
/* The split debug file if the binary needs one and it was found, else the binary, else NULL. */
const struct elf_file *debug_symbol_file(struct debug *debug, object_id object);
/* NULL if the object has no debug data. */
Dwarf *debug_dwarf(struct debug *debug, object_id object);
/* NULL likewise. The error is set only if there is debug data that cannot be used. */
struct lines *debug_lines(struct debug *debug, object_id object, GError **error);

/*
 * The link-time address of `offset`, which is in the function `id`. For the kernel it undoes KASLR.
 * It is 0 if it takes a binary, or a vmlinux, that is not at hand.
 */
uint64_t debug_address(struct debug *debug, function_id id, uint64_t offset);

/* The entry of the global or static variable that starts at a link-time address, or NULL. */
const Dwarf_Die *debug_variable(struct debug *debug, object_id object, uint64_t address);

/* As lines_find(), for a frame, which needs NEED_OFFSETS. */
guint debug_locate(struct debug *debug, frame_id id, const struct source_location **chain);

/*
 * The one place to show for a frame: the innermost or, after debug_expand_inlines(), that in the
 * frame's own function. Its `file` is NULL if there is none.
 */
struct source_location debug_frame_location(struct debug *debug, frame_id frame);

/*
 * Adds to the catalog a copy of each stack with a frame for each inlined call, below the frame of
 * the function that holds it. Returns the new id for each id that existed; the caller frees it.
 */
stack_id *debug_expand_inlines(struct debug *debug);

/* An inlined function has no range of its own, so that all its copies in an object are one. */
#define INLINED_OFFSET UINT64_MAX

static inline gboolean function_is_inlined(const struct function *function)
{
    return function->offset == INLINED_OFFSET;
}
