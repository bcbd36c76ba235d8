/* ClickHouse's RowBinary: little-endian numbers, and a varint length before strings and arrays. */
#pragma once

#include "lib/base/auto.h"
#include "lib/base/varint.h"

#include <stdint.h>
#include <string.h>

static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN);

static inline void wire_put(GString *out, uint64_t value, size_t size)
{
    g_string_append_len(out, (const char *)&value, (gssize)size);
}

static inline void wire_put_string(GString *out, const char *text)
{
    varint_put(out, strlen(text));
    g_string_append(out, text);
}

/* A reply being read. Reading past its end gives zeros and sets `cut`. */
struct reply {
    GString *bytes;
    size_t at;
    gboolean cut;
};

/* Takes `bytes`. */
struct reply *reply_new(GString *bytes);
void reply_free(struct reply *reply);
DEFINE_AUTO(reply, reply_free)

static inline gboolean reply_has_more(const struct reply *reply)
{
    return !reply->cut && reply->at < reply->bytes->len;
}

static inline uint64_t reply_number(struct reply *reply, size_t size)
{
    uint64_t value = 0;
    if (size > reply->bytes->len - reply->at) {
        reply->cut = TRUE;
        return 0;
    }
    /* A copy of constant size is one load. */
    if (sizeof value <= reply->bytes->len - reply->at)
        memcpy(&value, reply->bytes->str + reply->at, sizeof value);
    else
        memcpy(&value, reply->bytes->str + reply->at, size);
    reply->at += size;
    return value & UINT64_MAX >> (64 - 8 * size);
}

/* The length of an array, if the reply has room for that many items of `item_size`. */
size_t reply_length(struct reply *reply, size_t item_size);
char *reply_string(struct reply *reply);

/* Fails if a read went past the end. */
gboolean reply_check(const struct reply *reply, GError **error);
