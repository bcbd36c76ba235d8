#include "agent/store/handover.h"

#include "agent/store/inventory.h"
#include "lib/base/error.h"
#include "lib/status/status.h"

#include <errno.h>
#include <stdio.h>

#define OLD_SUFFIX ".old"
#define REPLACED_NAME ".replaced"

/* `old` and `replaced` are NULL if there was no earlier run. */
struct handover {
    struct folder *current, *old, *replaced;
    gboolean old_is_vacated;
};

static gboolean move_run(const struct folder *from, const struct folder *to, GError **error)
{
    g_autoptr(GArray) files = inventory_list(from->fd);

    for (guint i = 0; i < files->len; i++) {
        const char *path = g_array_index(files, struct stored_file, i).path;
        if (renameat(from->fd, path, to->fd, path) < 0)
            return fail(error, "cannot move %s/%s to %s: %s; choose another folder with -o",
                        from->path, path, to->path, g_strerror(errno));
    }
    if (files->len)
        renameat(from->fd, STATUS_FILE, to->fd, STATUS_FILE);
    return TRUE;
}

static void delete_run(const struct folder *folder)
{
    g_autoptr(GArray) files = inventory_list(folder->fd);

    for (guint i = 0; i < files->len; i++)
        inventory_remove(folder->fd, &g_array_index(files, struct stored_file, i));
}

static gboolean move_aside(struct handover *handover, GError **error)
{
    g_autofree char *old_path = g_strconcat(handover->current->path, OLD_SUFFIX, NULL);
    g_autofree char *replaced_path = g_build_filename(old_path, REPLACED_NAME, NULL);

    if (!(handover->old = folder_open_exactly(old_path, error)) ||
        !(handover->replaced = folder_open_exactly(replaced_path, error)))
        return FALSE;
    delete_run(handover->replaced); /* left by a run that was killed before its first window */
    handover->old_is_vacated = move_run(handover->old, handover->replaced, error);
    return handover->old_is_vacated && move_run(handover->current, handover->old, error);
}

struct handover *handover_begin(struct folder *folder, GError **error)
{
    g_autoptr(GArray) files = inventory_list(folder->fd);
    struct handover *handover = g_new0(struct handover, 1);

    handover->current = folder;
    if (!files->len || move_aside(handover, error))
        return handover;
    g_prefix_error(error, "cannot put the earlier recording aside: ");
    handover_undo(handover);
    return NULL;
}

void handover_commit(struct handover *handover)
{
    if (handover->replaced) {
        delete_run(handover->replaced);
        folder_close_and_remove(handover->replaced);
        folder_close(handover->old);
    }
    g_free(handover);
}

void handover_undo(struct handover *handover)
{
    if (handover->old_is_vacated)
        move_run(handover->old, handover->current, NULL);
    if (handover->replaced) {
        move_run(handover->replaced, handover->old, NULL);
        folder_close_and_remove(handover->replaced);
    }
    g_clear_pointer(&handover->old, folder_abandon);
    g_free(handover);
}
