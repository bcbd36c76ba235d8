#include "tests/support/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#define OPEN_FOLDERS 16

char *scratch_folder_new(void)
{
    return g_dir_make_tmp("lookback-unit-XXXXXX", NULL);
}

int scratch_enter(void **state)
{
    *state = scratch_folder_new();
    return chdir(*state);
}

int scratch_leave(void **state)
{
    scratch_remove(*state);
    g_free(*state);
    return chdir("/");
}

void scratch_write(const char *path, const char *text)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0755);
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
}

static int remove_entry(const char *path, [[maybe_unused]] const struct stat *info,
                        [[maybe_unused]] int kind, struct FTW *)
{
    return remove(path);
}

void scratch_remove(const char *path)
{
    g_assert_true(nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0);
}

gboolean scratch_has(const char *path)
{
    return access(path, F_OK) == 0;
}
