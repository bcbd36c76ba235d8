#include "lib/segment/chunk.h"

#include "lib/base/error.h"

#include <xxhash.h>
#include <zstd.h>

/* A block's own code table pays for itself from about this size. */
#define MIN_BLOCK_BYTES 96
#define ZSTD_LEVEL 10
/* Shorter matches among codes are chance, and cost more than they save. */
#define ZSTD_MIN_MATCH 6
#define ZSTD_TABLE_LOG 16 /* keeps the compressor under 2 MB, whatever the chunk's size */
#define ZSTD_WINDOW_LOG 20

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_CCtx, ZSTD_freeCCtx)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_DCtx, ZSTD_freeDCtx)

struct payload *payload_new(void)
{
    struct payload *payload = g_new0(struct payload, 1);
    column_init(&payload->contents);
    payload->breaks = g_array_new(FALSE, FALSE, sizeof(size_t));
    return payload;
}

void payload_free(struct payload *payload)
{
    column_clear(&payload->contents);
    g_array_unref(payload->breaks);
    g_free(payload);
}

void payload_break(struct payload *payload)
{
    GArray *breaks = payload->breaks;
    size_t last = breaks->len ? g_array_index(breaks, size_t, breaks->len - 1) : 0;
    if (payload->contents.codes->len - last >= MIN_BLOCK_BYTES)
        g_array_append_val(breaks, payload->contents.codes->len);
}

void payload_put_column(struct payload *payload, struct column *column)
{
    put_column(&payload->contents, column);
    payload_break(payload);
}

char *segment_header_id(const struct segment_header *segment)
{
    GString *hex = g_string_new(NULL);
    for (size_t i = 0; i < sizeof segment->id; i++)
        g_string_append_printf(hex, "%02x", segment->id[i]);
    return g_string_free(hex, FALSE);
}

uint32_t segment_header_check(const struct segment_header *segment)
{
    return XXH3_64bits(segment, offsetof(struct segment_header, check));
}

uint64_t segment_footer_check(const struct segment_footer *footer)
{
    return XXH3_64bits(footer, offsetof(struct segment_footer, check));
}

/* The seed keeps out a chunk of another segment, as a power cut may expose, or one in a name. */
static uint32_t chunk_header_check(const struct segment_header *segment,
                                   const struct chunk_header *header)
{
    uint64_t seed;
    memcpy(&seed, segment->id + sizeof segment->id - sizeof seed, sizeof seed);
    return XXH3_64bits_withSeed(header, offsetof(struct chunk_header, check), seed);
}

static gboolean has_storable_times(const struct chunk_header *header)
{
    return time_is_storable(header->start_ns) && time_is_storable(header->end_ns) &&
           header->start_ns <= header->end_ns;
}

/* Returns the packed size, or one of zstd's error codes. */
static size_t compress(const struct payload *payload, ZSTD_outBuffer *out)
{
    g_autoptr(ZSTD_CCtx) context = ZSTD_createCCtx();
    if (!context)
        g_error("out of memory");
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, ZSTD_TABLE_LOG);
    ZSTD_CCtx_setParameter(context, ZSTD_c_chainLog, ZSTD_TABLE_LOG);
    ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, ZSTD_WINDOW_LOG);
    ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, ZSTD_MIN_MATCH);
    ZSTD_CCtx_setPledgedSrcSize(context, payload->contents.codes->len);
    if (payload->prefix)
        ZSTD_CCtx_refPrefix(context, g_bytes_get_data(payload->prefix, NULL),
                            g_bytes_get_size(payload->prefix));
    ZSTD_inBuffer in = {payload->contents.codes->str, 0, 0};
    for (guint i = 0; i <= payload->breaks->len; i++) {
        gboolean last = i == payload->breaks->len;
        in.size = last ? payload->contents.codes->len : g_array_index(payload->breaks, size_t, i);
        size_t left = ZSTD_compressStream2(context, out, &in, last ? ZSTD_e_end : ZSTD_e_flush);
        if (ZSTD_isError(left))
            return left;
        g_assert(left == 0);
    }
    return out->pos;
}

gboolean chunk_pack(GString *out, const struct segment_header *segment, struct chunk_header header,
                    const struct payload *payload, GError **error)
{
    const GString *bits = payload->contents.bits;
    size_t size = payload->contents.codes->len;
    if (size + bits->len > CHUNK_MAX_BYTES)
        return fail(error, "a window of %zu MB is over the limit of %u MB; use a shorter interval",
                    (size + bits->len) >> 20, CHUNK_MAX_BYTES >> 20);
    size_t room = ZSTD_compressBound(size) + payload->breaks->len * ZSTD_compressBound(0);
    g_autofree char *packed = g_malloc(room + bits->len);
    size_t packed_size = compress(payload, &(ZSTD_outBuffer){packed, room, 0});
    if (ZSTD_isError(packed_size))
        return fail(error, "cannot compress a window: %s", ZSTD_getErrorName(packed_size));
    memcpy(packed + packed_size, bits->str, bits->len);
    packed_size += bits->len;

    memcpy(header.magic, CHUNK_MAGIC, sizeof header.magic);
    header.packed_size = MAX(packed_size, size / CHUNK_MAX_RATIO + 1); /* padded if need be */
    header.unpacked_size = size;
    memset(packed + packed_size, 0, header.packed_size - packed_size);
    header.payload_check = XXH3_64bits(packed, header.packed_size);
    header.check = chunk_header_check(segment, &header);
    g_string_append_len(out, (const char *)&header, sizeof header);
    g_string_append_len(out, packed, header.packed_size);
    return TRUE;
}

gboolean chunk_header_is_intact(const struct segment_header *segment,
                                const struct chunk_header *header)
{
    return memcmp(header->magic, CHUNK_MAGIC, sizeof header->magic) == 0 &&
           header->check == chunk_header_check(segment, header) && has_storable_times(header);
}

gboolean chunk_payload_is_intact(const struct chunk_header *header, const void *packed)
{
    return header->payload_check == XXH3_64bits(packed, header->packed_size);
}

gboolean chunk_is_within_limits(const struct chunk_header *header)
{
    return header->unpacked_size <= CHUNK_MAX_BYTES && header->packed_size <= 2 * CHUNK_MAX_BYTES &&
           header->unpacked_size / CHUNK_MAX_RATIO < header->packed_size;
}

uint8_t *chunk_unpack(const struct chunk_header *header, const void *packed, GBytes *prefix,
                      struct cursor *in)
{
    size_t frame_size = ZSTD_findFrameCompressedSize(packed, header->packed_size);
    if (ZSTD_isError(frame_size))
        return NULL;
    size_t size = header->unpacked_size, bits_size = header->packed_size - frame_size;
    g_autofree uint8_t *codes = g_malloc(size + bits_size + BITS_PADDING);
    g_autoptr(ZSTD_DCtx) context = ZSTD_createDCtx();
    if (!context)
        g_error("out of memory");
    if (prefix)
        ZSTD_DCtx_refPrefix(context, g_bytes_get_data(prefix, NULL), g_bytes_get_size(prefix));
    if (ZSTD_decompressDCtx(context, codes, size, packed, frame_size) != size)
        return NULL;
    uint8_t *bits = memcpy(codes + size, (const char *)packed + frame_size, bits_size);
    memset(bits + bits_size, 0, BITS_PADDING);
    *in = (struct cursor){codes, codes + size, bits, 0, bits_size * 8, FALSE};
    return g_steal_pointer(&codes);
}
