#include "agent/command.h"

#include "lib/base/error.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static struct rlimit given_limit;

void raise_descriptor_limit(void)
{
    getrlimit(RLIMIT_NOFILE, &given_limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){given_limit.rlim_max, given_limit.rlim_max});
}

gboolean command_check(const char *name, GError **error)
{
    g_autofree char *path = g_find_program_in_path(name);

    if (path)
        return TRUE;
    if (strchr(name, '/') && g_file_test(name, G_FILE_TEST_EXISTS))
        return fail(error, "cannot run %s: not an executable file; check its permissions", name);
    return fail(error, "cannot run %s: no such command; check its name, or give its path", name);
}

static void prepare_child(void *announce)
{
    setrlimit(RLIMIT_NOFILE, &given_limit);
    if (announce)
        *(volatile uint32_t *)announce = getpid();
}

gboolean command_start(char **argv, volatile uint32_t *announce, GPid *pid, GError **error)
{
    const GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                              G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
    g_autoptr(GError) cause = NULL;

    if (g_spawn_async(NULL, argv, NULL, flags, prepare_child, (void *)announce, pid, &cause))
        return TRUE;
    /* command_check() has found the file itself. */
    if (g_error_matches(cause, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT))
        return fail(error, "cannot run %s: its interpreter is missing, or its #! line ends in CRLF",
                    argv[0]);
    return fail(error, "%s", cause->message);
}

int command_exit_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}
