#include "agent/store/store.h"

#include "agent/store/handover.h"
#include "agent/store/retention.h"
#include "lib/segment/writer.h"
#include "lib/status/status.h"

#include <fcntl.h>
#include <sys/statvfs.h>

/* Retention deletes whole segments, so each must be a small part of the budget. */
#define SEGMENTS_IN_BUDGET 16
/* Binaries are a comfort; the last of a disk is left to the segments, and to the host. */
#define DISK_RESERVE_BYTES (16ULL << 20)

struct store {
    char *path;
    gboolean single_run;
    gboolean in_use;               /* there was something to store */
    struct handover *handover;     /* of a single run, until then */
    struct folder *folder;         /* NULL while it cannot be made again after its deletion */
    struct segment_writer *writer; /* NULL between segments */
    int64_t segment_start_ns, segment_end_ns;
    struct retention retention;
};

static void apply_retention(struct store *store)
{
    const struct segment_writer *writer = store->writer;
    retention_apply(&store->retention, store->folder->fd,
                    writer ? segment_writer_name(writer) : NULL,
                    writer ? segment_writer_size(writer) : 0, instant_now());
}

struct store *store_open(const struct store_options *options, GError **error)
{
    g_autoptr(store) store = g_new0(struct store, 1);
    store->single_run = options->single_run;
    store->folder = folder_open(options->path, options->single_run, error);
    if (!store->folder ||
        (options->single_run && !(store->handover = handover_begin(store->folder, error))))
        return NULL;
    store->path = g_strdup(store->folder->path);
    retention_init(&store->retention, options->max_bytes, options->max_age_ns, instant_now());
    retention_measure(&store->retention, store->folder->fd);
    return g_steal_pointer(&store);
}

static void begin_use(struct store *store)
{
    store->in_use = TRUE;
    g_clear_pointer(&store->handover, handover_commit);
}

void store_close(struct store *store)
{
    store_rotate(store);
    g_clear_pointer(&store->handover, handover_undo);
    if (store->folder)
        (store->in_use ? folder_close : folder_abandon)(store->folder);
    g_free(store->path);
    g_free(store);
}

static void close_segment(struct store *store)
{
    g_clear_pointer(&store->writer, segment_writer_free);
    retention_forget(&store->retention);
}

void store_rotate(struct store *store)
{
    if (!store->writer)
        return;
    close_segment(store);
    /* Closing adds a trailer. A folder that was moved away is no longer the agent's to prune. */
    if (!store->single_run && folder_is_intact(store->folder))
        apply_retention(store);
}

static gboolean restore_folder(struct store *store, GError **error)
{
    if (store->folder && folder_is_intact(store->folder))
        return TRUE;
    close_segment(store);
    g_clear_pointer(&store->folder, folder_close);
    store->folder = folder_open(store->path, store->single_run, error);
    return store->folder != NULL;
}

static gboolean restore_segment(struct store *store, const struct catalog *catalog,
                                int64_t start_ns, GError **error)
{
    if (store->writer &&
        faccessat(store->folder->fd, segment_writer_name(store->writer), F_OK, AT_EACCESS) == 0)
        return TRUE;
    close_segment(store);
    store->writer = segment_writer_new(store->folder->fd, start_ns, catalog, error);
    if (!store->writer)
        return FALSE;
    store->segment_start_ns = store->segment_end_ns = start_ns;
    folder_share(store->folder, segment_writer_name(store->writer));
    return TRUE;
}

gboolean store_append(struct store *store, const struct catalog *catalog, struct window *window,
                      GError **error)
{
    begin_use(store);
    if (!restore_folder(store, error))
        return FALSE;
    gboolean written = restore_segment(store, catalog, window->start_ns, error) &&
                       segment_writer_append(store->writer, window, !store->single_run, error);
    store->segment_end_ns = window->end_ns;
    apply_retention(store);
    return written;
}

gboolean store_wants_rotation(const struct store *store)
{
    const struct retention *limits = &store->retention;
    return store->writer &&
           (segment_writer_size(store->writer) > limits->max_bytes / SEGMENTS_IN_BUDGET ||
            store->segment_end_ns - store->segment_start_ns > (int64_t)limits->max_age_ns / 2);
}

static gboolean disk_has_room(int fd, uint64_t bytes)
{
    struct statvfs disk;
    return fstatvfs(fd, &disk) < 0 || !disk.f_blocks ||
           disk.f_bavail * disk.f_frsize >= bytes + DISK_RESERVE_BYTES;
}

int store_binaries_fd(struct store *store, const char *content, uint64_t size)
{
    begin_use(store);
    if (!store->folder)
        return -1;
    int fd = store->folder->binaries_fd;
    if (faccessat(fd, content, F_OK, AT_EACCESS) == 0)
        return fd;
    gboolean admitted =
        disk_has_room(fd, size) &&
        retention_admit_binary(&store->retention, store->folder->fd, size, instant_now());
    return admitted ? fd : -1;
}

uint64_t store_bytes(const struct store *store)
{
    return store->retention.closed_bytes + (store->writer ? segment_writer_size(store->writer) : 0);
}

void store_write_status(struct store *store, const char *text)
{
    if (store->folder)
        folder_write(store->folder, STATUS_FILE, text);
}
