#include "lib/elf/elf_file.h"

#include "lib/base/error.h"
#include "lib/elf/byte_reader.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

static size_t count_program_headers(const struct elf_file *file)
{
    size_t count;
    return elf_getphdrnum(file->elf, &count) ? 0 : MIN(count, ELF_MAX_SEGMENTS);
}

static void read_segments(struct elf_file *file)
{
    size_t count = count_program_headers(file);

    file->segments = g_new(struct elf_segment, count);
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(file->elf, (int)i, &header) || header.p_type != PT_LOAD ||
            header.p_offset >= file->size)
            continue;
        file->segments[file->n_segments++] = (struct elf_segment){
            .offset = header.p_offset,
            .address = header.p_vaddr,
            .size = MIN(header.p_filesz, file->size - header.p_offset),
            .executable = (header.p_flags & PF_X) != 0,
        };
    }
}

static void read_sections(struct elf_file *file)
{
    size_t count, names;

    if (elf_getshdrnum(file->elf, &count) || elf_getshdrstrndx(file->elf, &names))
        return;
    file->sections = g_new0(struct elf_section, count);
    for (; file->n_sections < count; file->n_sections++) {
        struct elf_section *section = &file->sections[file->n_sections];
        section->scn = elf_getscn(file->elf, file->n_sections);
        if (!gelf_getshdr(section->scn, &section->header))
            return;
        section->name = elf_strptr(file->elf, names, section->header.sh_name) ?: "";
    }
}

void build_id_format(const uint8_t *bytes, size_t size, char id[BUILD_ID_SIZE])
{
    *id = '\0';
    for (size_t i = 0; i < size && 2 * size < BUILD_ID_SIZE; i++)
        g_snprintf(&id[2 * i], 3, "%02x", bytes[i]);
}

static void read_build_id(struct elf_file *file)
{
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &bytes);

    if (size > 0)
        build_id_format(bytes, size, file->build_id);
}

static struct elf_file *adopt(Elf *elf, GBytes *memory, GError **error)
{
    g_autoptr(elf_file) file = g_new0(struct elf_file, 1);

    file->elf = elf;
    file->memory = memory;
    if (!elf || elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &file->header) ||
        !(file->data = (const uint8_t *)elf_rawfile(elf, &file->size))) {
        fail(error, "not an ELF file");
        return NULL;
    }
    read_segments(file);
    read_sections(file);
    read_build_id(file);
    return g_steal_pointer(&file);
}

struct elf_file *elf_file_from_fd(int fd, GError **error)
{
    struct stat status;

    if (fstat(fd, &status) || !S_ISREG(status.st_mode)) {
        fail(error, "not a regular file");
        return NULL;
    }
    elf_version(EV_CURRENT);
    struct elf_file *file = adopt(elf_begin(fd, ELF_C_READ_MMAP, NULL), NULL, error);
    if (file)
        elf_cntl(file->elf, ELF_C_FDDONE);
    return file;
}

struct elf_file *elf_file_from_bytes(GBytes *bytes, GError **error)
{
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);

    elf_version(EV_CURRENT);
    return adopt(elf_memory((char *)data, size), g_bytes_ref(bytes), error);
}

struct elf_file *elf_file_open(const char *path, GError **error)
{
    auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0) {
        fail_errno(error, "cannot open %s", path);
        return NULL;
    }
    struct elf_file *file = elf_file_from_fd(fd, error);
    if (file)
        file->path = g_strdup(path);
    else
        g_prefix_error(error, "%s: ", path);
    return file;
}

void elf_file_free(struct elf_file *file)
{
    elf_end(file->elf);
    g_free(file->segments);
    g_free(file->sections);
    g_free(file->path);
    g_bytes_unref(file->memory);
    g_free(file);
}

void content_id_compute(const void *data, size_t size, char id[CONTENT_ID_SIZE])
{
    XXH128_hash_t hash = XXH3_128bits(data, size);
    g_snprintf(id, CONTENT_ID_SIZE, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

const struct elf_segment *elf_file_segment_at(const struct elf_file *file, uint64_t address)
{
    for (size_t i = 0; i < file->n_segments; i++)
        if (address - file->segments[i].address < file->segments[i].size)
            return &file->segments[i];
    return NULL;
}

gboolean elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
    const struct elf_segment *segment = elf_file_segment_at(file, address);

    if (segment)
        *offset = address - segment->address + segment->offset;
    return segment != NULL;
}

gboolean elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
    for (size_t i = 0; i < file->n_segments; i++) {
        const struct elf_segment *segment = &file->segments[i];
        if (offset - segment->offset < segment->size) {
            *address = offset - segment->offset + segment->address;
            return TRUE;
        }
    }
    return FALSE;
}

const uint8_t *elf_file_bytes_at(const struct elf_file *file, uint64_t address, size_t *size)
{
    const struct elf_segment *segment = elf_file_segment_at(file, address);

    *size = segment ? segment->size - (address - segment->address) : 0;
    return segment ? file->data + segment->offset + (address - segment->address) : NULL;
}

gboolean elf_file_program_header(const struct elf_file *file, uint32_t type, GElf_Phdr *header)
{
    size_t count = count_program_headers(file);

    for (size_t i = 0; i < count; i++)
        if (gelf_getphdr(file->elf, (int)i, header) && header->p_type == type)
            return TRUE;
    return FALSE;
}

const struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
    for (size_t i = 0; i < file->n_sections; i++)
        if (!strcmp(file->sections[i].name, name))
            return &file->sections[i];
    return NULL;
}

const uint8_t *elf_file_section_bytes(const struct elf_file *file, const char *name, size_t *size)
{
    const struct elf_section *section = elf_file_section(file, name);
    GElf_Shdr now;

    *size = 0;
    if (!section || !gelf_getshdr(section->scn, &now) ||
        (now.sh_flags & SHF_COMPRESSED && elf_compress(section->scn, 0, 0) < 0))
        return NULL;
    Elf_Data *data = elf_getdata(section->scn, NULL);
    if (!data || !data->d_buf)
        return NULL;
    *size = data->d_size;
    return data->d_buf;
}

gboolean elf_file_is_native(const struct elf_file *file)
{
    return file->header.e_machine == EM_X86_64 && file->header.e_ident[EI_CLASS] == ELFCLASS64 &&
           file->header.e_ident[EI_DATA] == ELFDATA2LSB;
}

void elf_file_walk_relocations(const struct elf_file *file, elf_relocation_visitor visit,
                               void *context)
{
    uint64_t budget = file->size / sizeof(Elf32_Rela); /* forged sections may overlap */

    for (size_t i = 0; i < file->n_sections; i++) {
        const GElf_Shdr *header = &file->sections[i].header;
        if (header->sh_type != SHT_RELA || !(header->sh_flags & SHF_ALLOC))
            continue;
        Elf_Data *data = elf_getdata(file->sections[i].scn, NULL);
        GElf_Rela relocation;
        for (int n = 0; budget && gelf_getrela(data, n, &relocation); n++, budget--)
            visit(context, &relocation,
                  header->sh_link < file->n_sections ? &file->sections[header->sh_link] : NULL);
    }
}

struct pointers {
    uint64_t address;
    size_t count;
    uint64_t *values;
};

static void relocate_pointer(void *context, const GElf_Rela *relocation,
                             [[maybe_unused]] const struct elf_section *symbols)
{
    const struct pointers *pointers = context;
    uint64_t index = (relocation->r_offset - pointers->address) / sizeof(uint64_t);

    if (index < pointers->count && GELF_R_TYPE(relocation->r_info) == R_X86_64_RELATIVE)
        pointers->values[index] = relocation->r_addend;
}

void elf_file_read_pointers(const struct elf_file *file, uint64_t address, size_t count,
                            uint64_t *values)
{
    size_t size;
    const uint8_t *bytes = elf_file_bytes_at(file, address, &size);
    struct byte_reader reader = byte_reader_at(bytes, size, 0);
    bool complete = true;

    for (size_t i = 0; i < count; i++) {
        values[i] = read_unsigned(&reader, sizeof(uint64_t));
        complete &= values[i] != 0;
    }
    if (!complete)
        elf_file_walk_relocations(file, relocate_pointer,
                                  &(struct pointers){address, count, values});
}
