#include "lib/unwind/rows.h"

#include "lib/model/table.h"
#include "lib/unwind/table.h"

#include <string.h>

#define MAX_RULES (1U << (32 - UNWIND_BUCKET_BITS))

/* It holds up to the next row. A list's last row has rule 0. */
struct row {
    uint32_t offset;
    uint32_t rule;
};

struct row_list {
    struct row *rows;
    size_t count, capacity;
};

struct rows {
    struct row_list finished, pass;
    struct table rules;
};

static const struct table_type rule_type = {sizeof(struct unwind_rule), sizeof(struct unwind_rule)};

static uint32_t rule_id(struct rows *rows, const struct unwind_rule *rule)
{
    return rows->rules.count < MAX_RULES ? table_intern(&rows->rules, rule_type, rule) : 0;
}

struct rows *rows_new(void)
{
    struct rows *rows = g_new0(struct rows, 1);

    table_init(&rows->rules, rule_type);
    return rows;
}

void rows_free(struct rows *rows)
{
    g_free(rows->finished.rows);
    g_free(rows->pass.rows);
    table_clear(&rows->rules);
    g_free(rows);
}

/* `offset` is not before the last row's. */
static void append_row(struct row_list *list, uint32_t offset, uint32_t rule)
{
    if (list->count && list->rows[list->count - 1].offset == offset)
        list->count--;
    if (rule == (list->count ? list->rows[list->count - 1].rule : 0))
        return;
    if (list->count == list->capacity) {
        list->capacity = MAX(2 * list->capacity, 256);
        list->rows = g_renew(struct row, list->rows, list->capacity);
    }
    list->rows[list->count++] = (struct row){offset, rule};
}

void rows_add(struct rows *rows, uint32_t start, uint32_t end, const struct unwind_rule *rule)
{
    struct row_list *pass = &rows->pass;

    if (pass->count)
        start = MAX(start, pass->rows[pass->count - 1].offset);
    if (start >= end)
        return;
    append_row(pass, start, rule_id(rows, rule));
    append_row(pass, end, 0);
}

static struct row_list overlay(const struct row_list *over, const struct row_list *under)
{
    struct row_list merged = {.capacity = over->count + under->count};
    uint32_t over_rule = 0, under_rule = 0;

    merged.rows = g_new(struct row, merged.capacity);
    for (size_t i = 0, j = 0; i < over->count || j < under->count;) {
        uint32_t offset;
        if (j == under->count ||
            (i < over->count && over->rows[i].offset <= under->rows[j].offset)) {
            offset = over->rows[i].offset;
            over_rule = over->rows[i++].rule;
        } else {
            offset = under->rows[j].offset;
            under_rule = under->rows[j++].rule;
        }
        append_row(&merged, offset, over_rule ?: under_rule);
    }
    return merged;
}

void rows_end_pass(struct rows *rows)
{
    struct row_list earlier = rows->finished, pass = rows->pass;

    if (!pass.count)
        return;
    rows->pass = (struct row_list){};
    rows->finished = pass;
    if (earlier.count) {
        rows->finished = overlay(&earlier, &pass);
        g_free(pass.rows);
    }
    g_free(earlier.rows);
}

const struct unwind_rule *rows_find(const struct rows *rows, uint32_t offset)
{
    const struct row_list *list = &rows->finished;
    size_t low = 0, high = list->count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (list->rows[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    uint32_t id = low ? list->rows[low - 1].rule : 0;
    return id ? (const struct unwind_rule *)rows->rules.entries + id : NULL;
}

void rows_visit_gaps(struct rows *rows, bool (*visit)(void *context, struct code_range gap),
                     void *context)
{
    struct row_list *list = &rows->finished;
    size_t count = list->count;

    visit(context, (struct code_range){0, count ? list->rows[0].offset : UINT32_MAX});
    list->count = 0;
    for (size_t i = 0; i < count; i++) {
        struct row row = list->rows[i];
        struct code_range range = {row.offset,
                                   i + 1 < count ? list->rows[i + 1].offset : UINT32_MAX};
        if (row.rule || !visit(context, range) || i + 1 == count)
            append_row(list, row.offset, row.rule);
    }
}

GBytes *rows_encode(const struct rows *rows)
{
    const struct row_list *list = &rows->finished;

    if (!list->count)
        return NULL;
    uint32_t first = list->rows[0].offset >> UNWIND_BUCKET_BITS;
    uint32_t last = list->rows[list->count - 1].offset >> UNWIND_BUCKET_BITS;
    struct unwind_header header = {first, last - first + 1, rows->rules.count, list->count + 1};
    struct unwind_header *table = g_malloc(unwind_table_size(&header));
    struct unwind_rule *rules = (void *)(table + 1);
    uint32_t *buckets = (void *)(rules + header.n_rules), *words = buckets + header.n_buckets + 1;

    *table = header;
    memcpy(rules, rows->rules.entries, header.n_rules * sizeof(*rules));
    words[0] = 0;
    uint32_t bucket = 0;
    for (uint32_t i = 1; i < header.n_rows; i++) {
        const struct row *row = &list->rows[i - 1];
        while (first + bucket <= row->offset >> UNWIND_BUCKET_BITS)
            buckets[bucket++] = i;
        words[i] = row->rule << UNWIND_BUCKET_BITS | (row->offset & UNWIND_BUCKET_MASK);
    }
    buckets[bucket] = header.n_rows;
    return g_bytes_new_take(table, unwind_table_size(&header));
}
