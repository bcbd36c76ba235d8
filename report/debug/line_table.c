/* The format is that of section 6.2 of the DWARF 5 standard. */
#include "report/debug/line_table.h"

#include "lib/base/numbers.h"
#include "report/debug/range_map.h"

#include <dwarf.h>

#define DWARF_64_MARK 0xffffffff

/* The rows of one stretch of code, in order of address. */
struct sequence {
    guint first, count;
};

struct line_table {
    GArray *folders, *files; /* struct line_file */
    GArray *rows;
    GPtrArray *sequences;
    GArray *by_address; /* range map of struct sequence */
};

struct header {
    const struct line_sections *sections;
    size_t offset_size;
    unsigned version, instruction_size, line_range, opcode_base;
    int line_base;
    const uint8_t *argument_counts; /* of the standard opcodes, from 1 */
};

static const char *string_in(struct byte_reader section, uint64_t offset)
{
    read_block(&section, offset);
    return read_string(&section);
}

static void read_field(struct byte_reader *reader, const struct header *header, uint64_t content,
                       uint64_t form, struct line_file *file)
{
    static const uint8_t unset[FILE_DIGEST_SIZE];
    struct line_file value = {};

    if (form == DW_FORM_string)
        value.name = read_string(reader);
    else if (form == DW_FORM_line_strp || form == DW_FORM_strp)
        value.name = string_in(form == DW_FORM_strp ? header->sections->strings
                                                    : header->sections->line_strings,
                               read_unsigned(reader, header->offset_size));
    else if (form == DW_FORM_udata)
        value.folder = read_uleb128(reader);
    else if (form == DW_FORM_data1 || form == DW_FORM_data2)
        value.folder = read_unsigned(reader, form == DW_FORM_data1 ? 1 : 2);
    else if (form == DW_FORM_data4 || form == DW_FORM_data8)
        value.folder = read_unsigned(reader, form == DW_FORM_data4 ? 4 : 8);
    else if (form == DW_FORM_data16)
        value.digest = read_block(reader, FILE_DIGEST_SIZE).at;
    else if (form == DW_FORM_block)
        read_block(reader, read_uleb128(reader));
    else
        reader->failed = true;

    if (content == DW_LNCT_path)
        file->name = value.name;
    else if (content == DW_LNCT_directory_index)
        file->folder = value.folder;
    else if (content == DW_LNCT_MD5 && value.digest && !reader->failed &&
             memcmp(value.digest, unset, sizeof(unset)) != 0)
        file->digest = value.digest;
}

static void read_entries(struct byte_reader *reader, const struct header *header, GArray *entries)
{
    unsigned n_fields = read_unsigned(reader, 1);
    struct byte_reader fields = *reader;

    for (unsigned i = 0; i < 2 * n_fields; i++)
        read_uleb128(reader);
    for (uint64_t left = read_uleb128(reader); left && n_fields && !reader->failed; left--) {
        struct byte_reader field = fields;
        struct line_file entry = {};
        for (unsigned i = 0; i < n_fields; i++) {
            uint64_t content = read_uleb128(&field);
            read_field(reader, header, content, read_uleb128(&field), &entry);
        }
        g_array_append_val(entries, entry);
    }
}

/* Before DWARF 5, both lists count from 1 and end with an empty name. */
static void read_old_entries(struct byte_reader *reader, GArray *entries, gboolean are_files)
{
    struct line_file entry = {};

    g_array_append_val(entries, entry);
    while ((entry.name = read_string(reader)) && *entry.name) {
        if (are_files) {
            entry.folder = read_uleb128(reader);
            read_uleb128(reader); /* its date and size, which compilers leave 0 */
            read_uleb128(reader);
        }
        g_array_append_val(entries, entry);
    }
}

/* Leaves `unit` at the program. */
static gboolean read_header(struct byte_reader *unit, struct header *header,
                            struct line_table *table)
{
    uint64_t length = read_unsigned(unit, 4);

    header->offset_size = length == DWARF_64_MARK ? 8 : 4;
    *unit = read_block(unit, length == DWARF_64_MARK ? read_unsigned(unit, 8) : length);
    header->version = read_unsigned(unit, 2);
    if (header->version < 2 || header->version > 5)
        return FALSE;
    read_block(unit, header->version == 5 ? 2 : 0); /* the sizes of addresses and segments */
    struct byte_reader reader = read_block(unit, read_unsigned(unit, header->offset_size));
    header->instruction_size = read_unsigned(&reader, 1);
    read_block(&reader, header->version >= 4 ? 2 : 1); /* operations in an instruction; is_stmt */
    header->line_base = (int)read_signed(&reader, 1);
    header->line_range = read_unsigned(&reader, 1);
    header->opcode_base = read_unsigned(&reader, 1);
    header->argument_counts = read_block(&reader, header->opcode_base - 1).at;
    if (reader.failed || !header->line_range)
        return FALSE;
    if (header->version == 5) {
        read_entries(&reader, header, table->folders);
        read_entries(&reader, header, table->files);
    } else {
        read_old_entries(&reader, table->folders, FALSE);
        read_old_entries(&reader, table->files, TRUE);
    }
    return TRUE;
}

struct machine {
    struct line_table *table;
    struct line_row row;
    guint first; /* the open sequence's first row */
};

/* Of several rows for one address, the last is the one whose code is there. */
static void add_row(struct machine *machine)
{
    GArray *rows = machine->table->rows;
    struct line_row *last =
        rows->len > machine->first ? &g_array_index(rows, struct line_row, rows->len - 1) : NULL;

    if (last && last->address == machine->row.address)
        *last = machine->row;
    else
        g_array_append_val(rows, machine->row);
}

static void end_sequence(struct machine *machine)
{
    struct line_table *table = machine->table;
    struct sequence sequence = {machine->first, table->rows->len - machine->first};
    uint64_t start =
        sequence.count ? g_array_index(table->rows, struct line_row, sequence.first).address : 0;

    /* Linkers leave discarded code at address 0, from where it may reach real code. */
    if (start) {
        struct sequence *kept = g_memdup2(&sequence, sizeof(sequence));
        g_ptr_array_add(table->sequences, kept);
        range_map_add(table->by_address, start, machine->row.address, kept);
    }
    *machine = (struct machine){table, {.file = 1, .line = 1}, table->rows->len};
}

static void run_extended(struct machine *machine, struct byte_reader operation)
{
    unsigned opcode = read_unsigned(&operation, 1);

    if (opcode == DW_LNE_end_sequence)
        end_sequence(machine);
    else if (opcode == DW_LNE_set_address)
        machine->row.address = read_unsigned(&operation, MIN(read_left(&operation), 8));
}

static uint64_t address_step(const struct header *header, unsigned special_opcode)
{
    return (uint64_t)header->instruction_size *
           ((special_opcode - header->opcode_base) / header->line_range);
}

static void run_standard(struct machine *machine, const struct header *header, unsigned opcode,
                         struct byte_reader *program)
{
    switch (opcode) {
    case DW_LNS_copy:
        add_row(machine);
        break;
    case DW_LNS_advance_pc:
        machine->row.address += header->instruction_size * read_uleb128(program);
        break;
    case DW_LNS_advance_line:
        machine->row.line += (uint32_t)read_sleb128(program);
        break;
    case DW_LNS_set_file:
        machine->row.file = read_uleb128(program);
        break;
    case DW_LNS_set_column:
        machine->row.column = read_uleb128(program);
        break;
    case DW_LNS_const_add_pc:
        machine->row.address += address_step(header, UINT8_MAX);
        break;
    case DW_LNS_fixed_advance_pc:
        machine->row.address += read_unsigned(program, 2);
        break;
    default:
        for (unsigned i = 0; i < header->argument_counts[opcode - 1]; i++)
            read_uleb128(program);
    }
}

static void run_program(struct byte_reader program, const struct header *header,
                        struct line_table *table)
{
    struct machine machine = {table, {.file = 1, .line = 1}, 0};

    while (read_left(&program) && !program.failed) {
        unsigned opcode = *program.at++;
        if (opcode >= header->opcode_base) {
            machine.row.address += address_step(header, opcode);
            machine.row.line +=
                header->line_base + (opcode - header->opcode_base) % header->line_range;
            add_row(&machine);
        } else if (opcode) {
            run_standard(&machine, header, opcode, &program);
        } else {
            run_extended(&machine, read_block(&program, read_uleb128(&program)));
        }
    }
}

struct line_table *line_table_new(const struct line_sections *sections, uint64_t offset,
                                  const char *unit_folder)
{
    struct line_table *table = g_new(struct line_table, 1);
    struct header header = {.sections = sections};
    struct byte_reader unit = sections->lines;

    *table = (struct line_table){.folders = g_array_new(FALSE, TRUE, sizeof(struct line_file)),
                                 .files = g_array_new(FALSE, TRUE, sizeof(struct line_file)),
                                 .rows = g_array_new(FALSE, FALSE, sizeof(struct line_row)),
                                 .sequences = g_ptr_array_new_with_free_func(g_free),
                                 .by_address = range_map_new()};
    read_block(&unit, offset);
    if (read_header(&unit, &header, table))
        run_program(unit, &header, table);
    range_map_sort(table->by_address);
    g_array_set_size(table->folders, MAX(table->folders->len, 1));
    struct line_file *own = &g_array_index(table->folders, struct line_file, 0);
    if (!own->name || (unit_folder && !g_path_is_absolute(own->name)))
        own->name = unit_folder ?: "";
    return table;
}

void line_table_free(struct line_table *table)
{
    g_array_unref(table->folders);
    g_array_unref(table->files);
    g_array_unref(table->rows);
    g_ptr_array_unref(table->sequences);
    g_array_unref(table->by_address);
    g_free(table);
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t address)
{
    const struct sequence *sequence = range_map_find(table->by_address, address);
    if (!sequence)
        return NULL;

    const struct line_row *rows = &g_array_index(table->rows, struct line_row, sequence->first);
    return &rows[FIRST_WHERE(i, 1, sequence->count, rows[i].address > address) - 1];
}

const struct line_file *line_table_file(const struct line_table *table, uint64_t index)
{
    return index < table->files->len ? &g_array_index(table->files, struct line_file, index) : NULL;
}

char *line_table_path(const struct line_table *table, const struct line_file *file)
{
    const struct line_file *folders = (const struct line_file *)table->folders->data;
    const char *folder =
        file->folder && file->folder < table->folders->len ? folders[file->folder].name : NULL;

    if (!file->name || g_path_is_absolute(file->name))
        return g_strdup(file->name);
    if (folder && g_path_is_absolute(folder))
        return g_build_filename(folder, file->name, NULL);
    return g_build_filename(folders[0].name, folder ?: "", file->name, NULL);
}
