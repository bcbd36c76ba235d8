#include "agent/names/child.h"

#include "lib/base/error.h"

#include <errno.h>
#include <glib-unix.h>
#include <spawn.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

/* Some thousand times what a step takes, so that only a stuck one meets it on a busy machine. */
#define BASE_SECONDS 20
#define BYTES_PER_SECOND (16 << 20)

struct child {
    int pidfd;
    guint timer;
    void (*on_end)(void *context, const GError *error); /* NULL once it was called or cancelled */
    void *context;
};

unsigned child_time_limit_s(uint64_t size)
{
    return BASE_SECONDS + size / BYTES_PER_SECOND;
}

/* By way of higher numbers, since a file may be where another one must go. */
static int pass_files(posix_spawn_file_actions_t *actions, const int *fds, int count)
{
    int spare = CHILD_FIRST_FD + count, failure = 0;

    for (int i = 0; i < count; i++)
        spare = MAX(spare, fds[i] + 1);
    for (int i = 0; i < count && !failure; i++)
        failure = posix_spawn_file_actions_adddup2(actions, fds[i], spare + i);
    for (int i = 0; i < count && !failure; i++)
        failure = posix_spawn_file_actions_adddup2(actions, spare + i, CHILD_FIRST_FD + i);
    return failure ?: posix_spawn_file_actions_addclosefrom_np(actions, CHILD_FIRST_FD + count);
}

/* Signals are blocked because Ctrl-C reaches the child too, and the last window needs its work. */
static int spawn(const struct child_request *request, pid_t *pid)
{
    g_autofree char *command =
        g_strdup_printf("lookback-agent " CHILD_COMMAND " %d %u %u %" G_GUINT64_FORMAT, getpid(),
                        request->step, request->n_inputs, request->size);
    g_auto(GStrv) arguments = g_strsplit(command, " ", 0);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;

    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    sigdelset(&signals, SIGALRM);
    posix_spawnattr_setsigmask(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int failure = pass_files(&actions, request->fds, (int)(request->n_inputs + request->n_outputs))
                      ?: posix_spawn(pid, "/proc/self/exe", &actions, &attributes, arguments,
                                     (char *[]){NULL});
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static void report(struct child *child, const GError *error)
{
    void (*on_end)(void *, const GError *) = child->on_end;

    child->on_end = NULL;
    g_clear_handle_id(&child->timer, g_source_remove);
    if (on_end)
        on_end(child->context, error);
}

static void explain(const siginfo_t *end, GError **error)
{
    if (end->si_code != CLD_EXITED)
        fail(error, "reading it %s (%s)",
             end->si_status == SIGALRM ? "took too long" : "crashed or took too much memory",
             g_strsignal(end->si_status));
    else if (end->si_status == CHILD_NOT_ELF)
        fail(error, "not an ELF file");
    else if (end->si_status == CHILD_NOT_CONFINED)
        fail(error, "cannot confine the process that reads it; does the kernel have seccomp?");
    else if (end->si_status)
        fail(error, "cannot read it into the cache: %s", g_strerror(end->si_status));
}

static gboolean on_exit_of(int pidfd, GIOCondition, void *data)
{
    g_autofree struct child *child = data;
    g_autoptr(GError) error = NULL;
    siginfo_t end;

    if (waitid(P_PIDFD, pidfd, &end, WEXITED))
        fail_errno(&error, "cannot wait for the process that reads it");
    else
        explain(&end, &error);
    close(pidfd);
    report(child, error);
    return G_SOURCE_REMOVE;
}

/* A child that waits for a dead file server may outlast SIGKILL, so it is not waited for. */
static gboolean on_timeout(void *data)
{
    struct child *child = data;
    g_autoptr(GError) error = NULL;

    pidfd_send_signal(child->pidfd, SIGKILL, NULL, 0);
    fail(&error, "reading it took too long");
    report(child, error);
    return G_SOURCE_REMOVE;
}

struct child *child_start(const struct child_request *request, GError **error)
{
    pid_t pid;
    int failure = spawn(request, &pid);
    int pidfd = failure ? -1 : pidfd_open(pid, 0);

    if (pidfd < 0) {
        errno = failure ?: errno;
        fail_errno(error, "cannot start a process to read it");
        if (!failure && !kill(pid, SIGKILL))
            waitpid(pid, NULL, 0);
        return NULL;
    }
    struct child *child = g_new(struct child, 1);
    *child = (struct child){pidfd, 0, request->on_end, request->context};
    child->timer = g_timeout_add_seconds(child_time_limit_s(request->size) + 1, on_timeout, child);
    g_unix_fd_add(pidfd, G_IO_IN, on_exit_of, child);
    return child;
}

void child_cancel(struct child *child)
{
    child->on_end = NULL;
    pidfd_send_signal(child->pidfd, SIGKILL, NULL, 0);
    report(child, NULL);
}
