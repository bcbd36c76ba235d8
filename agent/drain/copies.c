#include "agent/drain/copies.h"

#include "lib/unwind/table.h"
#include "lib/unwind/walk.h"

#include <xxhash.h>

/* A stack's record follows its copy at once, but its window may wait long behind others. */
#define ORPHAN_AFTER_US (300 * G_TIME_SPAN_SECOND)

/* A thread's samples differ only in their innermost frames, so equal windows are kept once. */
struct shared_window {
    __u64 words[STACK_WINDOW_BYTES / sizeof(__u64)];
    unsigned users;
};

struct copy {
    struct copies *owner;
    struct unwind_cursor cursor;
    GPtrArray *windows; /* struct shared_window, of one stretch after the other */
    GArray *stretches;  /* struct stack_copy, without `bytes` and `more` until the walk */
    uint64_t entry_sp;
    GArray *mappings;
    uint64_t n_mappings_seen;
    gint64 arrived_us;
};

struct copies {
    const struct files *files;
    GHashTable *by_name;
    GHashTable *tables;  /* from files to GBytes, or to NULL where a file has no CFI */
    GHashTable *windows; /* a set of struct shared_window, found by their words */
    size_t max_windows;
};

static guint hash_window(const void *words)
{
    return XXH3_64bits(words, STACK_WINDOW_BYTES);
}

static gboolean windows_are_equal(const void *left, const void *right)
{
    return !memcmp(left, right, STACK_WINDOW_BYTES);
}

static struct shared_window *share_window(struct copies *copies, const __u64 *words)
{
    struct shared_window *window = g_hash_table_lookup(copies->windows, words);

    if (!window) {
        window = g_new0(struct shared_window, 1);
        memcpy(window->words, words, sizeof(window->words));
        g_hash_table_add(copies->windows, window);
    }
    window->users++;
    return window;
}

static void copy_free(void *pointer)
{
    struct copy *copy = pointer;

    for (guint i = 0; i < copy->windows->len; i++) {
        struct shared_window *window = copy->windows->pdata[i];
        if (!--window->users)
            g_hash_table_remove(copy->owner->windows, window);
    }
    g_ptr_array_unref(copy->windows);
    g_array_unref(copy->stretches);
    g_array_unref(copy->mappings);
    g_free(copy);
}

struct copies *copies_new(const struct files *files, size_t max_bytes)
{
    struct copies *copies = g_new(struct copies, 1);

    copies->files = files;
    copies->by_name = g_hash_table_new_full(NULL, NULL, NULL, copy_free);
    copies->tables = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    copies->windows = g_hash_table_new_full(hash_window, windows_are_equal, g_free, NULL);
    copies->max_windows = max_bytes / sizeof(struct shared_window);
    return copies;
}

void copies_free(struct copies *copies)
{
    g_hash_table_unref(copies->by_name);
    g_hash_table_unref(copies->windows);
    g_hash_table_unref(copies->tables);
    g_free(copies);
}

/* Counts a window into the stretch that it continues, or begins the next. */
static void extend(GArray *stretches, uint64_t window_start)
{
    struct stack_copy *last =
        stretches->len ? &g_array_index(stretches, struct stack_copy, stretches->len - 1) : NULL;
    struct stack_copy next = {.address = window_start, .size = STACK_WINDOW_BYTES};

    if (last && last->address + last->size == window_start)
        last->size += STACK_WINDOW_BYTES;
    else
        g_array_append_val(stretches, next);
}

void copies_add(struct copies *copies, const struct stack_view *view)
{
    struct copy *copy = g_hash_table_lookup(copies->by_name, GSIZE_TO_POINTER(view->copy));

    if (g_hash_table_size(copies->windows) >= copies->max_windows)
        return;
    if (!copy) {
        copy = g_new(struct copy, 1);
        *copy = (struct copy){
            .owner = copies,
            .arrived_us = g_get_monotonic_time(),
            .cursor = view->cursor,
            .entry_sp = view->entry_sp,
            .stretches = g_array_new(FALSE, FALSE, sizeof(struct stack_copy)),
            .windows = g_ptr_array_new(),
            .mappings = g_array_new(FALSE, FALSE, sizeof(struct mapping)),
        };
        g_hash_table_insert(copies->by_name, GSIZE_TO_POINTER(view->copy), copy);
    }
    extend(copy->stretches, view->window_start);
    g_ptr_array_add(copy->windows, share_window(copies, view->window));
    uint64_t oldest = view->n_mappings - MIN(view->n_mappings, MAPPINGS_KEPT);
    for (uint64_t i = MAX(oldest, copy->n_mappings_seen); i < view->n_mappings; i++) {
        const struct mapping *mapping = &view->mappings[i % MAPPINGS_KEPT];
        g_array_append_vals(copy->mappings, mapping, 1);
        files_hurry(copies->files, mapping->frame_base);
    }
    copy->n_mappings_seen = view->n_mappings;
}

gboolean copies_are_ready(const struct copies *copies, uint64_t name)
{
    const struct copy *copy = g_hash_table_lookup(copies->by_name, GSIZE_TO_POINTER(name));

    for (guint i = 0; copy && i < copy->mappings->len; i++) {
        const struct file *file =
            files_find(copies->files, g_array_index(copy->mappings, struct mapping, i).frame_base);
        if (file && file->indexing)
            return FALSE;
    }
    return TRUE;
}

/* Returns 0 if the address is in no code. */
static uint64_t frame_at(const struct copy *copy, uint64_t address)
{
    for (guint i = 0; i < copy->mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(copy->mappings, struct mapping, i);
        if (address - mapping->start < mapping->size)
            return mapping_frame(mapping, address);
    }
    return 0;
}

static const struct unwind_rule *find_rule(struct copies *copies, uint64_t frame)
{
    static const struct unwind_rule frame_pointer = {.kind = UNWIND_FRAME_POINTER};
    const struct file *file = files_find(copies->files, frame);
    GBytes *table = NULL;

    if (frame & FRAME_JIT)
        return &frame_pointer;
    if (!g_hash_table_lookup_extended(copies->tables, file, NULL, (void **)&table)) {
        if (!file || !files_map_table(file, &table))
            return NULL;
        g_hash_table_insert(copies->tables, (void *)file, table);
    }
    return unwind_table_find(table, frame & FRAME_OFFSET_MASK);
}

struct finishing {
    struct copies *copies;
    const struct copy *copy;
    __u64 *frames;
    size_t depth, max_depth;
    gboolean may_switch; /* the last frame's caller may be on another stack, as in Go */
};

/* The first frame is the last that BPF recorded. */
static enum unwind_status add_frame(void *context, uint64_t address, size_t steps,
                                    const struct unwind_rule **rule)
{
    struct finishing *stack = context;

    if (steps) {
        uint64_t frame = frame_at(stack->copy, address);
        if (stack->depth == stack->max_depth)
            return UNWIND_TOO_DEEP;
        if (!frame)
            return UNWIND_NO_MAPPING;
        stack->frames[stack->depth++] = frame;
    }
    uint64_t last = stack->frames[stack->depth - 1];
    *rule = find_rule(stack->copies, last);
    stack->may_switch = *rule && (*rule)->kind == UNWIND_FRAME_POINTER && !(last & FRAME_JIT);
    return UNWIND_MORE;
}

/* Makes a list of the copy's stretches. Returns the memory that they point into. */
static char *assemble(struct copy *copy)
{
    char *bytes = g_malloc_n(copy->windows->len, STACK_WINDOW_BYTES);
    struct stack_copy *stretches = (struct stack_copy *)copy->stretches->data;

    for (size_t i = 0; i < copy->windows->len; i++)
        memcpy(bytes + i * STACK_WINDOW_BYTES, copy->windows->pdata[i], STACK_WINDOW_BYTES);
    for (size_t i = 0, at = 0; i < copy->stretches->len; at += stretches[i++].size) {
        stretches[i].bytes = bytes + at;
        stretches[i].entry_sp = copy->entry_sp;
        stretches[i].more = i + 1 < copy->stretches->len ? &stretches[i + 1] : NULL;
    }
    return bytes;
}

static enum unwind_status walk(struct copies *copies, struct copy *copy, __u64 *frames,
                               size_t *depth)
{
    struct finishing stack = {copies, copy, frames, *depth, MAX_USER_FRAMES, FALSE};
    g_autofree char *bytes = assemble(copy);

    for (size_t i = 0; i < *depth && frames[i] & FRAME_KERNEL; i++)
        stack.max_depth++;
    enum unwind_status status =
        unwind_walk(&copy->cursor, (struct stack_copy *)copy->stretches->data, add_frame, &stack);
    *depth = stack.depth;
    /* BPF would have had the memory and the mappings that the copy lacks. */
    if (status == UNWIND_BAD_MEMORY || status == UNWIND_NO_MAPPING ||
        (status == UNWIND_NO_RULE && stack.may_switch))
        return UNWIND_NO_TABLE;
    return status;
}

enum unwind_status copies_finish(struct copies *copies, struct stack_record *stack, size_t *depth)
{
    struct copy *copy = g_hash_table_lookup(copies->by_name, GSIZE_TO_POINTER(stack->copy));
    enum unwind_status status = copy ? walk(copies, copy, stack->frames, depth) : UNWIND_NO_TABLE;

    g_hash_table_remove(copies->by_name, GSIZE_TO_POINTER(stack->copy));
    return status;
}

static gboolean is_orphan([[maybe_unused]] void *name, void *copy, void *)
{
    return g_get_monotonic_time() - ((struct copy *)copy)->arrived_us > ORPHAN_AFTER_US;
}

void copies_rest(struct copies *copies)
{
    g_hash_table_remove_all(copies->tables);
    g_hash_table_foreach_remove(copies->by_name, is_orphan, NULL);
}
