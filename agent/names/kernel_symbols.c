#include "agent/names/kernel_symbols.h"

#include "agent/names/kernel_query.h"
#include "agent/names/unloaded_code.h"
#include "lib/names/frames.h"
#include "lib/names/running_kernel.h"

#include <string.h>

/* Where x86-64 links _text, unless CONFIG_PHYSICAL_START was changed. */
#define LINKED_TEXT 0xffffffff81000000
#define PROGRAM_TAG_DIGITS 16

struct kernel_symbols {
    struct kernel_query *query;
    struct unloaded_code *unloaded;
    uint64_t bias;
    uint64_t scheduler_start, scheduler_end; /* looked up at first need */
    gboolean scheduler_known;
    GHashTable *build_ids; /* by an object's path */
};

struct kernel_symbols *kernel_symbols_new(GError **error)
{
    struct kernel_query *query = kernel_query_new(error);

    if (!query)
        return NULL;
    uint64_t text = kernel_query_address(query, "_text");
    struct kernel_symbols *symbols = g_new0(struct kernel_symbols, 1);
    symbols->query = query;
    symbols->unloaded = unloaded_code_new();
    symbols->bias = text ? LINKED_TEXT - text : 0;
    symbols->build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return symbols;
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
    kernel_query_free(symbols->query);
    unloaded_code_free(symbols->unloaded);
    g_hash_table_unref(symbols->build_ids);
    g_free(symbols);
}

void kernel_symbols_begin(struct kernel_symbols *symbols)
{
    g_hash_table_remove_all(symbols->build_ids);
    unloaded_code_age(symbols->unloaded);
}

static gboolean is_bpf_code(const char *name)
{
    if (g_str_has_prefix(name, "bpf_prog_"))
        return strspn(name + strlen("bpf_prog_"), "0123456789abcdef") == PROGRAM_TAG_DIGITS;
    return g_str_has_prefix(name, "bpf_trampoline_") &&
           g_ascii_isdigit(name[strlen("bpf_trampoline_")]);
}

static gboolean ask_kernel(struct kernel_symbols *symbols, uint64_t address, struct symbol *symbol)
{
    char *text = kernel_query_describe(symbols->query, address), *rest = strchr(text, '+');

    if (!rest)
        return FALSE;
    *rest = '\0';
    symbol->name = text;
    symbol->offset = address - g_ascii_strtoull(rest + 1, &rest, 16);
    if (*rest != '/')
        return FALSE;
    symbol->size = g_ascii_strtoull(rest + 1, &rest, 16);
    symbol->module = *rest ? rest + 1 : is_bpf_code(text) ? BPF_MODULE : NULL;
    return TRUE;
}

static const char *build_id_of(struct kernel_symbols *symbols, const char *module)
{
    void *id;

    if (!g_hash_table_lookup_extended(symbols->build_ids, module ?: PATH_KERNEL, NULL, &id)) {
        g_autofree char *bare = module ? g_strndup(module + 1, strcspn(module + 1, "]")) : NULL;
        id = running_kernel_build_id(bare);
        g_hash_table_insert(symbols->build_ids, g_strdup(module ?: PATH_KERNEL), id);
    }
    return id;
}

frame_id kernel_symbols_frame(struct kernel_symbols *symbols, struct catalog *catalog,
                              uint64_t address)
{
    struct symbol symbol;

    if (!ask_kernel(symbols, address, &symbol) &&
        !unloaded_code_find(symbols->unloaded, address, &symbol))
        return catalog_add_marker(catalog, MARKER_UNKNOWN);
    struct object object = {
        .kind = OBJECT_KERNEL,
        .path = catalog_add_string(catalog, symbol.module ?: PATH_KERNEL),
        .build_id = catalog_add_string(catalog, build_id_of(symbols, symbol.module)),
        .bias = symbol.module ? 0 : symbols->bias,
    };
    return frame_in_symbol(catalog, catalog_add_object(catalog, &object), &symbol, address);
}

gboolean kernel_symbols_is_scheduler(struct kernel_symbols *symbols, uint64_t address)
{
    if (!symbols->scheduler_known) {
        symbols->scheduler_start = kernel_query_address(symbols->query, "__sched_text_start");
        symbols->scheduler_end = kernel_query_address(symbols->query, "__sched_text_end");
        symbols->scheduler_known = TRUE;
    }
    return address >= symbols->scheduler_start && address < symbols->scheduler_end;
}
