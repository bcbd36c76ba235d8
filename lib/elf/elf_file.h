/* An ELF file that is not trusted: its identity, its segments and its sections. */
#pragma once

#include "lib/base/auto.h"

#include <gelf.h>
#include <stdint.h>

#define CONTENT_ID_SIZE 33 /* 128 bits in hex, and a NUL */
/* How the content id of a file begins that could not be copied, and so was not hashed. */
#define CONTENT_NOT_HASHED "00000000"
#define BUILD_ID_SIZE 129 /* up to 64 bytes in hex, and a NUL */
/* Tables and indexes hold 32-bit offsets. */
#define ELF_MAX_BYTES UINT32_MAX
/* Linkers make a handful; the limit keeps look-ups by address cheap in a forged file. */
#define ELF_MAX_SEGMENTS 256

/* The part of a PT_LOAD segment that is in the file. */
struct elf_segment {
    uint64_t offset;
    uint64_t address;
    uint64_t size;
    gboolean executable;
};

struct elf_section {
    const char *name;
    Elf_Scn *scn;
    GElf_Shdr header;
};

/* Read the fields directly. */
struct elf_file {
    Elf *elf;
    GElf_Ehdr header;
    const uint8_t *data; /* the whole file */
    size_t size;
    struct elf_segment *segments;
    struct elf_section *sections; /* by section index */
    size_t n_segments, n_sections;
    char build_id[BUILD_ID_SIZE]; /* in hex; "" if there is none */
    char *path;                   /* NULL unless elf_file_open() made it */
    GBytes *memory;               /* NULL unless elf_file_from_bytes() made it */
};

struct elf_file *elf_file_open(const char *path, GError **error);
/* Maps the file; `fd` may be closed afterwards. */
struct elf_file *elf_file_from_fd(int fd, GError **error);
/* Takes a reference. The bytes must be writable: decompressing a section changes its header. */
struct elf_file *elf_file_from_bytes(GBytes *bytes, GError **error);
void elf_file_free(struct elf_file *file);
DEFINE_AUTO(elf_file, elf_file_free)

/* In hex; "" if it is too long. */
void build_id_format(const uint8_t *bytes, size_t size, char id[BUILD_ID_SIZE]);

/* XXH3-128 of a whole file. */
void content_id_compute(const void *data, size_t size, char id[CONTENT_ID_SIZE]);

/* The segment that holds a link-time address, or NULL. */
const struct elf_segment *elf_file_segment_at(const struct elf_file *file, uint64_t address);
/* Between link-time addresses and file offsets. FALSE outside the segments. */
gboolean elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset);
gboolean elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address);

/* The bytes at a link-time address, with how many follow in their segment; or NULL. */
const uint8_t *elf_file_bytes_at(const struct elf_file *file, uint64_t address, size_t *size);

/* The first program header of a type. */
gboolean elf_file_program_header(const struct elf_file *file, uint32_t type, GElf_Phdr *header);

const struct elf_section *elf_file_section(const struct elf_file *file, const char *name);
/* A section's contents, decompressed, which live as long as the file. NULL if it has none. */
const uint8_t *elf_file_section_bytes(const struct elf_file *file, const char *name, size_t *size);

/* Whether this is x86-64 code, the only kind that can be unwound or decoded. */
gboolean elf_file_is_native(const struct elf_file *file);

typedef void (*elf_relocation_visitor)(void *context, const GElf_Rela *relocation,
                                       const struct elf_section *symbols);
/* Visits the relocations that are applied at run time. `symbols` may be NULL. */
void elf_file_walk_relocations(const struct elf_file *file, elf_relocation_visitor visit,
                               void *context);

/* The link-time values of `count` pointers in a native file: lld puts them only in relocations. */
void elf_file_read_pointers(const struct elf_file *file, uint64_t address, size_t count,
                            uint64_t *values);
