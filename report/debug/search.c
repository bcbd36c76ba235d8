#include "report/debug/search.h"

#include "lib/base/error.h"
#include "lib/elf/debug_file.h"
#include "lib/model/folder.h"
#include "lib/names/running_kernel.h"
#include "report/debug/remote.h"

#include <stdlib.h>

/* An id becomes part of a path, so one that a damaged input has made into anything else is none. */
static const char *if_hex(const char *id)
{
    return strlen(id) > 2 && !id[strspn(id, "0123456789abcdef")] ? id : "";
}

gboolean object_is_core_kernel(const struct catalog *catalog, object_id id)
{
    const struct object *object = &catalog->objects[id];

    return object->kind == OBJECT_KERNEL &&
           g_str_has_prefix(catalog->strings[object->path], "[kernel");
}

struct identity identity_of_object(const struct catalog *catalog, object_id id)
{
    const struct object *object = &catalog->objects[id];

    if (object->kind != OBJECT_FILE && !object_is_core_kernel(catalog, id))
        return (struct identity){"", "", ""};
    return (struct identity){catalog->strings[object->path],
                             if_hex(catalog->strings[object->build_id]),
                             if_hex(catalog->strings[object->content])};
}

gboolean file_has_dwarf(const struct elf_file *file)
{
    const struct elf_section *info =
        elf_file_section(file, ".debug_info") ?: elf_file_section(file, ".zdebug_info");

    return info && info->header.sh_type != SHT_NOBITS;
}

static gboolean has_code(const struct elf_file *file)
{
    const struct elf_section *text = elf_file_section(file, ".text");

    return !text || text->header.sh_type != SHT_NOBITS;
}

/* Paths come from recordings, so one may name a device, which merely opening can disturb. */
static struct elf_file *open_regular(const char *path)
{
    return path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? elf_file_open(path, NULL) : NULL;
}

static struct elf_file *open_with_build_id(const char *path, const char *build_id)
{
    g_autoptr(elf_file) file = *build_id ? open_regular(path) : NULL;

    return file && g_str_equal(file->build_id, build_id) ? g_steal_pointer(&file) : NULL;
}

static GPtrArray *path_list_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

char *search_perf_cache_path(const char *build_id, const char *name)
{
    g_autofree char *usual = g_build_filename(g_get_home_dir(), ".debug", NULL);

    if (!*if_hex(build_id))
        return NULL;
    return g_strdup_printf("%s/.build-id/%.2s/%s/%s", g_getenv("PERF_BUILDID_DIR") ?: usual,
                           build_id, build_id + 2, name);
}

static void add_kept_paths(GPtrArray *paths, const GPtrArray *binary_dirs, const char *id,
                           const char *suffix)
{
    for (guint i = 0; binary_dirs && *id && i < binary_dirs->len; i++)
        g_ptr_array_add(paths, g_strconcat(binary_dirs->pdata[i], "/", id, suffix, NULL));
}

static void add_build_id_paths(GPtrArray *paths, const char *build_id)
{
    g_autofree char *list =
        g_strconcat(g_getenv("LOOKBACK_DEBUG_DIRS") ?: "", ":", DEBUG_FOLDER, NULL);
    g_auto(GStrv) folders = g_strsplit(list, ":", -1);

    for (char **folder = folders; *build_id && *folder; folder++)
        if (**folder)
            g_ptr_array_add(paths, g_strdup_printf("%s/.build-id/%.2s/%s.debug", *folder, build_id,
                                                   build_id + 2));
    g_ptr_array_add(paths, search_perf_cache_path(build_id, "debug"));
}

/* A build id survives patching and can be forged, so the content decides wherever it is known. */
static gboolean is_sampled_file(const struct elf_file *file, const struct identity *identity)
{
    char content[CONTENT_ID_SIZE];

    if (*identity->build_id && !g_str_equal(file->build_id, identity->build_id))
        return FALSE;
    if (!*identity->content || g_str_has_prefix(identity->content, CONTENT_NOT_HASHED))
        return *identity->build_id && has_code(file);
    content_id_compute(file->data, file->size, content);
    return g_str_equal(content, identity->content);
}

static struct elf_file *if_sampled(struct elf_file *file, const struct identity *identity)
{
    if (file && !is_sampled_file(file, identity))
        g_clear_pointer(&file, elf_file_free);
    return file;
}

static gboolean is_vdso(const struct identity *identity)
{
    return g_str_equal(identity->path, PATH_VDSO);
}

static GPtrArray *local_binary_paths(const struct identity *identity, const GPtrArray *binary_dirs)
{
    GPtrArray *paths = path_list_new();

    add_kept_paths(paths, binary_dirs, *identity->content ? identity->content : identity->build_id,
                   "");
    g_ptr_array_add(paths, g_strdup(identity->path));
    g_ptr_array_add(paths,
                    search_perf_cache_path(identity->build_id, is_vdso(identity) ? "vdso" : "elf"));
    return paths;
}

static struct elf_file *search_local_binary(const struct identity *identity,
                                            const GPtrArray *binary_dirs)
{
    g_autoptr(GPtrArray) paths = local_binary_paths(identity, binary_dirs);
    struct elf_file *file = NULL;

    for (guint i = 0; !file && i < paths->len; i++)
        file = if_sampled(open_regular(paths->pdata[i]), identity);
    if (!file && is_vdso(identity)) {
        auto_fd int fd = running_kernel_open_vdso();
        file = if_sampled(elf_file_from_fd(fd, NULL), identity);
    }
    return file;
}

struct elf_file *search_lookalike(const struct identity *identity, const GPtrArray *binary_dirs)
{
    g_autoptr(GPtrArray) paths = local_binary_paths(identity, binary_dirs);

    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(elf_file) file = open_regular(paths->pdata[i]);
        if (file && g_str_equal(file->build_id, identity->build_id))
            return g_steal_pointer(&file);
    }
    return NULL;
}

static const char *remote_advice(void)
{
    return remote_is_configured() ? "debuginfod does not have it"
                                  : "DEBUGINFOD_URLS names no server to ask";
}

struct elf_file *search_binary(const struct identity *identity, const GPtrArray *binary_dirs,
                               GError **error)
{
    if (!*identity->build_id && !*identity->content) {
        fail(error,
             "the recording has neither a build id nor a hash for %s, so no file can be "
             "trusted to be it",
             identity->path);
        return NULL;
    }
    struct elf_file *file = search_local_binary(identity, binary_dirs);
    if (file)
        return file;

    /* Servers go by build id, and often hold the file as it was before it was stripped. */
    g_autofree char *fetched = remote_binary(identity->build_id);
    file = if_sampled(open_regular(fetched), &(struct identity){"", identity->build_id, ""});
    if (!file)
        fail(error,
             "the sampled %s (%s %s) is needed: the recording has no intact copy in "
             "its " FOLDER_BINARIES " folder, %s, and %s",
             identity->path, *identity->build_id ? "build id" : "hash",
             *identity->build_id ? identity->build_id : identity->content,
             g_file_test(identity->path, G_FILE_TEST_EXISTS) ? "the file now at that path differs"
                                                             : "nothing is at that path now",
             remote_advice());
    return file;
}

static void add_vmlinux_paths(GPtrArray *paths, const char *release)
{
    if (!*release || strchr(release, '/'))
        return;
    g_ptr_array_add(paths, g_strconcat(DEBUG_FOLDER "/boot/vmlinux-", release, NULL));
    g_ptr_array_add(paths, g_strconcat(DEBUG_FOLDER "/lib/modules/", release, "/vmlinux", NULL));
    g_ptr_array_add(paths, g_strconcat("/lib/modules/", release, "/build/vmlinux", NULL));
    g_ptr_array_add(paths, g_strconcat("/boot/vmlinux-", release, NULL));
}

struct elf_file *search_vmlinux(const struct catalog *catalog, object_id object, const char *given,
                                const GPtrArray *binary_dirs, GError **error)
{
    struct identity identity = identity_of_object(catalog, object);
    g_autoptr(GPtrArray) paths = path_list_new();
    struct elf_file *file = NULL;

    if (!*identity.build_id) {
        fail(error, "the recording lacks the kernel's build id, so no vmlinux can be matched");
        return NULL;
    }
    if (given) {
        file = elf_file_open(given, error);
        if (file && !(file = if_sampled(file, &identity)))
            fail(error, "%s is not the sampled kernel, whose build id is %s", given,
                 identity.build_id);
        return file;
    }

    add_kept_paths(paths, binary_dirs, identity.build_id, "");
    add_build_id_paths(paths, identity.build_id);
    g_ptr_array_add(paths, search_perf_cache_path(identity.build_id, "elf"));
    for (origin_id id = 1; id < catalog->n_origins; id++)
        add_vmlinux_paths(paths, catalog->strings[catalog->origins[id].kernel_release]);
    g_ptr_array_add(paths, g_strdup("vmlinux"));
    for (guint i = 0; !file && i < paths->len; i++)
        file = if_sampled(open_regular(paths->pdata[i]), &identity);
    g_autofree char *fetched = file ? NULL : remote_debug_file(identity.build_id);
    if (!file && !(file = if_sampled(open_regular(fetched), &identity)))
        fail(error,
             "no vmlinux with build id %s was found, and %s: install the kernel's debug "
             "package, or name the file with --vmlinux",
             identity.build_id, remote_advice());
    return file;
}

static void add_link_paths(GPtrArray *paths, const struct elf_file *binary, const char *path)
{
    struct debug_link link;

    debug_link_read(binary, &link);
    *link.build_id = '\0';
    g_auto(GStrv) linked = debug_link_paths(&link, path);
    for (char **each = linked; *each; each++)
        g_ptr_array_add(paths, g_strdup(*each));
}

/* Keeps the better of `*best` and the file at `path`. TRUE once there can be no better one. */
static gboolean try_debug_file(struct elf_file **best, const char *path, const char *build_id,
                               const struct elf_file *binary)
{
    g_autoptr(elf_file) file = binary ? open_regular(path) : open_with_build_id(path, build_id);

    if (!file || (binary && !debug_file_matches(binary, file)))
        return FALSE;
    gboolean has_dwarf = file_has_dwarf(file);
    if (has_dwarf || (!*best && elf_file_section(file, ".symtab"))) {
        g_clear_pointer(best, elf_file_free);
        *best = g_steal_pointer(&file);
    }
    return has_dwarf;
}

struct elf_file *search_debug_file(const struct identity *identity, const struct elf_file *binary,
                                   const GPtrArray *binary_dirs)
{
    const char *build_id = binary ? binary->build_id : identity->build_id;
    g_autoptr(GPtrArray) paths = path_list_new();
    struct elf_file *best = NULL;

    add_kept_paths(paths, binary_dirs, *build_id ? build_id : identity->content, ".debug");
    add_build_id_paths(paths, build_id);
    if (binary) {
        add_link_paths(paths, binary, identity->path);
        /* An unstripped build may have taken the sampled file's place. */
        g_ptr_array_add(paths, g_strdup(identity->path));
    }
    for (guint i = 0; i < paths->len; i++)
        if (try_debug_file(&best, paths->pdata[i], build_id, binary))
            return best;
    g_autofree char *fetched = remote_debug_file(build_id);
    try_debug_file(&best, fetched, build_id, binary);
    return best;
}

/* The link's own name is in the binary; these are the ones that build systems give. */
gboolean search_may_need_link(const struct identity *identity)
{
    static const char *const suffixes[] = {".debug", ".dbg", ""};
    g_autofree char *base = g_path_get_basename(identity->path);

    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        struct debug_link link = {};
        g_snprintf(link.name, sizeof(link.name), "%s%s", base, suffixes[i]);
        g_auto(GStrv) paths = debug_link_paths(&link, identity->path);
        for (char **path = paths; *path; path++)
            if (g_file_test(*path, G_FILE_TEST_IS_REGULAR))
                return TRUE;
    }
    return FALSE;
}

struct elf_file *search_shared_debug_file(const struct identity *identity,
                                          const struct elf_file *debug_file, const char *name,
                                          const char *build_id, const GPtrArray *binary_dirs)
{
    g_autoptr(GPtrArray) paths = path_list_new();
    g_autofree char *real = debug_file->path ? realpath(debug_file->path, NULL) : NULL;
    g_autofree char *folder = g_path_get_dirname(real ?: "/");
    struct elf_file *file = NULL;

    g_ptr_array_add(paths, g_canonicalize_filename(name, folder));
    /* A relative name holds from where the binary was, not from its kept copy. */
    g_autofree char *home = g_path_get_dirname(identity->path);
    g_ptr_array_add(paths, g_build_filename(home, name, NULL));
    add_kept_paths(paths, binary_dirs, build_id, ".debug");
    add_build_id_paths(paths, build_id);
    /* A debug package that was unpacked elsewhere still names the place it would have had. */
    const char *store = strstr(folder, "/.build-id/");
    if (store && g_str_has_prefix(name, DEBUG_FOLDER "/"))
        g_ptr_array_add(paths, g_strdup_printf("%.*s%s", (int)(store - folder), folder,
                                               name + strlen(DEBUG_FOLDER)));
    for (guint i = 0; !file && i < paths->len; i++)
        file = open_with_build_id(paths->pdata[i], build_id);
    g_autofree char *fetched = file ? NULL : remote_debug_file(build_id);
    return file ?: open_with_build_id(fetched, build_id);
}
