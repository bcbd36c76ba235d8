#include "report/debug/symbol_lookup.h"

#include "lib/base/numbers.h"
#include "lib/elf/symbols.h"

static void match_clear(void *data)
{
    g_free(((struct symbol_match *)data)->name);
}

GArray *symbol_matches_new(void)
{
    GArray *matches = g_array_new(FALSE, FALSE, sizeof(struct symbol_match));

    g_array_set_clear_func(matches, match_clear);
    return matches;
}

void symbol_matches_add(GArray *matches, uint64_t address)
{
    g_array_append_vals(matches, &(struct symbol_match){.address = address}, 1);
}

static struct symbol_match *first_from(const GArray *matches, uint64_t address)
{
    struct symbol_match *all = (struct symbol_match *)matches->data;

    return all + FIRST_WHERE(i, 0, matches->len, all[i].address >= address);
}

static struct symbol_match *end_of(const GArray *matches)
{
    return &g_array_index(matches, struct symbol_match, matches->len);
}

static gboolean is_better(const struct elf_symbol *symbol, const struct symbol_match *match)
{
    if (!match->name)
        return TRUE;
    if ((symbol->flags ^ match->flags) & SYMBOL_UNSIZED)
        return !(symbol->flags & SYMBOL_UNSIZED);
    if (symbol->address != match->start)
        return symbol->address > match->start;
    return symbol_is_preferred(symbol->name, symbol->flags, match->name, match->flags);
}

static void offer(void *context, const struct elf_symbol *symbol)
{
    /* A symbol without a size names its own address only. */
    uint64_t reach = symbol->flags & SYMBOL_UNSIZED ? 1 : symbol->size;

    for (struct symbol_match *match = first_from(context, symbol->address);
         match < end_of(context) && match->address - symbol->address < reach; match++) {
        if (!is_better(symbol, match))
            continue;
        g_free(match->name);
        *match = (struct symbol_match){match->address, g_strdup(symbol->name), symbol->address,
                                       reach,          symbol->flags,          symbol->is_code};
    }
}

struct slot_search {
    GArray *matches;
    const struct elf_file *binary;
};

static void offer_slot(void *context, const GElf_Rela *relocation,
                       const struct elf_section *symbols)
{
    const struct slot_search *search = context;
    unsigned type = GELF_R_TYPE(relocation->r_info);
    GElf_Sym symbol;

    if (!symbols || (type != R_X86_64_GLOB_DAT && type != R_X86_64_JUMP_SLOT))
        return;
    struct symbol_match *match = first_from(search->matches, relocation->r_offset);
    if (match == end_of(search->matches) || match->address != relocation->r_offset || match->name ||
        !gelf_getsym(elf_getdata(symbols->scn, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
        return;
    const char *name = elf_strptr(search->binary->elf, symbols->header.sh_link, symbol.st_name);
    match->name = g_strconcat(name ?: "", "@got", NULL);
    match->start = match->address;
    match->size = sizeof(uint64_t);
}

static int compare_matches(const void *left, const void *right)
{
    const struct symbol_match *a = left, *b = right;

    return COMPARE(a->address, b->address);
}

static void sort_uniquely(GArray *matches)
{
    struct symbol_match *all = (struct symbol_match *)matches->data;
    guint kept = 0;

    g_array_sort(matches, compare_matches);
    for (guint i = 0; i < matches->len; i++)
        if (!kept || all[i].address != all[kept - 1].address)
            all[kept++] = all[i];
    g_array_set_size(matches, kept);
}

void symbol_matches_resolve(GArray *matches, struct debug *debug, object_id object)
{
    if (!matches->len)
        return;
    const struct elf_file *binary = debug_binary(debug, object, NULL);

    sort_uniquely(matches);
    elf_symbols_walk(binary, debug_symbol_file(debug, object), offer, matches);
    if (binary)
        elf_file_walk_relocations(binary, offer_slot, &(struct slot_search){matches, binary});
}

void symbol_matches_resolve_in_index(GArray *matches, const struct symbol_index *index)
{
    struct symbol symbol;

    sort_uniquely(matches);
    for (guint i = 0; i < matches->len; i++) {
        struct symbol_match *match = &g_array_index(matches, struct symbol_match, i);
        if (symbol_index_find(index, match->address, &symbol))
            *match = (struct symbol_match){
                match->address, g_strdup(symbol.name), symbol.offset, symbol.size, 0, TRUE};
    }
}

const struct symbol_match *symbol_matches_find(const GArray *matches, uint64_t address)
{
    const struct symbol_match *match = matches->len ? first_from(matches, address) : NULL;

    return match && match < end_of(matches) && match->address == address && match->name ? match
                                                                                        : NULL;
}
