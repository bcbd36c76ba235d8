#include "lib/segment/reader.h"

#include "lib/segment/decoder.h"
#include "lib/segment/file.h"

#include <inttypes.h>

struct waiting_chunk {
    uint64_t end; /* its position in the file */
    struct chunk_header header;
    uint8_t packed[];
};

struct segment_reader {
    struct segment_file *file;
    struct segment_decoder *decoder;
    struct window *window;
    GQueue waiting; /* struct waiting_chunk: catalog chunks that no wanted window has needed yet */
    uint32_t sequence, first_sequence;
    int64_t since_ns, until_ns;
    uint64_t size_allowed_for; /* the bytes that the decoder's `max_lost` was raised for */
    gboolean finished, given_up, noted_loss;
};

static struct segment_reader *reader_new(struct segment_file *file)
{
    if (!file)
        return NULL;
    struct segment_reader *reader = g_new0(struct segment_reader, 1);
    reader->file = file;
    reader->decoder = segment_decoder_new();
    reader->window = window_new();
    reader->since_ns = INT64_MIN;
    reader->until_ns = INT64_MAX;
    return reader;
}

struct segment_reader *segment_reader_open(int dir_fd, const char *path, GError **error)
{
    return reader_new(segment_file_open(dir_fd, path, error));
}

struct segment_reader *segment_reader_new(GBytes *bytes, const char *name, GError **error)
{
    return reader_new(segment_file_new(bytes, name, error));
}

void segment_reader_free(struct segment_reader *reader)
{
    g_queue_clear_full(&reader->waiting, g_free);
    window_free(reader->window);
    segment_decoder_free(reader->decoder);
    segment_file_free(reader->file);
    g_free(reader);
}

gboolean segment_recognise(const void *head, size_t size)
{
    return size >= strlen(SEGMENT_MAGIC) && memcmp(head, SEGMENT_MAGIC, strlen(SEGMENT_MAGIC)) == 0;
}

const char *segment_reader_id(const struct segment_reader *reader)
{
    return reader->file->id;
}

const struct catalog *segment_reader_catalog(const struct segment_reader *reader)
{
    return reader->decoder->catalog;
}

void segment_reader_skip_before(struct segment_reader *reader, uint32_t sequence)
{
    reader->first_sequence = sequence;
}

static gboolean is_in_range(const struct segment_reader *reader, const struct chunk_header *header)
{
    return header->end_ns >= reader->since_ns && header->start_ns < reader->until_ns;
}

void segment_reader_skip_outside(struct segment_reader *reader, int64_t since_ns, int64_t until_ns)
{
    struct chunk_header summary;
    reader->since_ns = since_ns;
    reader->until_ns = until_ns;
    reader->finished |=
        segment_file_summary(reader->file, &summary) && !is_in_range(reader, &summary);
}

static gboolean decode_entries(struct segment_reader *reader, const struct chunk_header *header,
                               const void *packed)
{
    struct cursor in;
    GBytes *prefix = reader->decoder->prefix;
    g_autofree uint8_t *codes = chunk_unpack(header, packed, prefix, &in);
    /* A chunk whose prefix was lost is lost with it, as the next window will show. */
    return codes ? decoder_get_entries(reader->decoder, &in) : !prefix;
}

static gboolean decode_rows(struct segment_reader *reader, const struct chunk_header *header,
                            const void *packed)
{
    struct cursor in;
    g_autofree uint8_t *codes = chunk_unpack(header, packed, NULL, &in);
    return codes && decoder_get_rows(reader->decoder, &in, reader->window);
}

static gboolean decode(struct segment_reader *reader, const struct chunk_header *header,
                       const void *packed, uint64_t end)
{
    reader->decoder->max_lost += (end - reader->size_allowed_for) * CHUNK_MAX_RATIO;
    reader->size_allowed_for = end;
    if ((header->kind == CHUNK_CATALOG ? decode_entries : decode_rows)(reader, header, packed))
        return TRUE;
    segment_file_note(reader->file,
                      "skipped the malformed chunk at byte %" PRIu64 " and all after it",
                      end - header->packed_size - sizeof *header);
    reader->given_up = TRUE;
    return FALSE;
}

static void put_off(struct segment_reader *reader, const struct chunk_header *header,
                    const void *packed)
{
    struct waiting_chunk *chunk = g_malloc(sizeof *chunk + header->packed_size);
    chunk->end = reader->file->position;
    chunk->header = *header;
    memcpy(chunk->packed, packed, header->packed_size);
    g_queue_push_tail(&reader->waiting, chunk);
}

static const struct window *read_window(struct segment_reader *reader,
                                        const struct chunk_header *header, const void *packed)
{
    while (reader->waiting.length) {
        g_autofree struct waiting_chunk *chunk = g_queue_pop_head(&reader->waiting);
        if (!decode(reader, &chunk->header, chunk->packed, chunk->end))
            return NULL;
    }
    reader->window->start_ns = header->start_ns;
    reader->window->end_ns = header->end_ns;
    if (!decode(reader, header, packed, reader->file->position))
        return NULL;
    if (reader->decoder->lost_entries && !reader->noted_loss)
        segment_file_note(reader->file, "names and stacks that were lost read " MARKER_DAMAGED);
    reader->noted_loss = reader->decoder->lost_entries;
    reader->sequence = header->sequence;
    reader->first_sequence = header->sequence + 1;
    return reader->window;
}

const struct window *segment_reader_next(struct segment_reader *reader)
{
    struct chunk_header header;
    const void *packed;
    while (!reader->finished && !reader->given_up &&
           (packed = segment_file_next(reader->file, &header))) {
        reader->finished = header.kind == CHUNK_SUMMARY;
        if (header.kind == CHUNK_CATALOG)
            put_off(reader, &header, packed);
        else if (header.kind == CHUNK_WINDOW && header.sequence >= reader->first_sequence &&
                 is_in_range(reader, &header))
            return read_window(reader, &header, packed);
    }
    return NULL;
}

uint32_t segment_reader_sequence(const struct segment_reader *reader)
{
    return reader->sequence;
}

gboolean segment_reader_finished(const struct segment_reader *reader)
{
    return reader->finished;
}

char **segment_reader_take_notes(struct segment_reader *reader)
{
    g_ptr_array_add(reader->file->notes, NULL);
    return (char **)g_ptr_array_steal(reader->file->notes, NULL);
}
