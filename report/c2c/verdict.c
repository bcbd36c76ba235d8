#include "report/c2c/verdict.h"

/* Who uses each byte: enough to tell whether anyone but a given thread does. */
struct users {
    uint64_t any, several;
    uint32_t first[CACHE_LINE];
};

static void users_add(struct users *users, const struct c2c_row *row)
{
    for (uint64_t rest = row->bytes; rest; rest &= rest - 1) {
        unsigned byte = __builtin_ctzll(rest);
        if (!(users->any >> byte & 1))
            users->first[byte] = row->tid;
        else if (users->first[byte] != row->tid)
            users->several |= 1ULL << byte;
    }
    users->any |= row->bytes;
}

static uint64_t used_by_others(const struct users *users, uint32_t tid)
{
    uint64_t bytes = users->several;

    for (unsigned byte = 0; byte < CACHE_LINE; byte++)
        if (users->any >> byte & 1 && users->first[byte] != tid)
            bytes |= 1ULL << byte;
    return bytes;
}

/* PEBS reports a locked update as a load. */
static gboolean writes(const struct c2c_row *row)
{
    return (row->first->op & (ACCESS_WRITE | ACCESS_LOCKED)) != 0;
}

static uint64_t changed_for(GHashTable *by_tid, const struct c2c_row *row)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(by_tid, GUINT_TO_POINTER(row->tid)));
}

/* `changed` is all that the row's thread saw others change, from any of its instructions. */
static gboolean shares_truly(const struct c2c_row *row, uint64_t changed, const struct users *all,
                             const struct users *writers)
{
    /* Bytes seen changing are the best evidence: threads may use one slot at different times. */
    if (row->changed)
        return (changed & row->bytes) != 0;

    const struct users *rivals = writes(row) || !writers->any ? all : writers;
    return (used_by_others(rivals, row->tid) & row->bytes) != 0;
}

double verdict_true_percent(const struct c2c_row *rows, guint count)
{
    g_autoptr(GHashTable) by_tid = g_hash_table_new(NULL, NULL);
    struct users all = {}, writers = {};
    double cost = 0, true_cost = 0;

    for (const struct c2c_row *row = rows; row < rows + count; row++) {
        g_hash_table_insert(by_tid, GUINT_TO_POINTER(row->tid),
                            GSIZE_TO_POINTER(changed_for(by_tid, row) | row->changed));
        users_add(&all, row);
        if (writes(row))
            users_add(&writers, row);
    }
    for (const struct c2c_row *row = rows; row < rows + count; row++) {
        cost += (double)row->cost;
        if (row->cost && shares_truly(row, changed_for(by_tid, row), &all, &writers))
            true_cost += (double)row->cost;
    }
    return cost > 0 ? 100 * true_cost / cost : 0;
}
