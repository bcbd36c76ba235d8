#include "lib/unwind/table.h"

#include "lib/base/error.h"

struct table_words {
    const __u32 *words;
    size_t count;
};

typedef const struct table_words *unwind_table_ref;

static const __u32 *unwind_table_words(unwind_table_ref table, __u32 index, __u32 count)
{
    return (size_t)index + count <= table->count ? table->words + index : NULL;
}

#include "include/unwind_find.h"

const struct unwind_rule *unwind_table_find(GBytes *table, uint64_t offset)
{
    static const struct unwind_rule no_cfi;
    size_t size = 0;
    const void *data = table ? g_bytes_get_data(table, &size) : NULL;

    if (size < sizeof(struct unwind_header))
        return &no_cfi;
    return unwind_find_rule(&(struct table_words){data, size / sizeof(__u32)}, data, offset)
               ?: &no_cfi;
}

uint64_t unwind_table_size(const struct unwind_header *header)
{
    return sizeof(*header) + header->n_rules * sizeof(struct unwind_rule) +
           (header->n_buckets + 1ULL + header->n_rows) * sizeof(__u32);
}

static bool is_optional_register(__u8 number)
{
    return number < ARCH_REGISTERS || number == UNWIND_NO_REGISTER;
}

static bool rules_are_sound(const struct unwind_rule *rules, __u32 count)
{
    for (const struct unwind_rule *rule = rules; rule < rules + count; rule++)
        if (rule->kind > UNWIND_UNSUPPORTED || rule->cfa_register >= ARCH_REGISTERS ||
            !is_optional_register(rule->index_register) ||
            !is_optional_register(rule->return_register))
            return false;
    return count && rules[0].kind == UNWIND_NO_CFI;
}

static bool rows_are_sound(const struct unwind_header *header, const __u32 *buckets)
{
    const __u32 *rows = buckets + header->n_buckets + 1;

    if (!header->n_rows || rows[0] || buckets[0] != 1 ||
        buckets[header->n_buckets] != header->n_rows)
        return false;
    for (__u32 bucket = 0; bucket < header->n_buckets; bucket++) {
        __u32 first = buckets[bucket], end = buckets[bucket + 1];
        if (end < first || end > header->n_rows)
            return false;
        for (__u32 i = first; i < end; i++)
            if (rows[i] >> UNWIND_BUCKET_BITS >= header->n_rules ||
                (i > first && (rows[i] & UNWIND_BUCKET_MASK) <= (rows[i - 1] & UNWIND_BUCKET_MASK)))
                return false;
    }
    return true;
}

gboolean unwind_table_check(GBytes *table, GError **error)
{
    size_t size;
    const struct unwind_header *header = g_bytes_get_data(table, &size);

    if (size < sizeof(*header) || size > UINT32_MAX || size != unwind_table_size(header))
        return fail(error, "the unwind table has the wrong size");
    const struct unwind_rule *rules = (const void *)(header + 1);
    if (!rules_are_sound(rules, header->n_rules))
        return fail(error, "the unwind table has a bad rule");
    if (!rows_are_sound(header, (const __u32 *)(rules + header->n_rules)))
        return fail(error, "the unwind table has a bad row");
    return TRUE;
}
