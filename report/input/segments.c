#include "report/input/segments.h"

#include "lib/base/error.h"
#include "lib/base/units.h"
#include "lib/model/folder.h"
#include "lib/segment/summary.h"
#include "report/output/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

/* Some file systems and archivers keep a file's time only to within this. */
#define FILE_TIME_SLACK_S 2

struct window_key {
    uint64_t segment, sequence;
};
static const struct table_type window_key_type = {sizeof(struct window_key),
                                                  sizeof(struct window_key)};

static gboolean is_first_copy(struct sink *sink)
{
    struct table *read = &sink->windows_read;
    struct window_key key = {XXH3_64bits(sink->segment_id, SEGMENT_ID_SIZE), sink->sequence};
    if (!read->count)
        table_init(read, window_key_type);
    uint32_t next = read->count;
    return table_intern(read, window_key_type, &key) == next;
}

gboolean segments_read_one(struct segment_reader *reader, struct sink *sink, GError **error)
{
    const struct selection *selection = sink->selection;
    segment_reader_skip_outside(reader, selection->since_ns, selection->until_ns);

    gboolean taken = TRUE;
    sink->begin(sink, segment_reader_catalog(reader));
    sink->segment_id = segment_reader_id(reader);
    for (const struct window *window; taken && (window = segment_reader_next(reader));) {
        sink->sequence = segment_reader_sequence(reader);
        if (selection_has_window(selection, window->start_ns, window->end_ns) &&
            is_first_copy(sink))
            taken = sink->window(sink, window, error);
    }
    sink->segment_id = NULL;
    sink->end(sink);
    g_auto(GStrv) notes = segment_reader_take_notes(reader);
    for (char **note = notes; *note; note++)
        sink->note(sink, *note);
    return taken;
}

static gboolean read_outline(const char *path, struct sink *sink, GError **error)
{
    g_autoptr(segment_summary) summary = segment_summary_read(AT_FDCWD, path, NULL);
    if (!summary || !summary->windows)
        return TRUE;
    g_autoptr(window) window = window_new();
    window->start_ns = summary->start_ns;
    window->end_ns = summary->end_ns;
    sink->begin(sink, summary->catalog);
    gboolean taken = sink->window(sink, window, error);
    sink->end(sink);
    return taken;
}

static void add_binaries_of(struct sink *sink, const char *folder)
{
    g_autofree char *binaries = g_build_filename(folder, FOLDER_BINARIES, NULL);
    sink_add_binary_dir(sink, binaries);
}

gboolean segments_read_file(const char *path, struct sink *sink, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    add_binaries_of(sink, folder);
    g_autoptr(segment_reader) reader = segment_reader_open(AT_FDCWD, path, error);
    return reader && segments_read_one(reader, sink, error);
}

/*
 * A writer puts a segment's start in its name and its end in its time of modification. A copy's
 * time is only later, unless a clock was wrong, so the next segment's start must agree as well.
 */
static gboolean is_out_of_range(int dir_fd, char **name, const struct selection *selection)
{
    int64_t start_ns, next_start_ns;
    if (!segment_name_start(name[0], &start_ns))
        return FALSE;
    if (start_ns >= selection->until_ns)
        return TRUE;
    struct stat status;
    return start_ns < selection->since_ns && name[1] &&
           segment_name_start(name[1], &next_start_ns) && next_start_ns <= selection->since_ns &&
           fstatat(dir_fd, name[0], &status, 0) == 0 &&
           status.st_mtime >= start_ns / (int64_t)NS_PER_S &&
           status.st_mtime < selection->since_ns / (int64_t)NS_PER_S - FILE_TIME_SLACK_S;
}

static gboolean fail_to_open(GError **error, const char *path)
{
    if (errno != EACCES)
        return fail_errno(error, "cannot read %s", path);
    return fail(error, "cannot read %s: Permission denied; use sudo, or join the group lookback",
                path);
}

/* One unreadable segment among others is a note; one that a user may not read is an error. */
static gboolean read_listed(const char *path, struct sink *sink, GError **error)
{
    if (sink->outline_only)
        return read_outline(path, sink, error);
    g_autoptr(GError) cause = NULL;
    g_autoptr(segment_reader) reader = segment_reader_open(AT_FDCWD, path, &cause);
    if (reader)
        return segments_read_one(reader, sink, error);
    if (faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) != 0 && errno == EACCES)
        return fail_to_open(error, path);
    struct stat status;
    gboolean exists = stat(path, &status) == 0;
    if (exists && S_ISREG(status.st_mode) && status.st_size == 0)
        return TRUE; /* just created */
    g_autofree char *note = exists
                                ? g_strconcat(cause->message, "; skipped", NULL)
                                : g_strconcat(path, " was deleted before it could be read", NULL);
    sink->note(sink, note);
    return TRUE;
}

gboolean segments_read_folder(const char *path, struct sink *sink, GError **error)
{
    auto_fd int dir_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir_fd < 0)
        return fail_to_open(error, path);
    g_auto(GStrv) names = segment_list(dir_fd, error);
    if (!names)
        return FALSE;
    if (!*names)
        return fail(error,
                    "%s holds no segments (*" SEGMENT_SUFFIX "); an agent writes its first "
                    "after one --interval",
                    path);
    add_binaries_of(sink, path);
    g_autoptr(GPtrArray) wanted = g_ptr_array_new_with_free_func(g_free);
    for (char **name = names; *name; name++)
        if (!is_out_of_range(dir_fd, name, sink->selection))
            g_ptr_array_add(wanted, g_build_filename(path, *name, NULL));
    for (guint i = 0; i < wanted->len; i++) {
        progress_update("reading segments", i, wanted->len);
        if (!read_listed(wanted->pdata[i], sink, error))
            return FALSE;
    }
    return TRUE;
}
