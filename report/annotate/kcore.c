#include "report/annotate/kcore.h"

#include "lib/base/error.h"
#include "lib/names/kallsyms.h"
#include "lib/names/running_kernel.h"
#include "report/debug/search.h"

#include <fcntl.h>
#include <inttypes.h>

#define KPATH_KERNEL "/proc/kcore"
#define BOOT_ID_PATH "/proc/sys/kernel/random/boot_id"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

/* A perf.data has no boot id. There the build id must do, with the check of the address. */
static gboolean is_this_boot(const struct catalog *catalog, object_id object)
{
    g_autofree char *boot_id = NULL;
    gboolean has_boot_id = FALSE;

    if (!g_file_get_contents(BOOT_ID_PATH, &boot_id, NULL, NULL))
        return FALSE;
    g_strchomp(boot_id);
    for (origin_id id = 1; id < catalog->n_origins; id++) {
        if (g_str_equal(catalog->strings[catalog->origins[id].boot_id], boot_id))
            return TRUE;
        has_boot_id |= catalog->origins[id].boot_id != 0;
    }
    g_autofree char *running = running_kernel_build_id(NULL);
    return !has_boot_id && object_is_core_kernel(catalog, object) &&
           g_strcmp0(running, catalog->strings[catalog->objects[object].build_id]) == 0;
}

gboolean kcore_check(struct annotator *annotator, const struct function *function, GError **error)
{
    struct symbol symbol;

    if (!is_this_boot(annotator->catalog, function->object))
        return fail(error, KPATH_KERNEL " serves only on the recorded host, until it reboots");
    if (access(KPATH_KERNEL, F_OK) != 0)
        return fail(error, "this kernel has no " KPATH_KERNEL);
    if (access(KPATH_KERNEL, R_OK) != 0)
        return fail(error, "only root may read " KPATH_KERNEL);
    if (!annotator->kallsyms && !(annotator->kallsyms = kallsyms_load(KALLSYMS_PATH, error)))
        return FALSE;
    if (!symbol_index_find(annotator->kallsyms, function->offset, &symbol) ||
        symbol.offset != function->offset ||
        g_strcmp0(symbol.name, annotator->catalog->strings[function->name]) != 0)
        return fail(error, "the running kernel no longer has this code in " KPATH_KERNEL);
    return TRUE;
}

GBytes *kcore_read(uint64_t address, uint64_t size, GError **error)
{
    auto_fd int fd = open(KPATH_KERNEL, O_RDONLY | O_CLOEXEC);
    GElf_Phdr segment;

    if (fd < 0) {
        fail_errno(error, "cannot open " KPATH_KERNEL);
        return NULL;
    }
    elf_version(EV_CURRENT);
    g_autoptr(Elf) elf = elf_begin(fd, ELF_C_READ, NULL);
    g_autofree uint8_t *bytes = g_malloc(size);
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        uint64_t within = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && within < segment.p_filesz &&
            pread(fd, bytes, size, (off_t)(segment.p_offset + within)) == (ssize_t)size)
            return g_bytes_new_take(g_steal_pointer(&bytes), size);
    }
    fail(error, KPATH_KERNEL " has no code at %#" PRIx64, address);
    return NULL;
}
