#include "report/input/source.h"

#include "lib/base/error.h"
#include "lib/model/folder.h"
#include "report/archive/archive.h"
#include "report/fleet/address.h"
#include "report/fleet/source.h"
#include "report/input/segments.h"
#include "report/output/progress.h"
#include "report/perf/recording.h"
#include "report/perf/source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

void sink_add_binary_dir(struct sink *sink, const char *path)
{
    GPtrArray *dirs = sink->binary_dirs;
    if (dirs && !g_ptr_array_find_with_equal_func(dirs, path, g_str_equal, NULL))
        g_ptr_array_add(dirs, g_strdup(path));
}

static gboolean read_file(const char *input, struct sink *sink, GError **error)
{
    char head[sizeof ARCHIVE_MANIFEST];
    auto_fd int fd = open(input, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 && errno == ENOENT && g_str_equal(input, FOLDER_AGENT_DEFAULT))
        return fail(error, "there is no ./" FOLDER_RECORD_DEFAULT " and no " FOLDER_AGENT_DEFAULT
                           "; run `lookback record -- COMMAND`, or name an input with -i");
    if (fd < 0)
        return fail_errno(error, "cannot read %s", input);
    ssize_t size = pread(fd, head, sizeof head, 0);
    if (archive_recognise(head, MAX(size, 0)))
        return archive_source_read(input, fd, sink, error);
    if (segment_recognise(head, MAX(size, 0)) || g_str_has_suffix(input, SEGMENT_SUFFIX))
        return segments_read_file(input, sink, error);
    return fail(error, "%s is not a segment, an archive or a perf.data", input);
}

static gboolean source_read(const char *input, struct sink *sink, GError **error)
{
    if (address_is_url(input))
        return clickhouse_read(input, sink, error);
    if (perf_recording_recognise(input))
        return perf_data_read(input, sink, error);
    if (g_file_test(input, G_FILE_TEST_IS_DIR))
        return segments_read_folder(input, sink, error);
    return read_file(input, sink, error);
}

/* The same for two names of one file. */
static char *identity_of(const char *input)
{
    struct stat status;
    if (stat(input, &status) != 0)
        return g_strconcat("name ", input, NULL);
    return g_strdup_printf("file %ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

static gboolean read_each(struct sink *sink, GError **error)
{
    g_autoptr(GHashTable) inputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    gboolean read = TRUE;
    for (char **input = sink->selection->inputs; read && *input; input++)
        if (g_hash_table_add(inputs, identity_of(*input)))
            read = source_read(*input, sink, error);
    table_clear(&sink->windows_read);
    progress_end();
    return read;
}

gboolean source_can_read_again(const struct selection *selection)
{
    struct stat status;
    for (char **input = selection->inputs; *input; input++)
        if (g_str_equal(*input, "-") ||
            (stat(*input, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
            return FALSE;
    return TRUE;
}

gboolean source_read_all(struct sink *sink, GError **error)
{
    const struct selection *selection = sink->selection;
    if (!read_each(sink, error))
        return FALSE;
    if (sink->windows || selection->overlapping || !selection_limits_time(selection) ||
        !source_can_read_again(selection))
        return TRUE;
    struct selection touching = *selection;
    touching.overlapping = TRUE;
    sink->selection = &touching;
    gboolean read = read_each(sink, error);
    sink->selection = selection;
    return read;
}
