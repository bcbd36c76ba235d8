#include "lib/model/table.h"

#define FIRST_CAPACITY 16

void table_init(struct table *table, struct table_type type)
{
    *table = (struct table){0};
    void *zero = memset(table_extend(table, type, 1), 0, type.entry_size);
    if (type.key_size == TABLE_KEY_STRING)
        *(const char **)zero = "";
}

void table_clear(struct table *table)
{
    g_free(table->entries);
    g_free(table->slots);
    *table = (struct table){0};
}

void *table_extend(struct table *table, struct table_type type, uint32_t count)
{
    uint64_t wanted = (uint64_t)table->count + count;
    if (wanted > table->capacity) {
        g_assert(wanted < 1U << 30);
        table->capacity = MAX(MAX(wanted, FIRST_CAPACITY), table->capacity * 2ULL);
        table->entries = g_realloc_n(table->entries, table->capacity, type.entry_size);
    }
    void *first = (char *)table->entries + table->count * type.entry_size;
    table->count = wanted;
    return first;
}

void table_drop_index(struct table *table)
{
    g_clear_pointer(&table->slots, g_free);
    table->mask = table->indexed = 0;
}

void table_reindex(struct table *table, struct table_type type)
{
    if (table_is_crowded(table)) {
        while (table_is_crowded(table))
            table->mask = MAX(table->mask * 2 + 1, FIRST_CAPACITY - 1);
        g_free(table->slots);
        table->slots = g_new0(uint32_t, table->mask + 1ULL);
        table->indexed = 0;
    }
    uint32_t mask = table->mask;
    for (; table->indexed < table->count; table->indexed++) {
        const char *entry = (char *)table->entries + table->indexed * type.entry_size;
        if (table->indexed + PREFETCH_DISTANCE < table->count)
            __builtin_prefetch(
                &table
                     ->slots[table_hash(type, entry + PREFETCH_DISTANCE * type.entry_size) & mask]);
        uint64_t hash = table_hash(type, entry);
        uint32_t at = hash & mask;
        while (table->slots[at])
            at = (at + 1) & mask;
        table->slots[at] = ((uint32_t)(hash >> 32) & ~mask) | (table->indexed + 1);
    }
}
