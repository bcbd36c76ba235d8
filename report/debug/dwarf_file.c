/*
 * libdw would inflate every compressed section, one after another, and knows only zlib. So the
 * sections that matter are inflated here, side by side, and the others are hidden from it.
 */
#include "report/debug/dwarf_file.h"

#include "lib/base/error.h"
#include "lib/base/numbers.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <sys/mman.h>
#include <zstd.h>

#define COMPRESSED_BY_ZSTD 2 /* ELFCOMPRESS_ZSTD, which glibc has from 2.37 */
#define MAX_INFLATION 1100   /* just over what deflate can do */

struct inflation {
    Elf_Data *data;
    GElf_Chdr header;
    size_t header_size;
    void *buffer;
};

static void inflation_free(void *data)
{
    struct inflation *inflation = data;

    if (inflation->buffer)
        munmap(inflation->buffer, inflation->header.ch_size);
    g_free(inflation);
}

static gboolean inflate_into(const struct inflation *job)
{
    const char *input = (const char *)job->data->d_buf + job->header_size;
    size_t input_size = job->data->d_size - job->header_size, size = job->header.ch_size;

    if (job->header.ch_type == COMPRESSED_BY_ZSTD)
        return ZSTD_decompress(job->buffer, size, input, input_size) == size;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    gboolean done = inflater && libdeflate_zlib_decompress(inflater, input, input_size, job->buffer,
                                                           size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return done;
}

/* A section that cannot be inflated becomes an empty one. */
static void inflate_section(void *data, void *)
{
    struct inflation *job = data;
    size_t size = job->header.ch_size;
    gboolean done = FALSE;

    if (size / MAX_INFLATION <= job->data->d_size) {
        void *buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (buffer != MAP_FAILED) {
            madvise(buffer, size, MADV_HUGEPAGE);
            job->buffer = buffer;
            done = inflate_into(job);
        }
    }
    job->data->d_buf = job->buffer;
    job->data->d_size = done ? size : 0;
    job->data->d_type = ELF_T_BYTE;
}

static gboolean is_unused(const char *name)
{
    static const char *const unused[] = {".debug_loc", ".debug_mac",   ".debug_pub",
                                         ".debug_gnu", ".debug_names", ".debug_frame"};

    for (size_t i = 0; i < G_N_ELEMENTS(unused); i++)
        if (g_str_has_prefix(name, unused[i]))
            return TRUE;
    return FALSE;
}

/* Marks a compressed section as plain, and returns the work that makes it so; or hides it. */
static struct inflation *claim_section(Elf *elf, Elf_Scn *section, size_t names)
{
    struct inflation job = {.header_size = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT)};
    GElf_Shdr header;

    if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED))
        return NULL;
    const char *name = elf_strptr(elf, names, header.sh_name);
    if (!name || !g_str_has_prefix(name, ".debug_"))
        return NULL;
    if (!is_unused(name) && gelf_getchdr(section, &job.header))
        job.data = elf_getdata(section, NULL);
    if (!job.data)
        header.sh_type = SHT_NOBITS;
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    gelf_update_shdr(section, &header);
    return job.data ? g_memdup2(&job, sizeof job) : NULL;
}

static int largest_first(const void *left, const void *right)
{
    const struct inflation *a = *(void *const *)left, *b = *(void *const *)right;

    return COMPARE(b->header.ch_size, a->header.ch_size);
}

static GPtrArray *inflate_sections(Elf *elf)
{
    GPtrArray *jobs = g_ptr_array_new_with_free_func(inflation_free);
    size_t names = 0;

    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        struct inflation *job = claim_section(elf, section, names);
        if (job)
            g_ptr_array_add(jobs, job);
    }
    if (!jobs->len)
        return jobs;

    g_ptr_array_sort(jobs, largest_first);
    GThreadPool *pool = g_thread_pool_new(inflate_section, NULL,
                                          MAX((int)g_get_num_processors() - 1, 1), FALSE, NULL);
    for (guint i = 1; i < jobs->len; i++)
        g_thread_pool_push(pool, jobs->pdata[i], NULL);
    inflate_section(jobs->pdata[0], NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
    return jobs;
}

static struct dwarf_file *open_alone(struct elf_file *source, GError **error)
{
    g_autoptr(dwarf_file) file = g_new0(struct dwarf_file, 1);

    file->buffers = inflate_sections(source->elf);
    file->dwarf = dwarf_begin_elf(source->elf, DWARF_C_READ, NULL);
    if (!file->dwarf) {
        fail(error, "cannot read the debug data in %s: %s", source->path, dwarf_errmsg(-1));
        return NULL;
    }
    return g_steal_pointer(&file);
}

/* Left to itself, libdw would take whatever file has the shared file's name. */
static gboolean attach_shared(struct dwarf_file *file, const struct elf_file *source,
                              const struct identity *identity, const GPtrArray *binary_dirs,
                              GError **error)
{
    const char *name;
    const void *id;
    ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(file->dwarf, &name, &id);

    if (id_size <= 0)
        return TRUE;
    char build_id[BUILD_ID_SIZE];
    build_id_format(id, id_size, build_id);
    file->shared_file = search_shared_debug_file(identity, source, name, build_id, binary_dirs);
    if (!file->shared_file)
        return fail(error, "the debug data in %s needs %s, with build id %s", source->path, name,
                    build_id);
    file->shared = open_alone(file->shared_file, error);
    if (file->shared)
        dwarf_setalt(file->dwarf, file->shared->dwarf);
    return file->shared != NULL;
}

struct dwarf_file *dwarf_file_open(struct elf_file *source, const struct identity *identity,
                                   const GPtrArray *binary_dirs, GError **error)
{
    g_autoptr(dwarf_file) file = open_alone(source, error);

    return file && attach_shared(file, source, identity, binary_dirs, error)
               ? g_steal_pointer(&file)
               : NULL;
}

void dwarf_file_free(struct dwarf_file *file)
{
    dwarf_end(file->dwarf);
    g_ptr_array_unref(file->buffers);
    g_clear_pointer(&file->shared, dwarf_file_free);
    g_clear_pointer(&file->shared_file, elf_file_free);
    g_free(file);
}
