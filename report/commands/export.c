#include "lib/base/error.h"
#include "lib/base/text.h"
#include "report/archive/archive.h"
#include "report/command.h"
#include "report/fleet/source.h"
#include "report/output/options.h"
#include "report/output/output.h"
#include "report/pprof/pprof.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define EXPORT_MODE 0640

static const char examples[] =
    "  lookback export --since 1h --pprof cpu.pb.gz && go tool pprof -top cpu.pb.gz\n"
    "  lookback export --since 03:00 --until 03:30 --archive incident.tar\n";

struct job {
    const struct selection *selection;
    gboolean inlines;
    gboolean (*write)(const struct job *job, int fd, GError **error);
};

static gboolean write_pprof(const struct job *job, int fd, GError **error)
{
    char **names = job->selection->events;
    g_autoptr(profile) profile = profile_load(
        job->selection,
        &(struct profile_options){.needs = clickhouse_trim_needs(job->selection, PPROF_NEEDS)},
        error);
    g_autoptr(GArray) events = profile ? profile_events(profile, names, error) : NULL;
    if (!events)
        return FALSE;
    g_auto(GStrv) header = profile_header(profile, (struct shown_event *)events->data, events->len);
    output_print_notes(header);
    return pprof_write(profile, &(struct pprof_options){names, job->inlines}, fd, error);
}

static gboolean write_archive(const struct job *job, int fd, GError **error)
{
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    if (!archive_export(job->selection, fd, notes, error))
        return FALSE;
    for (guint i = 0; i < notes->len; i++) {
        g_autofree char *text = text_printable(notes->pdata[i]);
        fprintf(stderr, "lookback: %s\n", text);
    }
    return TRUE;
}

/* A file is replaced only by a whole export. A link, a pipe or a device is written through. */
static gboolean write_to(const char *path, const struct job *job, GError **error)
{
    if (g_str_equal(path, "-"))
        return isatty(STDOUT_FILENO) ? fail_usage(error, "an export cannot go to a terminal")
                                     : job->write(job, STDOUT_FILENO, error);
    struct stat status;
    gboolean in_place = lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
    g_autofree char *partial = g_strconcat(path, ".XXXXXX", NULL);
    auto_fd int fd = in_place ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, EXPORT_MODE)
                              : g_mkstemp_full(partial, O_WRONLY | O_CLOEXEC, EXPORT_MODE);
    if (fd < 0)
        return fail_errno(error, "cannot write %s", path);
    if (in_place)
        return job->write(job, fd, error);
    gboolean written = job->write(job, fd, error) &&
                       (rename(partial, path) == 0 || fail_errno(error, "cannot write %s", path));
    if (!written)
        unlink(partial);
    return written;
}

static gboolean run([[maybe_unused]] int argc, char **argv, GError **error)
{
    g_autofree char *pprof = NULL, *archive = NULL;
    struct job job = {};
    const GOptionEntry entries[] = {
        {"pprof", 0, 0, G_OPTION_ARG_FILENAME, &pprof,
         "Write the selection as a gzipped pprof profile; - is standard output", "FILE"},
        {"inline", 0, 0, G_OPTION_ARG_NONE, &job.inlines,
         "With --pprof: inlined calls become frames", NULL},
        {"archive", 0, 0, G_OPTION_ARG_FILENAME, &archive,
         "Write the selection and the binaries it needs as one file that -i opens", "FILE"},
        {},
    };
    g_autoptr(GOptionContext) context = options_new(
        NULL, "Write the selection for another tool, or for another machine.", examples, entries);
    g_autoptr(selection) selection = selection_new(context);
    g_auto(GStrv) arguments = options_parse(context, argv, 0, error);
    if (!arguments)
        return FALSE;
    if (!pprof == !archive)
        return fail_usage(error, "export takes one of --pprof FILE and --archive FILE");
    job.selection = selection;
    job.write = pprof ? write_pprof : write_archive;
    return write_to(pprof ?: archive, &job, error);
}

const struct command command_export = {"export", "Write a selection as pprof, or as an archive",
                                       run};
