#include "lib/elf/symbols.h"

#include "lib/elf/cfi.h"
#include "lib/elf/go_table.h"
#include "lib/elf/plt.h"

#include <lzma.h>
#include <string.h>

#define MINI_DEBUG_MAX_BYTES (256U << 20)

/* Assemblers leave their own marks as labels: "$x", "$d", ".L12". */
static gboolean is_label(const GElf_Sym *symbol, const char *name)
{
    return GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE && *name != '$' && *name != '.';
}

static gboolean describe(const struct elf_file *file, const GElf_Sym *from, struct elf_symbol *to)
{
    unsigned type = GELF_ST_TYPE(from->st_info), binding = GELF_ST_BIND(from->st_info);

    if (!to->name || !*to->name || from->st_shndx == SHN_UNDEF ||
        from->st_shndx >= MIN(file->n_sections, SHN_LORESERVE))
        return FALSE;
    const GElf_Shdr *section = &file->sections[from->st_shndx].header;
    to->is_code = type == STT_FUNC || type == STT_GNU_IFUNC ||
                  (is_label(from, to->name) && section->sh_flags & SHF_EXECINSTR);
    to->is_indirect = type == STT_GNU_IFUNC;
    to->address = from->st_value;
    if (file->header.e_machine == EM_ARM && type == STT_FUNC)
        to->address &= ~1ULL; /* it marks Thumb code */
    to->size = from->st_size;
    to->flags = binding == STB_WEAK ? SYMBOL_WEAK : binding == STB_LOCAL ? SYMBOL_LOCAL : 0;
    if (!to->size) {
        if (to->address - section->sh_addr >= section->sh_size)
            return FALSE;
        to->size = section->sh_addr + section->sh_size - to->address;
        to->flags |= SYMBOL_UNSIZED;
    }
    return to->is_code || type == STT_OBJECT;
}

gboolean elf_symbols_walk_table(const struct elf_file *file, uint32_t type,
                                elf_symbol_visitor visit, void *context)
{
    const struct elf_section *table = NULL;
    GElf_Sym entry;

    for (size_t i = 0; file && i < file->n_sections && !table; i++)
        if (file->sections[i].header.sh_type == type)
            table = &file->sections[i];
    if (!table)
        return FALSE;
    Elf_Data *data = elf_getdata(table->scn, NULL);
    for (int i = 0; gelf_getsym(data, i, &entry); i++) {
        struct elf_symbol symbol = {
            .name = elf_strptr(file->elf, table->header.sh_link, entry.st_name)};
        if (!describe(file, &entry, &symbol))
            continue;
        const char *version = memchr(symbol.name, '@', strnlen(symbol.name, SYMBOL_NAME_MAX));
        g_autofree char *bare = version ? g_strndup(symbol.name, version - symbol.name) : NULL;
        symbol.name = bare ?: symbol.name;
        visit(context, &symbol);
    }
    return TRUE;
}

/* .gnu_debugdata is an ELF file, compressed by xz, with the symbols that .dynsym lacks. */
static struct elf_file *open_mini_debug_info(const struct elf_file *file)
{
    size_t size;
    const uint8_t *packed = elf_file_section_bytes(file, ".gnu_debugdata", &size);

    for (size_t room = 4 * size; room && room < MINI_DEBUG_MAX_BYTES;) {
        room = MIN(4 * room, MINI_DEBUG_MAX_BYTES);
        g_autofree uint8_t *memory = g_malloc(room);
        uint64_t memory_limit = MINI_DEBUG_MAX_BYTES;
        size_t in = 0, out = 0;
        lzma_ret result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed, &in, size,
                                                    memory, &out, room);
        if (result == LZMA_OK) {
            g_autoptr(GBytes) bytes = g_bytes_new_take(g_steal_pointer(&memory), out);
            return elf_file_from_bytes(bytes, NULL);
        }
        if (result != LZMA_BUF_ERROR)
            break;
    }
    return NULL;
}

static void walk_go_table(const struct elf_file *file, elf_symbol_visitor visit, void *context)
{
    struct go_table table;
    struct go_function function;

    if (!go_table_open(file, &table))
        return;
    for (uint64_t i = 0; go_table_function(&table, i, &function); i++)
        visit(context,
              &(struct elf_symbol){function.name, function.address, function.size, 0, TRUE, FALSE});
}

void elf_symbols_walk(const struct elf_file *file, const struct elf_file *debug,
                      elf_symbol_visitor visit, void *context)
{
    gboolean complete = elf_symbols_walk_table(debug, SHT_SYMTAB, visit, context) ||
                        elf_symbols_walk_table(file, SHT_SYMTAB, visit, context);

    if (!file)
        return;
    if (!complete) {
        g_autoptr(elf_file) mini = open_mini_debug_info(file);
        elf_symbols_walk_table(mini, SHT_SYMTAB, visit, context);
        walk_go_table(file, visit, context);
    }
    elf_symbols_walk_table(file, SHT_DYNSYM, visit, context);
    plt_walk(file, visit, context);
}

struct collector {
    const struct elf_file *file;
    struct symbol_list *list;
};

/* The file's segments place a debug file's symbols too: its own have no contents to go by. */
static void collect(void *context, const struct elf_symbol *from)
{
    const struct collector *collector = context;
    struct symbol symbol = {.name = from->name, .size = from->size};

    if (from->is_code && elf_file_offset_of(collector->file, from->address, &symbol.offset))
        symbol_list_add(collector->list, &symbol, from->flags);
}

GBytes *symbol_index_build(const struct elf_file *file, const struct elf_file *debug)
{
    g_autoptr(symbol_list) list = symbol_list_new();
    g_autoptr(cfi) cfi = cfi_read(file);

    elf_symbols_walk(file, debug, collect, &(struct collector){file, list});
    for (guint i = 0; i < cfi->entries->len; i++) {
        const struct cfi_entry *entry = &g_array_index(cfi->entries, struct cfi_entry, i);
        symbol_list_add(list, &(struct symbol){.offset = entry->offset, .size = entry->size}, 0);
    }
    return symbol_list_encode(list, file);
}
