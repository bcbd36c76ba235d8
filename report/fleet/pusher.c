#include "report/fleet/pusher.h"

#include "lib/base/error.h"
#include "lib/segment/summary.h"
#include "report/fleet/batch.h"
#include "report/fleet/stored.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <xxhash.h>

struct segment {
    char *name;
    struct stored_segment stored; /* its id is 0 until the header has been read */
    uint32_t windows;             /* in the file, as far as is known */
    off_t size;                   /* at the last look */
    gboolean finished;            /* the file will not grow */
    gboolean listed;              /* in the folder at the last look */
    gboolean unread;              /* it may hold windows that the server lacks */
    gboolean unconfirmed;         /* some of its windows are in the batch */
    gboolean unreadable, checked_for_gap;
};

struct pusher {
    char *folder;
    struct server *server;
    void (*warn)(const char *text);
    GTree *segments; /* name -> struct segment, oldest first */
    struct push_totals totals;
    gboolean ever_in_step;

    /* These exist only while the pusher is in step with the server. */
    struct batch *batch;
    guint batch_windows;
    struct segment *open;
    struct segment_reader *reader; /* of `open`: kept, to read on from where it stopped */
};

#define FOR_EACH_SEGMENT(pusher, segment)                         \
    for (GTreeNode *node = g_tree_node_first((pusher)->segments); \
         node && ((segment) = g_tree_node_value(node)); node = g_tree_node_next(node))

struct pusher *pusher_new(const char *folder, struct server *server, void (*warn)(const char *))
{
    struct pusher *pusher = g_new(struct pusher, 1);
    *pusher = (struct pusher){.folder = g_strdup(folder), .server = server, .warn = warn};
    pusher->segments = g_tree_new_full((GCompareDataFunc)(void *)strcmp, NULL, g_free, g_free);
    return pusher;
}

static void close_reader(struct pusher *pusher)
{
    g_clear_pointer(&pusher->reader, segment_reader_free);
    pusher->open = NULL;
}

static void fall_out_of_step(struct pusher *pusher)
{
    close_reader(pusher);
    g_clear_pointer(&pusher->batch, batch_free);
    pusher->batch_windows = 0;
}

void pusher_free(struct pusher *pusher)
{
    fall_out_of_step(pusher);
    g_tree_unref(pusher->segments);
    g_free(pusher->folder);
    g_free(pusher);
}

struct push_totals pusher_totals(const struct pusher *pusher)
{
    return pusher->totals;
}

static void warn_unreadable(struct pusher *pusher, struct segment *segment, const GError *error)
{
    if (!segment->unreadable)
        pusher->warn(error->message);
    segment->unreadable = TRUE;
}

static uint64_t hash_id(const char *id)
{
    return XXH3_64bits(id, strlen(id)) ?: 1;
}

static void summarise(struct pusher *pusher, int dir_fd, struct segment *segment)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(segment_summary) summary = segment_summary_read(dir_fd, segment->name, &error);
    if (!summary) {
        warn_unreadable(pusher, segment, error);
        return;
    }
    segment->stored = (struct stored_segment){hash_id(summary->id), summary->start_ns, 0};
    segment->windows = summary->windows;
    segment->finished = summary->finished;
    segment->unreadable = FALSE;
}

static void look_at(struct pusher *pusher, int dir_fd, struct segment *segment)
{
    struct stat status;
    if (segment->finished || fstatat(dir_fd, segment->name, &status, 0) != 0)
        return;
    segment->unread |= status.st_size != segment->size;
    segment->size = status.st_size;
    if (!segment->stored.id && status.st_size > 0)
        summarise(pusher, dir_fd, segment);
}

static gboolean list_folder(struct pusher *pusher, int dir_fd, GError **error)
{
    g_auto(GStrv) names = segment_list(dir_fd, error);
    if (!names)
        return FALSE;
    struct segment *segment;
    FOR_EACH_SEGMENT (pusher, segment)
        segment->listed = FALSE;
    for (char **name = names; *name; name++) {
        if (!(segment = g_tree_lookup(pusher->segments, *name))) {
            segment = g_new0(struct segment, 1);
            segment->name = g_strdup(*name);
            g_tree_insert(pusher->segments, segment->name, segment);
        }
        segment->listed = TRUE;
        look_at(pusher, dir_fd, segment);
    }
    pusher->totals.segments = g_strv_length(names);
    return TRUE;
}

/* The open segment can still be read to its end, so it stays for this round. */
static void drop_deleted(struct pusher *pusher)
{
    g_autoptr(GPtrArray) deleted = g_ptr_array_new();
    struct segment *segment;
    FOR_EACH_SEGMENT (pusher, segment) {
        if (!segment->listed && segment == pusher->open)
            segment->unread = TRUE;
        else if (!segment->listed)
            g_ptr_array_add(deleted, segment);
    }
    for (guint i = 0; i < deleted->len; i++) {
        segment = deleted->pdata[i];
        if (segment->unread || segment->unconfirmed) {
            g_autofree char *text = g_strdup_printf(
                "retention deleted %s before %s", segment->name,
                pusher->ever_in_step ? "all of it was sent: those windows are lost"
                                     : "the server was reached: what was not yet sent is lost");
            pusher->warn(text);
        }
        g_tree_remove(pusher->segments, segment->name);
    }
}

static gboolean get_in_step(struct pusher *pusher, GError **error)
{
    g_autoptr(GPtrArray) stored = g_ptr_array_new();
    struct segment *segment;
    FOR_EACH_SEGMENT (pusher, segment) {
        if (segment->stored.id)
            g_ptr_array_add(stored, &segment->stored);
    }
    if (!server_ensure_schema(pusher->server, error) ||
        !stored_count_windows(pusher->server, stored, error))
        return FALSE;
    FOR_EACH_SEGMENT (pusher, segment) {
        segment->unread = !segment->finished || segment->stored.windows < segment->windows;
        segment->unconfirmed = FALSE;
    }
    pusher->batch = batch_new();
    pusher->ever_in_step = TRUE;
    return TRUE;
}

static gboolean send_batch(struct pusher *pusher, GError **error)
{
    if (!batch_send(pusher->batch, pusher->server, error))
        return FALSE;
    pusher->totals.windows_sent += pusher->batch_windows;
    pusher->batch_windows = 0;
    struct segment *segment;
    FOR_EACH_SEGMENT (pusher, segment)
        segment->unconfirmed = FALSE;
    return TRUE;
}

static gboolean open_reader(struct pusher *pusher, int dir_fd, struct segment *segment)
{
    if (pusher->open == segment)
        return TRUE;
    close_reader(pusher);
    g_autoptr(GError) error = NULL;
    if (!(pusher->reader = segment_reader_open(dir_fd, segment->name, &error))) {
        warn_unreadable(pusher, segment, error);
        return FALSE;
    }
    uint64_t id = hash_id(segment_reader_id(pusher->reader));
    if (segment->stored.id != id) /* another file has taken the name */
        segment->stored = (struct stored_segment){.id = id};
    segment->unreadable = FALSE;
    pusher->open = segment;
    segment_reader_skip_before(pusher->reader, segment->stored.windows);
    batch_begin_segment(pusher->batch, id, segment_reader_catalog(pusher->reader));
    return TRUE;
}

/* What was deleted while no pusher looked shows as a gap before the folder's first window. */
static gboolean check_for_gap(struct pusher *pusher, const struct window *window, GError **error)
{
    struct segment *segment = pusher->open;
    if (segment->checked_for_gap || segment->stored.windows ||
        segment != g_tree_node_value(g_tree_node_first(pusher->segments)))
        return TRUE;
    const struct catalog *catalog = segment_reader_catalog(pusher->reader);
    const char *host = catalog->strings[catalog->origins[window->origin].host];
    g_autofree char *gap = NULL;
    if (!stored_find_gap(pusher->server, host, window->start_ns, &gap, error))
        return FALSE;
    if (gap)
        pusher->warn(gap);
    segment->checked_for_gap = TRUE;
    return TRUE;
}

static gboolean read_open_segment(struct pusher *pusher, GError **error)
{
    struct segment *segment = pusher->open;
    for (const struct window *window; (window = segment_reader_next(pusher->reader));) {
        if (!check_for_gap(pusher, window, error))
            return FALSE;
        uint32_t sequence = segment_reader_sequence(pusher->reader);
        batch_add(pusher->batch, window, sequence);
        pusher->batch_windows++;
        segment->unconfirmed = TRUE;
        segment->stored.windows = sequence + 1;
        segment->windows = MAX(segment->windows, sequence + 1);
        if (batch_is_full(pusher->batch) && !send_batch(pusher, error))
            return FALSE;
    }
    g_auto(GStrv) notes = segment_reader_take_notes(pusher->reader);
    for (char **note = notes; *note; note++)
        pusher->warn(*note);
    segment->unread = FALSE;
    segment->finished |= segment_reader_finished(pusher->reader);
    if (segment->finished || !segment->listed)
        close_reader(pusher);
    return TRUE;
}

static gboolean send_unread(struct pusher *pusher, int dir_fd, GError **error)
{
    if (pusher->open && pusher->open->unread && !read_open_segment(pusher, error))
        return FALSE;
    pusher->totals.unreadable_segments = 0;
    struct segment *segment;
    FOR_EACH_SEGMENT (pusher, segment) {
        if (segment->unread && segment->stored.id && open_reader(pusher, dir_fd, segment) &&
            !read_open_segment(pusher, error))
            return FALSE;
        pusher->totals.unreadable_segments += segment->unreadable;
    }
    return send_batch(pusher, error);
}

gboolean pusher_round(struct pusher *pusher, GError **error)
{
    auto_fd int dir_fd = open(pusher->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir_fd < 0)
        return fail_errno(error, "cannot open the folder %s", pusher->folder);
    if (!list_folder(pusher, dir_fd, error))
        return FALSE;
    drop_deleted(pusher);
    if ((pusher->batch || get_in_step(pusher, error)) && send_unread(pusher, dir_fd, error))
        return TRUE;
    fall_out_of_step(pusher);
    return FALSE;
}
