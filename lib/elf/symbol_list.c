#include "lib/elf/symbol_list.h"

#include "lib/base/sort.h"
#include "lib/elf/symbol_format.h"

#include <string.h>

#define MAX_STRINGS_BYTES (1U << 30)
#define MAX_NESTING 16

struct entry {
    uint64_t offset;
    uint32_t size, name, module, flags;
};

struct symbol_list {
    GArray *entries;
    GString *strings;
    uint32_t last_module;
};

struct symbol_list *symbol_list_new(void)
{
    struct symbol_list *list = g_new0(struct symbol_list, 1);

    list->entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
    list->strings = g_string_new_len("", 1);
    return list;
}

void symbol_list_free(struct symbol_list *list)
{
    g_array_unref(list->entries);
    if (list->strings)
        g_string_free(list->strings, TRUE);
    g_free(list);
}

static uint32_t add_string(struct symbol_list *list, const char *text)
{
    uint32_t at = list->strings->len;

    if (!text || !*text || at > MAX_STRINGS_BYTES)
        return 0;
    g_string_append_len(list->strings, text, (gssize)strnlen(text, SYMBOL_NAME_MAX));
    g_string_append_c(list->strings, '\0');
    return at;
}

void symbol_list_add(struct symbol_list *list, const struct symbol *symbol, unsigned flags)
{
    if (!symbol->size || symbol->offset + symbol->size < symbol->offset)
        return;
    if (strcmp(symbol->module ?: "", list->strings->str + list->last_module) != 0)
        list->last_module = add_string(list, symbol->module);
    struct entry entry = {symbol->offset, MIN(symbol->size, UINT32_MAX),
                          add_string(list, symbol->name), list->last_module, flags};
    g_array_append_val(list->entries, entry);
}

/* The same order as perf's, so that both tools call a function by one name. */
gboolean symbol_is_preferred(const char *name, unsigned flags, const char *other_name,
                             unsigned other_flags)
{
    static const unsigned faults[] = {SYMBOL_UNSIZED, SYMBOL_WEAK, SYMBOL_LOCAL};

    if (!*name || !*other_name)
        return *name != '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        if ((flags ^ other_flags) & faults[i])
            return !(flags & faults[i]);
    size_t underscores = strspn(name, "_"), other_underscores = strspn(other_name, "_");
    if (underscores != other_underscores)
        return underscores < other_underscores;
    return strlen(name) > strlen(other_name);
}

/* Picks one of the entries that begin where entry `*next` does, sizes it, and moves past them. */
static struct entry take_best(const struct symbol_list *list, guint *next)
{
    const struct entry *entries = (const void *)list->entries->data;
    const char *strings = list->strings->str;
    struct entry best = entries[*next];
    uint32_t known_size = 0;

    for (; *next < list->entries->len && entries[*next].offset == best.offset; ++*next) {
        const struct entry *entry = &entries[*next];
        if (!(entry->flags & SYMBOL_UNSIZED))
            known_size = entry->size;
        if (symbol_is_preferred(strings + entry->name, entry->flags, strings + best.name,
                                best.flags))
            best = *entry;
    }
    if (best.flags & SYMBOL_UNSIZED && known_size)
        best.size = known_size;
    else if (best.flags & SYMBOL_UNSIZED && *next < list->entries->len)
        best.size = MIN(best.size, entries[*next].offset - best.offset);
    return best;
}

struct sweep {
    GArray *ranges;
    struct entry open[MAX_NESTING]; /* the functions that contain the position, innermost last */
    unsigned depth;
};

static uint64_t end_of(const struct entry *entry)
{
    return entry->offset + entry->size;
}

static void add_range(struct sweep *sweep, const struct entry *entry, uint64_t start)
{
    struct symbol_range range = {start, start - entry->offset, entry->size, entry->name,
                                 entry->module};
    g_array_append_val(sweep->ranges, range);
}

static void sweep_to(struct sweep *sweep, uint64_t position)
{
    while (sweep->depth && end_of(&sweep->open[sweep->depth - 1]) <= position) {
        uint64_t end = end_of(&sweep->open[--sweep->depth]);
        while (sweep->depth && end_of(&sweep->open[sweep->depth - 1]) <= end)
            sweep->depth--;
        if (sweep->depth)
            add_range(sweep, &sweep->open[sweep->depth - 1], end);
    }
}

static GArray *make_ranges(const struct symbol_list *list)
{
    struct sweep sweep = {.ranges = g_array_new(FALSE, FALSE, sizeof(struct symbol_range))};

    for (guint next = 0; next < list->entries->len;) {
        struct entry entry = take_best(list, &next);
        sweep_to(&sweep, entry.offset);
        /* A label or a CFI entry within a named function is a part of it. */
        const struct entry *outer = sweep.depth ? &sweep.open[sweep.depth - 1] : NULL;
        if (outer && outer->name && (!entry.name || entry.flags & ~outer->flags & SYMBOL_UNSIZED))
            continue;
        sweep.depth = MIN(sweep.depth, MAX_NESTING - 1);
        sweep.open[sweep.depth++] = entry;
        add_range(&sweep, &entry, entry.offset);
    }
    sweep_to(&sweep, UINT64_MAX);
    return sweep.ranges;
}

GBytes *symbol_list_encode(struct symbol_list *list, const struct elf_file *file)
{
    sort_by_leading_key(list->entries, sizeof(uint64_t));
    g_autoptr(GArray) ranges = make_ranges(list);
    struct symbol_header header = {.n_segments = file ? file->n_segments : 0,
                                   .n_ranges = ranges->len,
                                   .build_id = add_string(list, file ? file->build_id : NULL)};
    g_autoptr(GString) out = g_string_new(NULL);

    header.strings_size = list->strings->len;
    g_string_append_len(out, (const char *)&header, sizeof(header));
    for (uint32_t i = 0; i < header.n_segments; i++) {
        const struct elf_segment *from = &file->segments[i];
        struct symbol_segment segment = {from->offset, from->size, from->address - from->offset};
        g_string_append_len(out, (const char *)&segment, sizeof(segment));
    }
    g_string_append_len(out, ranges->data, (gssize)(ranges->len * sizeof(struct symbol_range)));
    /* The strings are most of it, and moving them is cheaper than touching as much new memory. */
    g_string_prepend_len(list->strings, out->str, (gssize)out->len);
    return g_string_free_to_bytes(g_steal_pointer(&list->strings));
}
