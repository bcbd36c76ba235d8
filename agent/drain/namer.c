#include "agent/drain/namer.h"

#include "include/unwind_cursor.h"
#include "lib/names/frames.h"

struct namer {
    struct name_sources sources;
    struct catalog *catalog;
    GHashTable *frames;  /* from BPF's frames to frame ids */
    GHashTable *indexes; /* from files to symbol indexes, or to NULL; for one window */
};

static void close_index(void *index)
{
    if (index)
        symbol_index_free(index);
}

/* g_direct_hash() would drop the file's number, and the builds of a program share their offsets. */
static guint hash_frame(const void *frame)
{
    return GPOINTER_TO_SIZE(frame) * HASH_MULTIPLIER >> 32;
}

struct namer *namer_new(const struct name_sources *sources, struct catalog *catalog)
{
    struct namer *namer = g_new(struct namer, 1);

    namer->sources = *sources;
    namer->catalog = catalog;
    namer->frames = g_hash_table_new(hash_frame, NULL);
    namer->indexes = g_hash_table_new_full(NULL, NULL, NULL, close_index);
    return namer;
}

void namer_free(struct namer *namer)
{
    g_hash_table_unref(namer->frames);
    g_hash_table_unref(namer->indexes);
    g_free(namer);
}

void namer_begin(struct namer *namer)
{
    kernel_symbols_begin(namer->sources.kernel);
    jit_symbols_begin(namer->sources.jit);
}

void namer_end(struct namer *namer)
{
    g_hash_table_remove_all(namer->indexes);
    jit_symbols_end(namer->sources.jit);
}

gboolean namer_is_ready(const struct namer *namer, uint64_t frame)
{
    const struct file *file = files_find(namer->sources.files, frame);

    return !file || !file->indexing;
}

static const struct symbol_index *index_of(struct namer *namer, const struct file *file)
{
    void *index = NULL;

    if (*file->names && !g_hash_table_lookup_extended(namer->indexes, file, NULL, &index)) {
        index = indexer_open_symbols(namer->sources.indexer, file->names);
        if (!index)
            files_renew(file);
        g_hash_table_insert(namer->indexes, (void *)file, index);
    }
    return index;
}

object_id namer_object(struct namer *namer, uint64_t frame)
{
    const struct file *file = files_find(namer->sources.files, frame);
    struct catalog *catalog = namer->catalog;

    if (!file)
        return 0;
    const struct symbol_index *index = index_of(namer, file);
    struct object object = {
        .kind = OBJECT_FILE,
        .path = catalog_add_string(catalog, file->path),
        .build_id = catalog_add_string(catalog, index ? symbol_index_build_id(index) : NULL),
        .content = catalog_add_string(catalog, file->content),
        .bias = index ? symbol_index_bias(index, frame & FRAME_OFFSET_MASK) : 0,
    };
    return catalog_add_object(catalog, &object);
}

static frame_id name_file_frame(struct namer *namer, uint64_t frame)
{
    const struct file *file = files_find(namer->sources.files, frame);

    if (!file)
        return catalog_add_marker(namer->catalog, MARKER_UNKNOWN);
    return frame_in_index(namer->catalog, namer_object(namer, frame), index_of(namer, file),
                          frame & FRAME_OFFSET_MASK);
}

static gboolean is_core_kernel(const struct catalog *catalog, frame_id frame)
{
    object_id object = catalog->functions[catalog->frames[frame].function].object;

    return g_str_equal(catalog->strings[catalog->objects[object].path], "[kernel.kallsyms]");
}

/* JIT code, modules and BPF programs can be replaced at the same address, so they are not kept. */
frame_id namer_frame(struct namer *namer, uint64_t frame, uint64_t process)
{
    frame_id id = GPOINTER_TO_UINT(g_hash_table_lookup(namer->frames, GSIZE_TO_POINTER(frame)));

    if (id)
        return id;
    if (frame & FRAME_KERNEL) {
        id = kernel_symbols_frame(namer->sources.kernel, namer->catalog, frame);
        if (!is_core_kernel(namer->catalog, id))
            return id;
    } else if (frame & FRAME_JIT) {
        return jit_symbols_frame(namer->sources.jit, namer->catalog, process, frame & ~FRAME_JIT);
    } else {
        id = name_file_frame(namer, frame);
    }
    g_hash_table_insert(namer->frames, GSIZE_TO_POINTER(frame), GUINT_TO_POINTER(id));
    return id;
}

static size_t count_hook_frames(struct namer *namer, const struct stack_record *stack, size_t depth)
{
    static const char *const prefixes[] = {"bpf_prog_", "bpf_trace_run", "__bpf_trace_",
                                           "__traceiter_", "finish_task_switch"};
    const struct catalog *catalog = namer->catalog;
    size_t count = 0;

    for (; count < depth && stack->frames[count] & FRAME_KERNEL; count++) {
        frame_id frame = namer_frame(namer, stack->frames[count], 0);
        const char *name =
            catalog->strings[catalog->functions[catalog->frames[frame].function].name];
        size_t i = 0;
        while (i < G_N_ELEMENTS(prefixes) && !g_str_has_prefix(name, prefixes[i]))
            i++;
        if (i == G_N_ELEMENTS(prefixes))
            break;
    }
    return count;
}

/*
 * A wait's stack is taken inside the scheduler, under the hook that ends it; and the kernel gives
 * a sleeping task's stack without the scheduler's functions. Leaving all of those out makes the two
 * agree, and makes the leaf the function that chose to wait.
 */
stack_id namer_stack(struct namer *namer, const struct stack_record *stack, size_t depth)
{
    struct catalog *catalog = namer->catalog;
    size_t leaf = stack->waiting ? count_hook_frames(namer, stack, depth) : 0;
    stack_id id = 0;

    if ((stack->hash & STACK_STATUS_MASK) != UNWIND_DONE)
        id = catalog_add_stack(catalog, 0, catalog_add_marker(catalog, MARKER_TRUNCATED));
    for (size_t i = depth; i-- > leaf;) {
        uint64_t frame = stack->frames[i];
        if (frame & FRAME_KERNEL) {
            /* The kernel gives return addresses. */
            frame -= i > 0 || stack->waiting;
            if (stack->waiting && kernel_symbols_is_scheduler(namer->sources.kernel, frame))
                continue;
        }
        id = catalog_add_stack(catalog, id, namer_frame(namer, frame, stack->process));
    }
    return id ? id : catalog_add_stack(catalog, 0, catalog_add_marker(catalog, MARKER_UNKNOWN));
}
