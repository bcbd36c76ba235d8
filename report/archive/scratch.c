#include "report/archive/scratch.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <sys/wait.h>

/* The shell reads a pipe that only this program holds open, so it wakes even after a kill. */
#define REMOVE_AT_END "trap '' HUP INT QUIT TERM; read -r _; exec rm -rf -- \"$0\""

struct remover {
    GPid pid;
    int pipe_fd;
};

/* Waits, since a container or a service may end with this program. */
static void remove_now([[maybe_unused]] int status, void *data)
{
    g_autofree struct remover *remover = data;
    close(remover->pipe_fd);
    waitpid(remover->pid, NULL, 0);
}

char *scratch_create(GError **error)
{
    g_autofree char *path = g_dir_make_tmp("lookback-XXXXXX", error);
    if (!path)
        return NULL;
    char *argv[] = {"/bin/sh", "-c", REMOVE_AT_END, path, NULL};
    GSpawnFlags flags =
        G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_CLOEXEC_PIPES | G_SPAWN_DO_NOT_REAP_CHILD;
    struct remover remover;
    if (!g_spawn_async_with_pipes(NULL, argv, (char *[]){"PATH=/usr/bin:/bin", NULL}, flags, NULL,
                                  NULL, &remover.pid, &remover.pipe_fd, NULL, NULL, error)) {
        g_rmdir(path);
        return NULL;
    }
    on_exit(remove_now, g_memdup2(&remover, sizeof remover));
    return g_steal_pointer(&path);
}
