#include "report/perf/kernel.h"

#include "lib/names/kallsyms.h"
#include "lib/names/running_kernel.h"
#include "report/debug/search.h"
#include "report/perf/local.h"

void perf_kernel_clear(struct perf_kernel *kernel)
{
    g_clear_pointer(&kernel->kallsyms, kallsyms_search_free);
    g_clear_pointer(&kernel->vmlinux, symbol_index_free);
    g_clear_pointer(&kernel->modules, symbol_index_free);
}

/* "/lib/modules/R/snd-pcm.ko.xz" is "[snd_pcm]". */
static char *module_name(const char *path)
{
    if (*path == '[')
        return g_strdup(path);
    g_autofree char *base = g_path_get_basename(path);
    char *suffix = strstr(base, ".ko");
    if (!suffix)
        return g_steal_pointer(&base);
    *suffix = '\0';
    return g_strconcat("[", g_strdelimit(base, "-", '_'), "]", NULL);
}

struct object perf_kernel_object(const struct perf_kernel *kernel, const struct perf_file *file)
{
    g_autofree char *name = module_name(file->kind == FILE_KERNEL ? PATH_KERNEL : file->key.path);
    const char *build_id = perf_file_build_id(kernel->recording, file);
    return (struct object){
        .kind = OBJECT_KERNEL,
        .path = catalog_add_string(kernel->catalog, name),
        .build_id = catalog_add_string(kernel->catalog, build_id),
    };
}

static uint64_t anchor_in(const struct perf_kernel *kernel, const char *path)
{
    const char *name = kernel->core->key.path + strlen(PATH_KERNEL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? kallsyms_address(path, name) : 0;
}

/* Without a build id, the kernel's text must lie where the running one's does. */
static bool is_running(const struct perf_kernel *kernel, const char *build_id)
{
    const struct perf_header *header = kernel->recording->header;
    const struct perf_file_key *key = &kernel->core->key;
    g_autofree char *running = running_kernel_build_id(NULL);
    if (build_id)
        return g_strcmp0(build_id, running) == 0;
    return perf_local_host_matches(header) && anchor_in(kernel, KALLSYMS_PATH) == key->anchor &&
           (header->release || kallsyms_address(KALLSYMS_PATH, "_etext") == key->end);
}

/* A copy of the kernel's symbols from the recorded boot or, unless `same_boot`, from any. */
static char *find_kallsyms(const struct perf_kernel *kernel, bool same_boot)
{
    const char *build_id = perf_file_build_id(kernel->recording, kernel->core);
    const char *directory = kernel->recording->directory;
    g_autofree char *own = directory ? g_strconcat(directory, "/kcore_dir/kallsyms", NULL) : NULL;
    g_autofree char *cached = build_id ? search_perf_cache_path(build_id, "kallsyms") : NULL;
    const char *paths[] = {own, cached, is_running(kernel, build_id) ? KALLSYMS_PATH : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        uint64_t anchor = paths[i] ? anchor_in(kernel, paths[i]) : 0;
        if (anchor && (!same_boot || anchor == kernel->core->key.anchor))
            return g_strdup(paths[i]);
    }
    return NULL;
}

static void load_vmlinux(struct perf_kernel *kernel)
{
    struct object object = perf_kernel_object(kernel, kernel->core);
    object_id id = catalog_add_object(kernel->catalog, &object);
    g_autoptr(elf_file) vmlinux = search_vmlinux(kernel->catalog, id, NULL, NULL, NULL);
    const struct elf_section *text = vmlinux ? elf_file_section(vmlinux, ".text") : NULL;
    /* On x86 both anchors that perf uses, _text and _stext, are the start of that section. */
    if (!text || vmlinux->header.e_machine != EM_X86_64)
        return;
    g_autoptr(GBytes) bytes = symbol_index_build(vmlinux, NULL);
    kernel->vmlinux = symbol_index_new(bytes, NULL);
    kernel->slide = kernel->core->key.anchor - text->header.sh_offset;
}

static bool covers_core(struct perf_kernel *kernel)
{
    if (!kernel->tried_core) {
        kernel->tried_core = true;
        g_autofree char *path = find_kallsyms(kernel, false);
        if (path) {
            kernel->kallsyms = kallsyms_search_new(path);
            kernel->slide = kernel->core->key.anchor - anchor_in(kernel, path);
        } else {
            load_vmlinux(kernel);
        }
    }
    return kernel->kallsyms || kernel->vmlinux;
}

/* Even within a boot, a module may have been loaded again, elsewhere. */
static bool covers_module(struct perf_kernel *kernel, const struct perf_file *file)
{
    struct symbol first;
    if (!kernel->tried_modules) {
        kernel->tried_modules = true;
        g_autofree char *path = find_kallsyms(kernel, true);
        kernel->modules = path ? kallsyms_load(path, NULL) : NULL;
    }
    if (!kernel->modules || !symbol_index_find(kernel->modules, file->key.start, &first) ||
        !first.module || first.offset != file->key.start)
        return false;
    g_autofree char *recorded = module_name(file->key.path);
    g_autofree char *found = g_strconcat("[", first.module, "]", NULL);
    return g_str_equal(recorded, found);
}

bool perf_kernel_covers(struct perf_kernel *kernel, const struct perf_file *file)
{
    /* A user who may not see the kernel's addresses records an anchor of 0. */
    if (!kernel->core || !kernel->core->key.anchor)
        return false;
    return file->kind == FILE_KERNEL ? covers_core(kernel) : covers_module(kernel, file);
}

bool perf_kernel_find(struct perf_kernel *kernel, const struct perf_file *file, uint64_t address,
                      struct symbol *symbol)
{
    if (!perf_kernel_covers(kernel, file))
        return false;
    if (file->kind == FILE_MODULE)
        return symbol_index_find(kernel->modules, address, symbol) && symbol->module;
    address -= kernel->slide;
    if (kernel->kallsyms ? !kallsyms_search_find(kernel->kallsyms, address, symbol)
                         : !symbol_index_find(kernel->vmlinux, address, symbol))
        return false;
    symbol->offset += kernel->slide;
    return true;
}
