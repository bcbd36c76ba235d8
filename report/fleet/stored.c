#include "report/fleet/stored.h"

#include "report/fleet/tables.h"
#include "report/input/time.h"

/* How far back to look for a host's last window, and the least gap worth a word. */
#define GAP_SEARCH_NS ((int64_t)(30 * NS_PER_DAY))
#define GAP_LEAST_NS ((int64_t)NS_PER_S)
#define GAP_TIME_FORMAT "%F %T %Z"

gboolean stored_count_windows(struct server *server, GPtrArray *segments, GError **error)
{
    g_autoptr(GString) ids = g_string_new(NULL);
    int64_t since_ns = INT64_MAX;
    for (guint i = 0; i < segments->len; i++) {
        const struct stored_segment *segment = segments->pdata[i];
        wire_put(ids, segment->id, 8);
        since_ns = MIN(since_ns, segment->start_ns);
    }
    if (segments->len == 0)
        return TRUE;

    /* A segment with a hole, which an insert that stopped between two days leaves, starts over. */
    g_autofree char *range = sql_windows_between(since_ns, INT64_MAX);
    g_autofree char *sql =
        g_strdup_printf("SELECT segment, toUInt32(uniqExact(sequence)) FROM windows "
                        "WHERE %s AND segment IN ids GROUP BY segment "
                        "HAVING uniqExact(sequence) = max(sequence) + 1",
                        range);
    g_autoptr(reply) reply = server_select(server, sql, ids, error);
    if (!reply)
        return FALSE;

    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    while (reply_has_more(reply)) {
        gpointer id = GSIZE_TO_POINTER(reply_number(reply, 8));
        g_hash_table_insert(found, id, GSIZE_TO_POINTER(reply_number(reply, 4)));
    }
    for (guint i = 0; i < segments->len; i++) {
        struct stored_segment *segment = segments->pdata[i];
        segment->windows =
            GPOINTER_TO_UINT(g_hash_table_lookup(found, GSIZE_TO_POINTER(segment->id)));
    }
    return reply_check(reply, error);
}

gboolean stored_find_gap(struct server *server, const char *host, int64_t start_ns, char **gap,
                         GError **error)
{
    g_autoptr(GString) sql = g_string_new("SELECT DISTINCT id FROM origins WHERE host = ");
    sql_append_string(sql, host);
    g_autoptr(reply) origins = server_select(server, sql->str, NULL, error);
    if (!origins || !*host || !reply_has_more(origins))
        return origins != NULL;

    g_autofree char *range = sql_windows_between(start_ns - GAP_SEARCH_NS, start_ns);
    g_string_printf(sql,
                    "SELECT toInt64(max(end_ns)) FROM windows "
                    "WHERE %s AND origin IN ids AND start_ns < %" G_GINT64_FORMAT,
                    range, start_ns);
    g_autoptr(reply) reply = server_select(server, sql->str, origins->bytes, error);
    if (!reply)
        return FALSE;
    int64_t end_ns = (int64_t)reply_number(reply, 8);
    if (end_ns > 0 && start_ns - end_ns > GAP_LEAST_NS) {
        g_autofree char *from = time_format(end_ns, GAP_TIME_FORMAT),
                        *to = time_format(start_ns, GAP_TIME_FORMAT);
        *gap = g_strdup_printf("the server has nothing of %s from %s to %s, where the folder "
                               "begins: retention deleted it unsent, or no agent ran",
                               host, from, to);
    }
    return TRUE;
}
