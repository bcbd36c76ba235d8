/* Reads little-endian numbers from untrusted bytes. Past the end it gives 0 and sets `failed`. */
#pragma once

#include <stdint.h>
#include <string.h>

struct byte_reader {
    const uint8_t *at, *end;
    bool failed;
};

/* Reads `bytes` from `start` on. They may be NULL if `size` is 0. */
static inline struct byte_reader byte_reader_at(const uint8_t *bytes, size_t size, uint64_t start)
{
    if (!bytes || start > size)
        return (struct byte_reader){.failed = true};
    return (struct byte_reader){bytes + start, bytes + size, false};
}

static inline size_t read_left(const struct byte_reader *reader)
{
    return reader->end - reader->at;
}

/* Takes the next `size` bytes as a reader of their own. */
static inline struct byte_reader read_block(struct byte_reader *reader, uint64_t size)
{
    if (reader->failed || size > read_left(reader)) {
        reader->at = reader->end;
        reader->failed = true;
        return *reader;
    }
    reader->at += size;
    return (struct byte_reader){reader->at - size, reader->at, false};
}

/* `size` is at most 8. */
static inline uint64_t read_unsigned(struct byte_reader *reader, size_t size)
{
    struct byte_reader block = read_block(reader, size);
    uint64_t value = 0;

    if (!block.failed)
        memcpy(&value, block.at, size);
    return value;
}

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    return bits < 64 ? (int64_t)(value << (64 - bits)) >> (64 - bits) : (int64_t)value;
}

static inline int64_t read_signed(struct byte_reader *reader, size_t size)
{
    return sign_extend(read_unsigned(reader, size), 8 * size);
}

static inline uint64_t read_leb128(struct byte_reader *reader, bool is_signed)
{
    uint64_t value = 0;

    for (unsigned bits = 0; bits < 64; bits += 7) {
        uint64_t byte = read_unsigned(reader, 1);
        value |= (byte & 0x7f) << bits;
        if (!(byte & 0x80))
            return is_signed ? (uint64_t)sign_extend(value, bits + 7) : value;
    }
    reader->failed = true;
    return 0;
}

static inline uint64_t read_uleb128(struct byte_reader *reader)
{
    return read_leb128(reader, false);
}

static inline int64_t read_sleb128(struct byte_reader *reader)
{
    return (int64_t)read_leb128(reader, true);
}

/* Consumes the next byte if it is `byte`. */
static inline bool read_if(struct byte_reader *reader, uint8_t byte)
{
    if (!read_left(reader) || *reader->at != byte)
        return false;
    reader->at++;
    return true;
}

static inline bool read_sequence(struct byte_reader *reader, const uint8_t *bytes, size_t size)
{
    if (read_left(reader) < size || memcmp(reader->at, bytes, size) != 0)
        return false;
    reader->at += size;
    return true;
}

/* Consumes the next bytes if they are these. */
#define READ_BYTES(reader, ...) \
    read_sequence(reader, (const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

/* NULL if the string has no end. */
static inline const char *read_string(struct byte_reader *reader)
{
    size_t length = read_left(reader) ? strnlen((const char *)reader->at, read_left(reader)) : 0;
    struct byte_reader block = read_block(reader, length + 1);
    return block.failed ? NULL : (const char *)block.at;
}
