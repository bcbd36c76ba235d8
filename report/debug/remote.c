#include "report/debug/remote.h"

#include "report/output/progress.h"

#include <elfutils/debuginfod.h>
#include <stdlib.h>
#include <unistd.h>

gboolean remote_is_configured(void)
{
    const char *urls = g_getenv(DEBUGINFOD_URLS_ENV_VAR);

    return urls && *urls;
}

static int show_progress(debuginfod_client *, long done, long total)
{
    progress_update("Downloading from debuginfod", MAX(done, 0), MAX(total, 0));
    return 0;
}

/* One client serves the whole process, so that its connections are reused. */
static debuginfod_client *client_for(const char *build_id)
{
    static debuginfod_client *client;

    if (!*build_id || !remote_is_configured())
        return NULL;
    if (!client && (client = debuginfod_begin()))
        debuginfod_set_progressfn(client, show_progress);
    return client;
}

static char *finish(int fd, char *path)
{
    progress_end();
    if (fd < 0)
        return NULL;
    close(fd);
    return path;
}

char *remote_binary(const char *build_id)
{
    debuginfod_client *client = client_for(build_id);
    char *path = NULL;
    int fd = client ? debuginfod_find_executable(client, (const guchar *)build_id, 0, &path) : -1;

    return finish(fd, path);
}

char *remote_debug_file(const char *build_id)
{
    debuginfod_client *client = client_for(build_id);
    char *path = NULL;
    int fd = client ? debuginfod_find_debuginfo(client, (const guchar *)build_id, 0, &path) : -1;

    return finish(fd, path);
}

char *remote_source(const char *build_id, const char *source)
{
    debuginfod_client *client = client_for(build_id);
    char *path = NULL;
    int fd =
        client ? debuginfod_find_source(client, (const guchar *)build_id, 0, source, &path) : -1;

    return finish(fd, path);
}
