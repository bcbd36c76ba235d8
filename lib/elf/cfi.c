/* The formats are in DWARF 5, section 6.4.1, and in the LSB's chapter "Exception Frames". */
#include "lib/elf/cfi.h"

#include "lib/base/sort.h"

#include <dwarf.h>

#define ENCODING_FORMAT 0x0f
#define ENCODING_BASE 0x70
/* Compilers write a few instructions. It is run for each entry, so it must not be long. */
#define MAX_COMMON_BYTES 256

struct section {
    const struct elf_file *file;
    const uint8_t *bytes;
    size_t size;
    uint64_t address;
    bool is_eh_frame;
    GHashTable *commons; /* by offset in the section */
};

/* A CIE or an FDE. */
struct record {
    struct byte_reader body;
    bool is_common;
    uint64_t common_offset;
};

static uint64_t read_encoded(const struct section *section, struct byte_reader *reader,
                             uint8_t encoding)
{
    uint64_t base = 0;

    if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel)
        base = section->address + (reader->at - section->bytes);
    else if (encoding & ENCODING_BASE)
        reader->failed = true;

    switch (encoding & ENCODING_FORMAT) {
    case DW_EH_PE_absptr:
        return base +
               read_unsigned(reader, section->file->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8);
    case DW_EH_PE_uleb128:
        return base + read_uleb128(reader);
    case DW_EH_PE_sleb128:
        return base + read_sleb128(reader);
    case DW_EH_PE_udata2:
        return base + read_unsigned(reader, 2);
    case DW_EH_PE_sdata2:
        return base + read_signed(reader, 2);
    case DW_EH_PE_udata4:
        return base + read_unsigned(reader, 4);
    case DW_EH_PE_sdata4:
        return base + read_signed(reader, 4);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return base + read_unsigned(reader, 8);
    default:
        reader->failed = true;
        return 0;
    }
}

static bool read_record(const struct section *section, struct byte_reader *reader,
                        struct record *record)
{
    uint64_t length = read_unsigned(reader, 4);
    bool wide = length == UINT32_MAX;

    record->body = read_block(reader, wide ? read_unsigned(reader, 8) : length);
    if (record->body.failed)
        return false;
    uint64_t position = record->body.at - section->bytes;
    int64_t id = read_signed(&record->body, wide && !section->is_eh_frame ? 8 : 4);
    record->is_common = id == (section->is_eh_frame ? 0 : -1);
    record->common_offset = section->is_eh_frame ? position - id : (uint64_t)id;
    return !record->body.failed;
}

static bool read_augmentation(const struct section *section, const char *letters,
                              struct byte_reader *body, struct cfi_common *common)
{
    if (*letters != 'z')
        return !*letters;
    common->has_augmentation_data = true;
    struct byte_reader data = read_block(body, read_uleb128(body));
    for (letters++; *letters && !data.failed; letters++) {
        if (*letters == 'R')
            common->address_encoding = read_unsigned(&data, 1);
        else if (*letters == 'P')
            read_encoded(section, &data, read_unsigned(&data, 1) & ENCODING_FORMAT);
        else if (*letters == 'L')
            read_unsigned(&data, 1);
        else if (*letters == 'S')
            common->signal_frame = true;
        else
            break;
    }
    return !data.failed;
}

static bool read_common(const struct section *section, uint64_t offset, struct cfi_common *common)
{
    struct byte_reader reader = byte_reader_at(section->bytes, section->size, offset);
    struct record record;

    if (!read_record(section, &reader, &record) || !record.is_common ||
        read_left(&record.body) > MAX_COMMON_BYTES)
        return false;
    struct byte_reader *body = &record.body;
    uint64_t version = read_unsigned(body, 1);
    const char *augmentation = read_string(body);
    if (version >= 4)
        read_block(body, 2); /* the sizes of an address and of a segment selector */
    common->code_alignment = read_uleb128(body);
    common->data_alignment = read_sleb128(body);
    common->return_column = version == 1 ? read_unsigned(body, 1) : read_uleb128(body);
    if (body->failed || !read_augmentation(section, augmentation, body, common))
        return false;
    common->program = *body;
    return true;
}

static const struct cfi_common *find_common(struct cfi *cfi, const struct section *section,
                                            uint64_t offset)
{
    void *found = g_hash_table_lookup(section->commons, GSIZE_TO_POINTER(offset));
    struct cfi_common common = {};

    if (!found && read_common(section, offset, &common)) {
        found = g_memdup2(&common, sizeof(common));
        g_ptr_array_add(cfi->commons, found);
        g_hash_table_insert(section->commons, GSIZE_TO_POINTER(offset), found);
    }
    return found;
}

static void add_entry(struct cfi *cfi, const struct section *section, struct record *record)
{
    const struct cfi_common *common = find_common(cfi, section, record->common_offset);
    struct byte_reader *body = &record->body;

    if (!common)
        return;
    uint64_t address = read_encoded(section, body, common->address_encoding);
    uint64_t size = read_encoded(section, body, common->address_encoding & ENCODING_FORMAT);
    if (common->has_augmentation_data)
        read_block(body, read_uleb128(body));

    /* Linkers leave the entries of discarded functions in .debug_frame, at address 0. */
    const struct elf_segment *segment = elf_file_segment_at(section->file, address);
    if (body->failed || !address || !size || !segment || !segment->executable)
        return;
    uint64_t within = address - segment->address;
    size = MIN(size, segment->size - within);
    if (segment->offset + within + size >= ELF_MAX_BYTES)
        return;
    struct cfi_entry entry = {segment->offset + within, size, common, body->at, body->end};
    g_array_append_val(cfi->entries, entry);
}

static void add_section(struct cfi *cfi, struct section *section)
{
    g_autoptr(GHashTable) commons = section->commons = g_hash_table_new(NULL, NULL);
    struct byte_reader reader = byte_reader_at(section->bytes, section->size, 0);
    struct record record;

    while (read_record(section, &reader, &record))
        if (!record.is_common)
            add_entry(cfi, section, &record);
}

/* A file may have lost its section headers. Then .eh_frame_hdr leads to the start. */
static uint64_t eh_frame_from_segment(const struct elf_file *file)
{
    struct section index = {.file = file};
    GElf_Phdr header;

    if (!elf_file_program_header(file, PT_GNU_EH_FRAME, &header))
        return 0;
    index.address = header.p_vaddr;
    index.bytes = elf_file_bytes_at(file, index.address, &index.size);
    struct byte_reader reader = byte_reader_at(index.bytes, index.size, 1);
    uint8_t encoding = read_unsigned(&reader, 3);
    return reader.failed ? 0 : read_encoded(&index, &reader, encoding);
}

static void add_eh_frame(struct cfi *cfi, const struct elf_file *file)
{
    const struct elf_section *named = elf_file_section(file, ".eh_frame");
    struct section section = {.file = file, .is_eh_frame = true};

    section.address = named ? named->header.sh_addr : eh_frame_from_segment(file);
    if (!section.address)
        return;
    section.bytes = elf_file_bytes_at(file, section.address, &section.size);
    if (named)
        section.size = MIN(section.size, named->header.sh_size);
    add_section(cfi, &section);
}

struct cfi *cfi_read(const struct elf_file *file)
{
    struct cfi *cfi = g_new(struct cfi, 1);
    struct section debug_frame = {.file = file};

    cfi->entries = g_array_new(FALSE, FALSE, sizeof(struct cfi_entry));
    cfi->commons = g_ptr_array_new_with_free_func(g_free);
    add_eh_frame(cfi, file);
    debug_frame.bytes = elf_file_section_bytes(file, ".debug_frame", &debug_frame.size);
    add_section(cfi, &debug_frame);
    sort_by_leading_key(cfi->entries, sizeof(uint32_t));
    return cfi;
}

void cfi_free(struct cfi *cfi)
{
    g_array_unref(cfi->entries);
    g_ptr_array_unref(cfi->commons);
    g_free(cfi);
}
