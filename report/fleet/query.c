#include "report/fleet/query.h"

#include "report/fleet/filter.h"

#include <inttypes.h>
#include <xxhash.h>

#define MAX_COLUMNS 16

struct result {
    struct column columns[MAX_COLUMNS];
    guint n_columns;
    GString *selected, *keys;   /* each expression after ", " */
    GString *hash, *group_hash; /* of the parts: for a row, and for a group */
    struct reply *reply;
};

static struct result *result_new(void)
{
    struct result *result = g_new0(struct result, 1);
    result->selected = g_string_new(NULL);
    result->keys = g_string_new(NULL);
    result->hash = g_string_new(NULL);
    result->group_hash = g_string_new(NULL);
    return result;
}

void result_free(struct result *result)
{
    g_string_free(result->selected, TRUE);
    g_string_free(result->keys, TRUE);
    g_string_free(result->hash, TRUE);
    g_string_free(result->group_hash, TRUE);
    g_clear_pointer(&result->reply, reply_free);
    g_free(result);
}

gboolean result_next(struct result *result, struct item *item)
{
    if (!reply_has_more(result->reply)) {
        result->reply->at = 0;
        return FALSE;
    }
    *item = (struct item){};
    for (guint i = 0; i < result->n_columns; i++)
        column_set(&result->columns[i], item, reply_number(result->reply, result->columns[i].size));
    if (item->kind)
        item_split_kind(item);
    return TRUE;
}

static void add_value(struct result *result, struct column column, const char *expression)
{
    g_assert(result->n_columns < MAX_COLUMNS);
    result->columns[result->n_columns++] = column;
    g_string_append_printf(result->selected, ", %s", expression);
}

static void add_key(struct result *result, struct column column, const char *expression)
{
    add_value(result, column, expression);
    g_string_append_printf(result->keys, ", %s", expression);
}

#define VALUE(member, size, expression) \
    add_value(result, (struct column)ITEM(member, size), expression)
#define KEY(member, size, expression) add_key(result, (struct column)ITEM(member, size), expression)

/* Takes `taken`. `from` has the clauses between the table and GROUP BY; `order` may be NULL. */
static struct result *run(struct server *server, struct result *taken, const char *from,
                          const char *order, GError **error)
{
    g_autoptr(result) result = taken;
    g_autofree char *sql =
        g_strconcat("SELECT", result->selected->str + 1, " FROM windows ", from, " GROUP BY",
                    result->keys->str + 1, order ? " ORDER BY " : NULL, order, NULL);
    if (!(result->reply = server_select(server, sql, NULL, error)))
        return NULL;
    size_t row_size = 0;
    for (guint i = 0; i < result->n_columns; i++)
        row_size += result->columns[i].size;
    result->reply->cut = row_size == 0 || result->reply->bytes->len % row_size != 0;
    return reply_check(result->reply, error) ? g_steal_pointer(&result) : NULL;
}

struct result *query_coverage(struct server *server, const struct sink *sink, GError **error)
{
    struct result *result = result_new();
    VALUE(start_ns, 8, "min(start_ns)");
    VALUE(end_ns, 8, "max(end_ns)");
    VALUE(value, 8, "count()");
    g_string_append(result->keys, ", intDiv(start_ns, 1000000000)");
    g_autofree char *windows = filter_windows(sink->selection);
    g_autofree char *from = g_strconcat("WHERE ", windows, NULL);
    return run(server, result, from, "min(start_ns)", error);
}

struct result *query_events(struct server *server, const struct sink *sink, GError **error)
{
    struct result *result = result_new();
    KEY(event, 4, "listed");
    g_autofree char *windows = filter_windows(sink->selection);
    g_autofree char *from = g_strconcat(
        "ARRAY JOIN totals.event AS listed, arrayEnumerate(totals.event) AS place WHERE ", windows,
        NULL);
    return run(server, result, from, "min(place), listed", error);
}

struct result *query_tallies(struct server *server, const struct sink *sink, GError **error)
{
    struct result *result = result_new();
    KEY(name, 8, "tallies.name");
    VALUE(value, 8, "sum(tallies.value)");
    g_autofree char *windows = filter_windows_once(sink->selection);
    g_autofree char *from = g_strconcat("ARRAY JOIN tallies PREWHERE ", windows, NULL);
    return run(server, result, from, "sum(tallies.value) DESC, tallies.name", error);
}

/* PREWHERE spares reading the lists of windows that are not selected. */
static char *from_list(const struct selection *selection, const char *list, gboolean other_comms)
{
    g_autofree char *windows = filter_windows_once(selection);
    g_autofree char *scope = filter_scope(selection, list);
    g_autofree char *comms = filter_comms(selection, list);
    return g_strdup_printf("ARRAY JOIN %s PREWHERE %s WHERE %s AND %s(%s)", list, windows, scope,
                           other_comms ? "NOT " : "", comms);
}

/*
 * Counts are grouped by one 64-bit hash of their keys, which ClickHouse 18 does three times as
 * fast as grouping by the keys. The hash is their sum, each times its own random odd number.
 */
static void add_part(struct result *result, struct column column, const char *expression)
{
    g_autofree char *any = g_strdup_printf("any(%s)", expression);
    const char *plus = result->hash->len ? " + " : "";
    uint64_t factor = XXH3_64bits(expression, strlen(expression)) | 1;
    add_value(result, column, any);
    g_string_append_printf(result->hash, "%stoUInt64(%s) * %" PRIu64, plus, expression, factor);
    g_string_append_printf(result->group_hash, "%stoUInt64(%s) * %" PRIu64, plus, any, factor);
}

/* The last part is a hash already. It is got back from the group's key, which spares an any(). */
static void add_last_part(struct result *result, struct column column, const char *expression)
{
    g_string_printf(result->keys, ", bitXor(%s, %s)", result->hash->str, expression);
    g_autofree char *value =
        g_strdup_printf("bitXor(%s%s)", result->group_hash->str, result->keys->str);
    add_value(result, column, value);
}

#define PART(member, size, expression) \
    add_part(result, (struct column)ITEM(member, size), expression)

static void add_task_keys(struct result *result, unsigned needs)
{
    if (needs & NEED_THREADS) {
        PART(tid, 4, "counts.tid");
        PART(tgid, 4, "counts.tgid");
        PART(leader_comm, 8, "counts.leader_comm");
    }
    if (needs & (NEED_COMMS | NEED_THREADS))
        PART(comm, 8, "counts.comm");
    if (needs & NEED_CGROUPS)
        PART(cgroup, 8, "counts.cgroup");
    if (needs & (NEED_ORIGINS | NEED_LABELS))
        PART(origin, 8, needs & NEED_ORIGINS ? "origin" : "labels");
}

/* A window that is well over the quantum is a slice of its own. */
static char *slice_edge(uint64_t quantum_ns, int step, const char *own)
{
    if (quantum_ns == 0)
        return g_strdup(own);
    return g_strdup_printf("if(end_ns - start_ns - intDiv(end_ns - start_ns, 4) <= %" PRIu64
                           ", toInt64((intDiv(" SQL_MIDDLE ", %" PRIu64 ") + %d) * %" PRIu64
                           "), %s)",
                           quantum_ns, quantum_ns, step, quantum_ns, own);
}

struct result *query_counts(struct server *server, const struct sink *sink, uint64_t quantum_ns,
                            GError **error)
{
    struct result *result = result_new();
    g_autofree char *order = NULL;
    if (sink->needs & NEED_TIME) {
        g_autofree char *start = slice_edge(quantum_ns, 0, "start_ns");
        g_autofree char *end = slice_edge(quantum_ns, 1, "end_ns");
        PART(start_ns, 8, start);
        PART(end_ns, 8, end);
        order = g_strdup(result->selected->str + 1);
    }
    PART(kind, 4, "counts.kind");
    add_task_keys(result, sink->needs);
    if (sink->needs & NEED_CALLERS)
        add_last_part(result, (struct column)ITEM(stack, 8), "counts.stack");
    else
        add_last_part(result, (struct column)ITEM(leaf, 8), "counts.leaf");
    VALUE(samples, 8, "sum(counts.samples)");
    VALUE(period, 8, "sum(counts.period)");
    g_autofree char *from = from_list(sink->selection, "counts", FALSE);
    return run(server, result, from, order, error);
}

struct result *query_other_comms(struct server *server, const struct sink *sink, GError **error)
{
    struct result *result = result_new();
    KEY(kind, 4, "counts.kind");
    VALUE(samples, 8, "sum(counts.samples)");
    VALUE(period, 8, "sum(counts.period)");
    g_autofree char *from = from_list(sink->selection, "counts", TRUE);
    return run(server, result, from, NULL, error);
}

/* From the listing in which the wait has ended or, failing that, has lasted longest. */
#define FINAL(member, size)       \
    VALUE(member, size,           \
          "argMax(waits." #member \
          ", waits.duration_ns + bitShiftLeft(toUInt64(1 - waits.flags % 2), 63))")

struct result *query_waits(struct server *server, const struct sink *sink, GError **error)
{
    struct result *result = result_new();
    KEY(origin, 8, "origin");
    KEY(tid, 4, "waits.tid");
    KEY(start_ns, 8, "waits.start_ns");
    FINAL(duration_ns, 8);
    FINAL(flags, 1);
    FINAL(state, 1);
    FINAL(stack, 8);
    FINAL(tgid, 4);
    FINAL(comm, 8);
    FINAL(leader_comm, 8);
    FINAL(cgroup, 8);
    g_autofree char *from = from_list(sink->selection, "waits", FALSE);
    return run(server, result, from, NULL, error);
}
