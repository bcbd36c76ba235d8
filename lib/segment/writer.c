#include "lib/segment/writer.h"

#include "lib/base/error.h"
#include "lib/base/units.h"
#include "lib/segment/encoder.h"
#include "lib/segment/parity.h"
#include "lib/segment/summary.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>

#define SEGMENT_MODE 0640

struct segment_writer {
    int dir_fd, fd;
    char *name;
    struct segment_header header;
    uint64_t size;
    uint32_t sequence; /* of the next window */
    struct segment_encoder *encoder;
    struct segment_summary *summary;
    struct parity *parity;
    /* Catalog chunks that the encoder counts as stored, and the disk has so far refused. */
    GString *unwritten;
    gboolean lost_entries;
    gboolean name_is_synced;
};

/* Writes all of `bytes` and empties it, or leaves both it and the file as they were. */
static gboolean write_whole(struct segment_writer *writer, GString *bytes, GError **error)
{
    for (size_t done = 0; done < bytes->len;) {
        ssize_t written = TEMP_FAILURE_RETRY(
            pwrite(writer->fd, bytes->str + done, bytes->len - done, (off_t)(writer->size + done)));
        if (written < 0) {
            int cause = errno;
            gboolean taken_back = ftruncate(writer->fd, (off_t)writer->size) == 0;
            errno = cause;
            return fail_errno(error, "cannot write %s%s", writer->name,
                              taken_back ? "" : ", which now ends in a torn chunk");
        }
        done += written;
    }
    parity_add(writer->parity, bytes->str, bytes->len);
    writer->size += bytes->len;
    g_string_truncate(bytes, 0);
    return TRUE;
}

static gboolean create_file(struct segment_writer *writer, int64_t start_ns, const char *id,
                            GError **error)
{
    struct segment_header *header = &writer->header;
    memcpy(header->magic, SEGMENT_MAGIC, sizeof header->magic);
    header->version = SEGMENT_VERSION;
    for (size_t i = 0; id && i < sizeof header->id; i++)
        header->id[i] = g_ascii_xdigit_value(id[2 * i]) * 16 + g_ascii_xdigit_value(id[2 * i + 1]);
    if (!id && TEMP_FAILURE_RETRY(getrandom(header->id, sizeof header->id, 0)) < 0)
        return fail_errno(error, "cannot draw a segment id");
    header->check = segment_header_check(header);
    writer->name = segment_name(start_ns, header->check);
    writer->fd =
        openat(writer->dir_fd, writer->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, SEGMENT_MODE);
    if (writer->fd < 0)
        return fail_errno(error, "cannot create %s", writer->name);
    /* Both are best effort. The lock tells readers that a half-written chunk is no damage. */
    fchmod(writer->fd, SEGMENT_MODE);
    fcntl(writer->fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
    g_string_append_len(writer->unwritten, (const char *)header, sizeof *header);
    return write_whole(writer, writer->unwritten, error);
}

struct segment_writer *segment_writer_new_copy(int dir_fd, int64_t start_ns,
                                               const struct catalog *catalog, const char *id,
                                               GError **error)
{
    g_autoptr(segment_writer) writer = g_new0(struct segment_writer, 1);
    writer->fd = -1;
    writer->encoder = segment_encoder_new(catalog);
    writer->summary = segment_summary_new();
    writer->parity = parity_new();
    writer->unwritten = g_string_new(NULL);
    writer->dir_fd = fcntl(dir_fd, F_DUPFD_CLOEXEC, 0);
    if (writer->dir_fd < 0) {
        fail_errno(error, "cannot create a segment");
        return NULL;
    }
    return create_file(writer, start_ns, id, error) ? g_steal_pointer(&writer) : NULL;
}

struct segment_writer *segment_writer_new(int dir_fd, int64_t start_ns,
                                          const struct catalog *catalog, GError **error)
{
    return segment_writer_new_copy(dir_fd, start_ns, catalog, NULL, error);
}

void segment_writer_skip_to(struct segment_writer *writer, uint32_t sequence)
{
    writer->sequence = MAX(writer->sequence, sequence);
}

/* With the start in the name, this lets a reader pass over the segment without opening it. */
static void stamp_end(const struct segment_writer *writer)
{
    uint64_t end_ns = MAX(writer->summary->end_ns, 0);
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT},
                               {(time_t)(end_ns / NS_PER_S), (long)(end_ns % NS_PER_S)}};
    futimens(writer->fd, times);
}

static void sync_file(struct segment_writer *writer)
{
    if (fdatasync(writer->fd) == 0 && !writer->name_is_synced) {
        auto_fd int folder = openat(writer->dir_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        writer->name_is_synced = folder >= 0 && fsync(folder) == 0;
    }
}

static gboolean pack_window(struct segment_writer *writer, const struct window *window,
                            GString *out, GError **error)
{
    g_autoptr(payload) entries = payload_new();
    g_autoptr(payload) rows = payload_new();
    encoder_put(writer->encoder, window, entries, rows);
    struct chunk_header header = {.kind = CHUNK_CATALOG,
                                  .start_ns = window->start_ns,
                                  .end_ns = window->end_ns,
                                  .sequence = writer->sequence};
    if (entries->contents.codes->len &&
        !chunk_pack(writer->unwritten, &writer->header, header, entries, error)) {
        writer->lost_entries = TRUE;
        return FALSE;
    }
    header.kind = CHUNK_WINDOW;
    return chunk_pack(out, &writer->header, header, rows, error);
}

/* What the reader would refuse is refused here, where the cause can still be named. */
static gboolean check_window(const struct segment_writer *writer, const struct window *window,
                             GError **error)
{
    if (writer->lost_entries)
        return fail(error, "%s can take no more windows", writer->name);
    if (!time_is_storable(window->start_ns) || !time_is_storable(window->end_ns) ||
        window->end_ns < window->start_ns)
        return fail(error, "a window's times are out of order or out of range");
    if (writer->encoder->catalog->n_events > MAX_EVENTS || window->tallies->len > MAX_TALLIES)
        return fail(error, "a segment holds at most %d events and %d tallies", MAX_EVENTS - 1,
                    MAX_TALLIES);
    for (guint i = 0; i < window->waits->len; i++)
        if (!wait_is_storable(&g_array_index(window->waits, struct wait, i)))
            return fail(error, "a wait's time or state is out of range");
    return TRUE;
}

gboolean segment_writer_append(struct segment_writer *writer, const struct window *window,
                               gboolean sync, GError **error)
{
    g_autoptr(GString) chunk = g_string_new(NULL);
    if (!check_window(writer, window, error) || !pack_window(writer, window, chunk, error) ||
        !write_whole(writer, writer->unwritten, error) || !write_whole(writer, chunk, error))
        return FALSE;
    writer->sequence++;
    segment_summary_add(writer->summary, writer->encoder->catalog, window);
    stamp_end(writer);
    /* Readers may have the window already, so a failed sync must not report it as lost. */
    if (sync)
        sync_file(writer);
    return TRUE;
}

gboolean segment_writer_has_object(const struct segment_writer *writer, object_id object)
{
    return id_map_get(&writer->encoder->ids[STORED_OBJECTS], object) != 0;
}

const char *segment_writer_name(const struct segment_writer *writer)
{
    return writer->name;
}

uint64_t segment_writer_size(const struct segment_writer *writer)
{
    return writer->size;
}

/* A segment reads without these, so a full disk is no reason to fail. */
static void write_summary_and_trailer(struct segment_writer *writer)
{
    const struct segment_summary *summary = writer->summary;
    struct chunk_header header = {.kind = CHUNK_SUMMARY,
                                  .start_ns = summary->start_ns,
                                  .end_ns = summary->end_ns,
                                  .sequence = writer->sequence};
    struct segment_footer footer = {.summary_offset = writer->size};
    g_autoptr(payload) payload = payload_new();
    g_autoptr(GString) bytes = g_string_new(NULL);
    segment_summary_put(summary, &payload->contents);
    if (chunk_pack(bytes, &writer->header, header, payload, NULL) &&
        write_whole(writer, bytes, NULL)) {
        footer.trailer_offset = writer->size;
        footer.check = segment_footer_check(&footer);
        parity_put(writer->parity, bytes);
        g_string_append_len(bytes, (const char *)&footer, sizeof footer);
        write_whole(writer, bytes, NULL);
    }
    stamp_end(writer);
}

void segment_writer_free(struct segment_writer *writer)
{
    int cause = errno;
    if (writer->summary->windows)
        write_summary_and_trailer(writer);
    else if (writer->fd >= 0)
        unlinkat(writer->dir_fd, writer->name, 0);
    fd_clear(&writer->fd);
    fd_clear(&writer->dir_fd);
    segment_encoder_free(writer->encoder);
    segment_summary_free(writer->summary);
    parity_free(writer->parity);
    g_string_free(writer->unwritten, TRUE);
    g_free(writer->name);
    g_free(writer);
    errno = cause;
}
