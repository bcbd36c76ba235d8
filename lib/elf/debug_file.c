#include "lib/elf/debug_file.h"

#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <string.h>

void debug_link_read(const struct elf_file *file, struct debug_link *link)
{
    GElf_Word checksum;
    const char *name = dwelf_elf_gnu_debuglink(file->elf, &checksum);

    *link = (struct debug_link){};
    g_strlcpy(link->build_id, file->build_id, sizeof(link->build_id));
    if (name && !strchr(name, '/'))
        g_strlcpy(link->name, name, sizeof(link->name));
}

gboolean debug_link_is_sound(const struct debug_link *link)
{
    return !link->build_id[sizeof(link->build_id) - 1] && !link->name[sizeof(link->name) - 1] &&
           !link->build_id[strspn(link->build_id, "0123456789abcdef")] && !strchr(link->name, '/');
}

char **debug_link_paths(const struct debug_link *link, const char *path)
{
    GPtrArray *paths = g_ptr_array_new();

    if (strlen(link->build_id) > 2)
        g_ptr_array_add(paths, g_strdup_printf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug",
                                               link->build_id, link->build_id + 2));
    if (*link->name && path && g_path_is_absolute(path)) {
        g_autofree char *folder = g_path_get_dirname(path);
        g_autofree char *base = g_path_get_basename(path);
        if (strcmp(base, link->name) != 0)
            g_ptr_array_add(paths, g_build_filename(folder, link->name, NULL));
        g_ptr_array_add(paths, g_build_filename(folder, ".debug", link->name, NULL));
        g_ptr_array_add(paths, g_build_filename(DEBUG_FOLDER, folder, link->name, NULL));
    }
    g_ptr_array_add(paths, NULL);
    return (char **)g_ptr_array_free(paths, FALSE);
}

gboolean debug_file_matches(const struct elf_file *file, const struct elf_file *debug)
{
    GElf_Word checksum;

    if (*file->build_id)
        return !strcmp(file->build_id, debug->build_id);
    return dwelf_elf_gnu_debuglink(file->elf, &checksum) &&
           checksum == lzma_crc32(debug->data, debug->size, 0);
}
