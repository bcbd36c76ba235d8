/*
 * A segment, from its bytes to a profile. Checksums would stop nearly every change, so an input
 * that does not begin as a segment is taken as unpacked chunks, and packed first: each has a kind
 * (1 byte), the sizes of its codes and its bits (2 bytes each), a start and an end (8 bytes each),
 * and then the codes and the bits.
 */
#include "lib/segment/chunk.h"
#include "lib/segment/reader.h"
#include "tests/support/fuzz_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct __attribute__((packed)) unpacked {
    uint8_t kind;
    uint16_t codes, bits;
    int64_t start_ns, end_ns;
};

static GString *pack(const uint8_t *data, size_t size)
{
    struct segment_header segment = {SEGMENT_MAGIC, SEGMENT_VERSION, {}, 0};
    segment.check = segment_header_check(&segment);
    GString *file = g_string_new_len((const char *)&segment, sizeof segment);
    struct unpacked chunk;
    for (uint32_t sequence = 0; size >= sizeof chunk && sequence < 32; sequence++) {
        memcpy(&chunk, data, sizeof chunk);
        size_t length = MIN((size_t)chunk.codes + chunk.bits, size - sizeof chunk);
        size_t codes = MIN(chunk.codes, length);
        const char *contents = (const char *)data + sizeof chunk;
        g_autoptr(payload) payload = payload_new();
        g_string_append_len(payload->contents.codes, contents, (gssize)codes);
        g_string_append_len(payload->contents.bits, contents + codes, (gssize)(length - codes));
        struct chunk_header header = {.kind = chunk.kind % 4,
                                      .start_ns = chunk.start_ns,
                                      .end_ns = chunk.end_ns,
                                      .sequence = sequence};
        chunk_pack(file, &segment, header, payload, NULL);
        data += sizeof chunk + length;
        size -= sizeof chunk + length;
    }
    return file;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) file = segment_recognise(data, size)
                                  ? g_string_new_len((const char *)data, (gssize)size)
                                  : pack(data, size);
    fuzz_input_load(file->str, file->len);
    return 0;
}
