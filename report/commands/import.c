/* lookback import: a perf.data as a segment, with its binaries. */
#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/model/folder.h"
#include "lib/segment/summary.h"
#include "lib/segment/writer.h"
#include "report/command.h"
#include "report/output/options.h"
#include "report/output/progress.h"
#include "report/perf/recording.h"
#include "report/perf/source.h"

#include <fcntl.h>
#include <inttypes.h>

#define FOLDER_MODE 0750

struct importer {
    struct sink sink;
    const char *folder;
    int folder_fd;
    const struct catalog *catalog;
    struct segment_writer *writer;
    char *name; /* of the segment, once it is closed */
    uint64_t samples;
};

static void on_begin(struct sink *sink, const struct catalog *catalog)
{
    ((struct importer *)sink)->catalog = catalog;
}

static void on_end(struct sink *sink)
{
    struct importer *importer = (struct importer *)sink;
    if (importer->writer)
        importer->name = g_strdup(segment_writer_name(importer->writer));
    g_clear_pointer(&importer->writer, segment_writer_free);
}

static void on_note(struct sink *sink, const char *text)
{
    (void)sink;
    g_autofree char *printable = text_printable(text);
    progress_end();
    g_printerr("lookback: %s\n", printable);
}

/* A second copy would double every count. */
static gboolean check_not_imported(struct importer *importer, int64_t start_ns, GError **error)
{
    g_auto(GStrv) names = segment_list(importer->folder_fd, error);
    for (char **name = names; name && *name; name++) {
        g_autoptr(segment_summary) summary = segment_summary_read(importer->folder_fd, *name, NULL);
        if (summary && summary->start_ns == start_ns)
            return fail(error, "it is already in %s, as %s", importer->folder, *name);
    }
    return names != NULL;
}

static gboolean on_window(struct sink *sink, const struct window *window, GError **error)
{
    struct importer *importer = (struct importer *)sink;
    if (!importer->writer && check_not_imported(importer, window->start_ns, error))
        importer->writer =
            segment_writer_new(importer->folder_fd, window->start_ns, importer->catalog, error);
    if (!importer->writer)
        return FALSE;
    for (guint i = 0; i < window->counts->len; i++)
        importer->samples += g_array_index(window->counts, struct count, i).samples;
    return segment_writer_append(importer->writer, window, FALSE, error);
}

static gboolean import(const char *input, const char *folder, uint64_t interval_ns, GError **error)
{
    g_autofree char *binaries = g_build_filename(folder, FOLDER_BINARIES, NULL);
    if (g_mkdir_with_parents(binaries, FOLDER_MODE) < 0)
        return fail_errno(error, "cannot create %s", binaries);
    auto_fd int folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder_fd < 0)
        return fail_errno(error, "cannot open %s", folder);

    struct importer importer = {
        .sink = {.needs = NEED_ALL,
                 .time_quantum_ns = interval_ns,
                 .begin = on_begin,
                 .window = on_window,
                 .end = on_end,
                 .note = on_note},
        .folder = folder,
        .folder_fd = folder_fd,
    };
    gboolean imported = perf_data_import(input, &importer.sink, binaries, error);
    g_autofree char *name = importer.name;
    progress_end();
    if (imported)
        g_printerr("Imported %" PRIu64 " samples into %s/%s\n", importer.samples, folder, name);
    else if (name)
        unlinkat(folder_fd, name, 0);
    return imported;
}

static gboolean run(int argc, char **argv, GError **error)
{
    (void)argc;
    g_autofree char *folder = NULL;
    g_autofree char *interval = NULL;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &folder,
         "Add the segment to this folder (default: " FOLDER_RECORD_DEFAULT ")", "DIR"},
        {"interval", 0, 0, G_OPTION_ARG_STRING, &interval,
         "Length of a window (default: 100ms, more for a long recording)", "TIME"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = options_new(
        "[FILE]",
        "Turn a perf.data into a segment, with its frames named and its binaries kept, so that\n"
        "it can be read anywhere and at any later time. FILE is perf.data unless given.",
        "  lookback import perf.data -o incident\n"
        "  perf record -g -o - -- make | lookback import - -o build.data\n",
        entries);
    g_auto(GStrv) arguments = options_parse(context, argv, 1, error);
    uint64_t interval_ns = 0;
    if (!arguments || (interval && !duration_parse(interval, NS_PER_S, &interval_ns, error)))
        return FALSE;
    if (interval && interval_ns < NS_PER_MS)
        return fail_usage(error, "--interval must be at least 1ms");

    const char *input = arguments[0] ?: "perf.data";
    if (access(input, R_OK) < 0 && !g_str_equal(input, "-"))
        return fail_errno(error, "cannot read %s", input);
    if (!perf_recording_recognise(input))
        return fail(error, "%s is not a perf.data", input);
    return import(input, folder ?: FOLDER_RECORD_DEFAULT, interval_ns, error);
}

const struct command command_import = {
    .name = "import",
    .summary = "Turn a perf.data into segments",
    .run = run,
};
