#include "report/debug/debug.h"

#include "lib/elf/symbols.h"
#include "report/debug/dwarf_file.h"
#include "report/debug/search.h"
#include "report/debug/variable.h"
#include "report/output/progress.h"

/* KASLR moves an x86-64 kernel by a multiple of this. */
#define KERNEL_ALIGNMENT (2U << 20)

/* What is known of one object. Each part is looked for once, at first need. */
struct files {
    gboolean split_tried, dwarf_tried;
    struct elf_file *binary, *split;
    GError *binary_error, *dwarf_error;
    struct dwarf_file *dwarf;
    struct lines *lines;
    GHashTable *variables;        /* address -> Dwarf_Die, or NULL */
    GHashTable *kernel_addresses; /* kernel_key() -> link-time address */
};

struct debug {
    struct catalog *catalog;
    GPtrArray *binary_dirs;
    GHashTable *files; /* object id -> struct files */
    const char *vmlinux;
    gboolean expanded;
};

static void files_free(void *data)
{
    struct files *files = data;

    g_clear_pointer(&files->variables, g_hash_table_unref);
    g_clear_pointer(&files->kernel_addresses, g_hash_table_unref);
    g_clear_pointer(&files->lines, lines_free);
    g_clear_pointer(&files->dwarf, dwarf_file_free);
    g_clear_pointer(&files->split, elf_file_free);
    g_clear_pointer(&files->binary, elf_file_free);
    g_clear_error(&files->binary_error);
    g_clear_error(&files->dwarf_error);
    g_free(files);
}

struct debug *debug_new(struct catalog *catalog, GPtrArray *binary_dirs)
{
    struct debug *debug = g_new0(struct debug, 1);

    debug->catalog = catalog;
    debug->binary_dirs = binary_dirs;
    debug->files = g_hash_table_new_full(NULL, NULL, NULL, files_free);
    return debug;
}

void debug_free(struct debug *debug)
{
    g_hash_table_unref(debug->files);
    g_free(debug);
}

void debug_set_vmlinux(struct debug *debug, const char *path)
{
    debug->vmlinux = path;
}

static struct files *files_of(struct debug *debug, object_id object)
{
    struct files *files = g_hash_table_lookup(debug->files, GUINT_TO_POINTER(object));

    if (!files) {
        files = g_new0(struct files, 1);
        g_hash_table_insert(debug->files, GUINT_TO_POINTER(object), files);
    }
    return files;
}

static struct files *with_binary(struct debug *debug, object_id object)
{
    struct files *files = files_of(debug, object);

    if (!files->binary && !files->binary_error) {
        struct identity identity = identity_of_object(debug->catalog, object);
        files->binary = object_is_core_kernel(debug->catalog, object)
                            ? search_vmlinux(debug->catalog, object, debug->vmlinux,
                                             debug->binary_dirs, &files->binary_error)
                            : search_binary(&identity, debug->binary_dirs, &files->binary_error);
    }
    return files;
}

const struct elf_file *debug_binary(struct debug *debug, object_id object, GError **error)
{
    struct files *files = with_binary(debug, object);

    if (!files->binary)
        g_propagate_error(error, g_error_copy(files->binary_error));
    return files->binary;
}

static struct elf_file *find_symbol_file(struct debug *debug, object_id object)
{
    struct files *files = with_binary(debug, object);

    if (!files->split_tried && !(files->binary && file_has_dwarf(files->binary))) {
        struct identity identity = identity_of_object(debug->catalog, object);
        files->split = search_debug_file(&identity, files->binary, debug->binary_dirs);
    }
    files->split_tried = TRUE;
    return files->split ? files->split : files->binary;
}

const struct elf_file *debug_symbol_file(struct debug *debug, object_id object)
{
    return find_symbol_file(debug, object);
}

/* Most sampled files have none, and are then not worth reading whole to check their content. */
static gboolean lacks_dwarf(const struct debug *debug, const struct identity *identity)
{
    g_autoptr(elf_file) binary = search_lookalike(identity, debug->binary_dirs);

    if (!binary || file_has_dwarf(binary))
        return FALSE;
    g_autoptr(elf_file) split = search_debug_file(identity, binary, debug->binary_dirs);
    return !split || !file_has_dwarf(split);
}

static struct files *with_dwarf(struct debug *debug, object_id object)
{
    struct files *files = files_of(debug, object);

    if (files->dwarf_tried)
        return files;
    files->dwarf_tried = TRUE;
    struct identity identity = identity_of_object(debug->catalog, object);
    if (!files->binary && !object_is_core_kernel(debug->catalog, object) &&
        lacks_dwarf(debug, &identity))
        return files;
    struct elf_file *file = find_symbol_file(debug, object);
    if (file && file_has_dwarf(file))
        files->dwarf = dwarf_file_open(file, &identity, debug->binary_dirs, &files->dwarf_error);
    if (files->dwarf)
        files->lines = lines_new(file, files->dwarf->dwarf);
    return files;
}

Dwarf *debug_dwarf(struct debug *debug, object_id object)
{
    struct files *files = with_dwarf(debug, object);

    return files->dwarf ? files->dwarf->dwarf : NULL;
}

struct lines *debug_lines(struct debug *debug, object_id object, GError **error)
{
    struct files *files = with_dwarf(debug, object);

    if (files->dwarf_error)
        g_propagate_error(error, g_error_copy(files->dwarf_error));
    return files->lines;
}

/* The same in every boot, and different for static functions that share a name. */
static void *kernel_key(const char *name, uint64_t address)
{
    return GSIZE_TO_POINTER((uint64_t)g_str_hash(name) * KERNEL_ALIGNMENT +
                            address % KERNEL_ALIGNMENT);
}

static void add_kernel_address(void *addresses, const struct elf_symbol *symbol)
{
    if (symbol->is_code)
        g_hash_table_insert(addresses, kernel_key(symbol->name, symbol->address),
                            GSIZE_TO_POINTER(symbol->address));
}

static uint64_t kernel_function_address(struct debug *debug, const struct function *function)
{
    struct files *files = with_binary(debug, function->object);

    if (!files->kernel_addresses) {
        files->kernel_addresses = g_hash_table_new(NULL, NULL);
        elf_symbols_walk_table(files->binary, SHT_SYMTAB, add_kernel_address,
                               files->kernel_addresses);
    }
    void *key = kernel_key(debug->catalog->strings[function->name], function->offset);
    return GPOINTER_TO_SIZE(g_hash_table_lookup(files->kernel_addresses, key));
}

uint64_t debug_address(struct debug *debug, function_id id, uint64_t offset)
{
    const struct function *function = &debug->catalog->functions[id];
    const struct object *object = &debug->catalog->objects[function->object];

    /* The frames of inlined kernel functions are made with link-time addresses. */
    if (object->kind == OBJECT_KERNEL && function_is_inlined(function))
        return offset;
    if (object->kind == OBJECT_KERNEL) {
        uint64_t start = kernel_function_address(debug, function);
        return start ? start + (offset - function->offset) : 0;
    }
    if (object->content)
        return offset + object->bias;

    /* A perf.data gives no bias for a file that was not at hand when it was read. */
    const struct elf_file *binary = with_binary(debug, function->object)->binary;
    uint64_t address;
    return binary && elf_file_address_of(binary, offset, &address) ? address : 0;
}

const Dwarf_Die *debug_variable(struct debug *debug, object_id object, uint64_t address)
{
    struct files *files = with_dwarf(debug, object);
    void *key = GSIZE_TO_POINTER(address);

    if (!files->variables)
        files->variables = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!g_hash_table_contains(files->variables, key))
        g_hash_table_insert(files->variables, key,
                            variable_find(debug_dwarf(debug, object), address));
    return g_hash_table_lookup(files->variables, key);
}

guint debug_locate(struct debug *debug, frame_id id, const struct source_location **chain)
{
    struct frame frame = debug->catalog->frames[id];
    struct lines *lines =
        with_dwarf(debug, debug->catalog->functions[frame.function].object)->lines;

    return lines ? lines_find(lines, debug_address(debug, frame.function, frame.offset), chain) : 0;
}

struct source_location debug_frame_location(struct debug *debug, frame_id frame)
{
    const struct catalog *catalog = debug->catalog;
    const struct function *function = &catalog->functions[catalog->frames[frame].function];
    const struct source_location *chain;
    guint depth = debug_locate(debug, frame, &chain);

    if (!depth)
        return (struct source_location){};
    if (!function_is_inlined(function))
        return chain[debug->expanded ? depth - 1 : 0];
    for (guint i = 0; i < depth; i++)
        if (g_strcmp0(chain[i].function, catalog->strings[function->name]) == 0)
            return chain[i];
    return chain[0];
}

/* Appends the frames inlined at `id`, outermost first, and a 0. */
static void list_inlined(struct debug *debug, frame_id id, GArray *inlined)
{
    struct catalog *catalog = debug->catalog;
    struct frame frame = catalog->frames[id];
    struct function function = {.object = catalog->functions[frame.function].object,
                                .offset = INLINED_OFFSET};
    const struct source_location *chain;
    frame_id added;

    if (catalog->objects[function.object].kind == OBJECT_KERNEL)
        frame.offset = debug_address(debug, frame.function, frame.offset);
    for (int i = (int)debug_locate(debug, id, &chain) - 2; i >= 0; i--) {
        if (!chain[i].function)
            continue;
        function.name = catalog_add_string(catalog, chain[i].function);
        added = catalog_add_frame(catalog, catalog_add_function(catalog, &function), frame.offset);
        g_array_append_val(inlined, added);
    }
    added = 0;
    g_array_append_val(inlined, added);
}

stack_id *debug_expand_inlines(struct debug *debug)
{
    struct catalog *catalog = debug->catalog;
    uint32_t n_stacks = catalog->n_stacks;
    stack_id *expanded = g_new0(stack_id, n_stacks);
    g_autofree guint *first_inlined = g_new0(guint, catalog->n_frames);
    g_autoptr(GArray) inlined = g_array_new(FALSE, TRUE, sizeof(frame_id));

    g_array_set_size(inlined, 1);
    for (stack_id id = 1; id < n_stacks; id++) {
        struct stack node = catalog->stacks[id];
        if (!first_inlined[node.frame]) {
            progress_update("Finding inlined functions", id, n_stacks);
            first_inlined[node.frame] = inlined->len;
            list_inlined(debug, node.frame, inlined);
        }
        expanded[id] = catalog_add_stack(catalog, expanded[node.caller], node.frame);
        for (const frame_id *frame = &g_array_index(inlined, frame_id, first_inlined[node.frame]);
             *frame; frame++)
            expanded[id] = catalog_add_stack(catalog, expanded[id], *frame);
    }
    debug->expanded = TRUE;
    return expanded;
}
