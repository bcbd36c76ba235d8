#include "lib/segment/parity.h"

#include <string.h>
#include <xxhash.h>

#define BLOCK 2048UL
#define LANES 2

struct parity {
    uint64_t size;
    GArray *checks; /* uint32_t, for each whole block */
    uint8_t block[BLOCK];
    uint8_t sums[LANES * BLOCK];
};

struct parity *parity_new(void)
{
    struct parity *parity = g_new0(struct parity, 1);
    parity->checks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    return parity;
}

void parity_free(struct parity *parity)
{
    g_array_unref(parity->checks);
    g_free(parity);
}

void parity_add(struct parity *parity, const void *bytes, size_t size)
{
    for (const uint8_t *byte = bytes; size--; byte++) {
        parity->block[parity->size % BLOCK] = *byte;
        parity->sums[parity->size % sizeof parity->sums] ^= *byte;
        if (++parity->size % BLOCK == 0) {
            uint32_t check = XXH3_64bits(parity->block, BLOCK);
            g_array_append_val(parity->checks, check);
        }
    }
}

void parity_put(const struct parity *parity, GString *out)
{
    g_string_append_len(out, parity->checks->data,
                        (gssize)(parity->checks->len * sizeof(uint32_t)));
    if (parity->size % BLOCK) {
        uint32_t check = XXH3_64bits(parity->block, parity->size % BLOCK);
        g_string_append_len(out, (const char *)&check, sizeof check);
    }
    g_string_append_len(out, (const char *)parity->sums, (gssize)MIN(parity->size, LANES * BLOCK));
}

static uint64_t count_blocks(uint64_t size)
{
    return (size + BLOCK - 1) / BLOCK;
}

uint64_t parity_size(uint64_t size)
{
    return count_blocks(size) * sizeof(uint32_t) + MIN(size, LANES * BLOCK);
}

static gboolean matches(const uint8_t *block, size_t length, const uint8_t *checks, size_t offset)
{
    uint32_t check = XXH3_64bits(block, length);
    return memcmp(&check, checks + offset / BLOCK * sizeof check, sizeof check) == 0;
}

static gboolean mend_lane(uint8_t *bytes, size_t size, size_t first)
{
    const uint8_t *checks = bytes + size, *sums = checks + count_blocks(size) * sizeof(uint32_t);
    uint8_t mended[BLOCK] = {};
    memcpy(mended, sums + first, MIN(BLOCK, size - first));
    size_t damaged = size;
    for (size_t offset = first; offset < size; offset += LANES * BLOCK) {
        size_t length = MIN(BLOCK, size - offset);
        if (!matches(bytes + offset, length, checks, offset))
            damaged = offset;
        else
            for (size_t i = 0; i < length; i++)
                mended[i] ^= bytes[offset + i];
    }
    size_t length = MIN(BLOCK, size - damaged);
    if (damaged == size || !matches(mended, length, checks, damaged))
        return FALSE;
    memcpy(bytes + damaged, mended, length);
    return TRUE;
}

gboolean parity_mend(uint8_t *bytes, size_t size)
{
    gboolean changed = FALSE;
    for (size_t first = 0; first < MIN(size, LANES * BLOCK); first += BLOCK)
        changed |= mend_lane(bytes, size, first);
    return changed;
}
