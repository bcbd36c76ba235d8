/* The layout is that of pcHeader, functab and _func in Go's runtime/symtab.go and runtime2.go. */
#include "lib/elf/go_table.h"

#define MAGIC_1_2 0xfffffffb
#define MAGIC_1_16 0xfffffffa
#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
/* After the magic: two zeros, the size of the shortest instruction, and that of a pointer. */
#define X86_64_MARK 0x08010000
#define WORD 8
#define TEXT_POSITION 24

static bool has_short_addresses(const struct go_table *table)
{
    return table->magic == MAGIC_1_18 || table->magic == MAGIC_1_20;
}

static bool read_header(struct go_table *table)
{
    struct byte_reader reader = byte_reader_at(table->bytes, table->size, 0);

    table->magic = read_unsigned(&reader, 4);
    if (read_unsigned(&reader, 4) != X86_64_MARK)
        return false;
    table->n_functions = read_unsigned(&reader, WORD);
    if (table->magic == MAGIC_1_2) {
        table->entries = 2ULL * WORD;
        return !reader.failed;
    }
    if (table->magic != MAGIC_1_16 && !has_short_addresses(table))
        return false;
    read_block(&reader, has_short_addresses(table) ? 2 * WORD : WORD);
    table->names = read_unsigned(&reader, WORD);
    read_block(&reader, 2ULL * WORD);
    table->programs = read_unsigned(&reader, WORD);
    table->entries = table->records = read_unsigned(&reader, WORD);
    return !reader.failed && table->names < table->programs && table->programs < table->entries &&
           table->entries < table->size;
}

static bool open_at(const struct elf_file *file, uint64_t address, struct go_table *table)
{
    *table = (struct go_table){};
    table->bytes = elf_file_bytes_at(file, address, &table->size);
    if (!read_header(table))
        return false;
    if (has_short_addresses(table)) {
        const struct elf_section *text = elf_file_section(file, ".text");
        elf_file_read_pointers(file, address + TEXT_POSITION, 1, &table->text);
        if (!table->text && text)
            table->text = text->header.sh_addr;
    }
    return true;
}

/* An external linker merges the table of a position-independent program into this section. */
static bool search(const struct elf_file *file, struct go_table *table)
{
    const struct elf_section *section = elf_file_section(file, ".data.rel.ro");
    size_t size;

    if (!section || !elf_file_section(file, ".go.buildinfo"))
        return false;
    const uint8_t *bytes = elf_file_bytes_at(file, section->header.sh_addr, &size);
    for (size_t at = 0; at < MIN(size, section->header.sh_size); at += WORD)
        if (read_header(&(struct go_table){.bytes = bytes + at, .size = size - at}))
            return open_at(file, section->header.sh_addr + at, table);
    return false;
}

bool go_table_open(const struct elf_file *file, struct go_table *table)
{
    const struct elf_section *section =
        elf_file_section(file, ".gopclntab") ?: elf_file_section(file, ".data.rel.ro.gopclntab");

    if (!elf_file_is_native(file))
        return false;
    return section ? open_at(file, section->header.sh_addr, table) : search(file, table);
}

static struct byte_reader reader_at(const struct go_table *table, uint64_t position)
{
    return byte_reader_at(table->bytes, table->size, position);
}

bool go_table_function(const struct go_table *table, uint64_t index, struct go_function *function)
{
    size_t field = has_short_addresses(table) ? 4 : WORD;
    struct byte_reader entry = reader_at(table, table->entries + index * 2 * field);
    uint64_t start = read_unsigned(&entry, field);
    struct byte_reader record = reader_at(table, table->records + read_unsigned(&entry, field));
    uint64_t end = read_unsigned(&entry, field);

    if (read_unsigned(&record, field) != start)
        return false;
    struct byte_reader name = reader_at(table, table->names + read_unsigned(&record, 4));
    read_block(&record, 8); /* args, deferreturn */
    uint64_t program = read_unsigned(&record, 4);
    read_block(&record, table->magic == MAGIC_1_20 ? 21 : 17); /* up to funcID */
    *function = (struct go_function){
        .name = read_string(&name),
        .address = table->text + start,
        .size = end - start,
        .flags = table->magic == MAGIC_1_2 ? 0 : read_unsigned(&record, 1),
        .sp_program = reader_at(table, program ? table->programs + program : UINT64_MAX),
    };
    return index < table->n_functions && !entry.failed && !record.failed && function->name &&
           start <= end;
}

/* Pairs of a change of value, zigzag-encoded, and a length. The value starts at -1. */
bool go_function_next_range(struct go_function *function, struct go_sp_range *range)
{
    uint32_t change = read_uleb128(&function->sp_program);
    uint32_t length = read_uleb128(&function->sp_program);

    if (function->sp_program.failed || !length || range->end >= function->size ||
        (!change && range->end))
        return false;
    range->depth = (range->end ? range->depth : -1) + (int32_t)(-(change & 1) ^ change >> 1);
    range->start = range->end;
    range->end = MIN(range->end + length, function->size);
    return true;
}
