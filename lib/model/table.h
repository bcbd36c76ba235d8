/*
 * An array of fixed-size entries that finds an entry by its key, which is its first bytes. The
 * index is open-addressed and takes 5 to 11 bytes an entry. Entry 0 is all zeros from the start.
 */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>
#include <xxhash.h>

struct table {
    void *entries;
    uint32_t count, capacity;
    /* A slot has an id plus one in the bits of `mask` and part of the hash in the others. */
    uint32_t *slots;
    uint32_t mask;
    uint32_t indexed; /* entries from here on were appended, and are indexed at the next search */
};

/* Pass a constant: the search is inlined, and so compiled for each type. */
struct table_type {
    size_t entry_size;
    size_t key_size; /* of bytes without padding, or TABLE_KEY_STRING */
};

/* The entry begins with a pointer to its key. */
#define TABLE_KEY_STRING 0

void table_init(struct table *table, struct table_type type);
void table_clear(struct table *table);

/* Returns `count` new entries to fill. Entries may move. */
void *table_extend(struct table *table, struct table_type type, uint32_t count);

/* Frees the index. The next search builds it again. */
void table_drop_index(struct table *table);

/* Makes the index complete, with room for one more entry. */
void table_reindex(struct table *table, struct table_type type);

/* Where the program was loaded is a seed that an input cannot know, and so cannot aim at. */
#define TABLE_SEED ((uintptr_t)table_init)

static inline uint64_t table_mix(uint64_t word)
{
    unsigned __int128 product = (unsigned __int128)word * 0x9e3779b97f4a7c15;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

G_ALWAYS_INLINE static inline uint64_t table_hash(struct table_type type, const void *entry)
{
    if (type.key_size == TABLE_KEY_STRING) {
        const char *text = *(const char *const *)entry;
        return XXH3_64bits_withSeed(text, strlen(text), TABLE_SEED);
    }
    uint64_t hash = TABLE_SEED;
    for (size_t at = 0; at < type.key_size; at += sizeof hash) {
        uint64_t word = 0;
        if (at + sizeof word <= type.key_size)
            memcpy(&word, (const char *)entry + at, sizeof word);
        else
            memcpy(&word, (const char *)entry + at, type.key_size - at);
        hash = table_mix(hash ^ word);
    }
    return table_mix(hash);
}

static inline gboolean table_keys_equal(struct table_type type, const void *a, const void *b)
{
    if (type.key_size != TABLE_KEY_STRING)
        return memcmp(a, b, type.key_size) == 0;
    return strcmp(*(const char *const *)a, *(const char *const *)b) == 0;
}

static inline gboolean table_is_crowded(const struct table *table)
{
    return table->count >= table->mask - table->mask / 4;
}

/* The slot of the entry with the key of `entry`, or the empty one that it would get. */
G_ALWAYS_INLINE static inline uint32_t *table_slot(struct table *table, struct table_type type,
                                                   const void *entry, uint32_t *tag)
{
    if (G_UNLIKELY(table->indexed != table->count || table_is_crowded(table)))
        table_reindex(table, type);
    uint64_t hash = table_hash(type, entry);
    uint32_t mask = table->mask, at = hash & mask;
    *tag = (uint32_t)(hash >> 32) & ~mask;
    for (uint32_t slot; (slot = table->slots[at]); at = (at + 1) & mask) {
        const char *other = (char *)table->entries + ((slot & mask) - 1) * type.entry_size;
        if ((slot & ~mask) == *tag && table_keys_equal(type, other, entry))
            break;
    }
    return &table->slots[at];
}

/* The id of the entry with the key of `entry`, or 0. */
G_ALWAYS_INLINE static inline uint32_t table_find(struct table *table, struct table_type type,
                                                  const void *entry)
{
    uint32_t tag, slot = *table_slot(table, type, entry, &tag);
    return slot ? (slot & table->mask) - 1 : 0;
}

/* The id of the entry with the key of `entry`. If there is none, a copy of `entry` is added. */
G_ALWAYS_INLINE static inline uint32_t table_intern(struct table *table, struct table_type type,
                                                    const void *entry)
{
    uint32_t tag, *slot = table_slot(table, type, entry, &tag);
    if (*slot)
        return (*slot & table->mask) - 1;
    memcpy(table_extend(table, type, 1), entry, type.entry_size);
    *slot = tag | table->count;
    return table->indexed++;
}

G_ALWAYS_INLINE static inline void table_prefetch(const struct table *table, struct table_type type,
                                                  const void *entry)
{
    if (table->slots)
        __builtin_prefetch(&table->slots[table_hash(type, entry) & table->mask]);
}

/* How many entries ahead a loop should ask for memory that it will need. */
#define PREFETCH_DISTANCE 16
#define TABLE_CACHED_ENTRIES 32768

/*
 * table_intern() for each of `count` entries. In a table that is
 * larger than the caches this is several times faster, as it overlaps the waits for memory.
 */
G_ALWAYS_INLINE static inline void table_intern_many(struct table *table, struct table_type type,
                                                     const void *entries, size_t count,
                                                     uint32_t *ids)
{
    const char *entry = entries;
    for (size_t i = 0; i < count; i++, entry += type.entry_size) {
        ids[i] = table_intern(table, type, entry);
        if (table->count < TABLE_CACHED_ENTRIES || i + 2UL * PREFETCH_DISTANCE >= count)
            continue;
        uint32_t mask = table->mask;
        table_prefetch(table, type, entry + type.entry_size * 2 * PREFETCH_DISTANCE);
        uint64_t near = table_hash(type, entry + type.entry_size * PREFETCH_DISTANCE);
        uint32_t tag = (uint32_t)(near >> 32) & ~mask, at = near & mask, slot;
        while ((slot = table->slots[at]) && (slot & ~mask) != tag)
            at = (at + 1) & mask;
        if (slot)
            __builtin_prefetch((char *)table->entries + ((slot & mask) - 1) * type.entry_size);
    }
}
