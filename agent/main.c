/* lookback-agent: `lookback agent` and `lookback record` both end up here. */
#include "agent/command.h"
#include "agent/kernel/slices.h"
#include "agent/names/indexer.h"
#include "agent/recorder.h"
#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

#include <glib-unix.h>
#include <stdio.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

struct run {
    gboolean over;
    unsigned signals;
    unsigned processes; /* of --pid, still alive */
};

static void print_line(const char *text)
{
    g_autofree char *printable = text_printable(text);

    fprintf(stderr, "lookback: %s\n", printable);
}

static void on_log([[maybe_unused]] const char *domain, GLogLevelFlags level, const char *text,
                   void *context)
{
    const struct options *options = context;

    if (options->verbose || !(level & (G_LOG_LEVEL_DEBUG | G_LOG_LEVEL_INFO)))
        print_line(text);
}

static gboolean on_signal(void *context)
{
    struct run *run = context;

    run->over = TRUE;
    run->signals++;
    return G_SOURCE_CONTINUE;
}

static gboolean on_duration(void *context)
{
    struct run *run = context;

    run->over = TRUE;
    return G_SOURCE_REMOVE;
}

static gboolean on_process_exit(int fd, GIOCondition, void *context)
{
    struct run *run = context;

    close(fd);
    run->over |= --run->processes == 0;
    return G_SOURCE_REMOVE;
}

static void end_with_process(struct run *run, pid_t pid)
{
    int fd = pidfd_open(pid, 0);

    if (fd < 0)
        return;
    run->processes++;
    g_unix_fd_add(fd, G_IO_IN, on_process_exit, run);
}

/* Unlike SIG_IGN, a handler is not passed on to the command. */
static void ignore_signal([[maybe_unused]] int number)
{
}

/* As perf does, this ends a command that outlives its recording. Returns its exit status. */
static int reap(GPid command)
{
    int status = 0;

    if (waitpid(command, &status, WNOHANG) == 0) {
        signal(SIGINT, SIG_DFL);
        signal(SIGTERM, SIG_DFL);
        kill(command, SIGTERM);
        waitpid(command, &status, 0);
    }
    return command_exit_status(status);
}

static void handle_signals(struct run *run)
{
    g_unix_signal_add(SIGINT, on_signal, run);
    g_unix_signal_add(SIGTERM, on_signal, run);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) /* under nohup it stays ignored */
        g_unix_signal_add(SIGHUP, on_signal, run);
    signal(SIGPIPE, ignore_signal);
    signal(SIGXFSZ, ignore_signal);
    /* If the parent left it ignored, the kernel would discard every child's exit status. */
    signal(SIGCHLD, SIG_DFL);
}

static gboolean record(const struct options *options, GPid *command, GError **error)
{
    static struct run run;

    handle_signals(&run);
    if (options->command && !command_check(options->command[0], error))
        return FALSE;
    raise_descriptor_limit();
    g_autoptr(recorder) recorder = recorder_new(options, error);
    if (!recorder)
        return FALSE;

    if (options->command) {
        if (!command_start(options->command, recorder_launch_place(recorder), command, error))
            return FALSE;
        end_with_process(&run, *command);
    } else if (options->record && options->pids->len) {
        for (guint i = 0; i < options->pids->len; i++)
            end_with_process(&run, g_array_index(options->pids, pid_t, i));
        run.over |= !run.processes;
    }
    if (options->duration_ns)
        g_timeout_add(options->duration_ns / NS_PER_MS, on_duration, &run);
    ask_for_short_slices();
    while (!run.over)
        g_main_context_iteration(NULL, TRUE);

    recorder_stop(recorder);
    while (!recorder_is_finished(recorder, run.signals > 1))
        g_main_context_iteration(NULL, TRUE);
    g_autofree char *summary = recorder_summary(recorder, error);
    if (summary && options->record)
        print_line(summary);
    return summary != NULL;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    GPid command = 0;

    indexer_child_main(argc, argv);
    g_autoptr(options) options = options_from_arguments(argc, argv, &error);
    if (options) {
        g_log_set_default_handler(on_log, options);
        record(options, &command, &error);
    }
    if (error)
        print_line(error->message);
    int status = command ? reap(command) : 0;
    return error ? error_exit_status(error) : status;
}
