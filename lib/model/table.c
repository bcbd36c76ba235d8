#include "lib/model/table.h"

#include <sys/mman.h>
#include <unistd.h>

#define FIRST_CAPACITY 16
#define MIN_HUGE_BYTES (4U << 20)

/* A large table is read at random, and spends much of its time on misses of the TLB. */
static void *on_huge_pages(void *block, size_t size)
{
    size_t lead = (uintptr_t)block % getpagesize();
    if (size >= MIN_HUGE_BYTES)
        madvise((char *)block - lead, lead + size, MADV_HUGEPAGE);
    return block;
}

void table_init(struct table *table, struct table_type type)
{
    *table = (struct table){};
    void *zero = memset(table_extend(table, type, 1), 0, type.entry_size);
    if (type.key_size == TABLE_KEY_STRING)
        *(const char **)zero = "";
}

void table_clear(struct table *table)
{
    g_free(table->entries);
    g_free(table->slots);
    *table = (struct table){};
}

void *table_extend(struct table *table, struct table_type type, uint32_t count)
{
    uint64_t wanted = (uint64_t)table->count + count;
    if (wanted > table->capacity) {
        g_assert(wanted < 1U << 30);
        table->capacity = MAX(MAX(wanted, FIRST_CAPACITY), table->capacity * 2ULL);
        table->entries =
            on_huge_pages(g_realloc_n(table->entries, table->capacity, type.entry_size),
                          table->capacity * type.entry_size);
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
        size_t size = (table->mask + 1UL) * sizeof *table->slots;
        table->slots = on_huge_pages(g_malloc0(size), size);
        table->indexed = 0;
    }
    uint32_t mask = table->mask;
    for (; table->indexed < table->count; table->indexed++) {
        const char *entry = (char *)table->entries + table->indexed * type.entry_size;
        if (table->indexed + PREFETCH_DISTANCE < table->count)
            table_prefetch(table, type, entry + PREFETCH_DISTANCE * type.entry_size);
        uint64_t hash = table_hash(type, entry);
        uint32_t at = hash & mask;
        while (table->slots[at])
            at = (at + 1) & mask;
        table->slots[at] = ((uint32_t)(hash >> 32) & ~mask) | (table->indexed + 1);
    }
}
