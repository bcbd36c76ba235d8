#include "report/fleet/filter.h"

#include "report/fleet/tables.h"

#include <inttypes.h>
#include <string.h>

/* How far outside a range to look for the middle of a window that touches it. */
#define REACH_NS ((int64_t)NS_PER_DAY)

/* The times between which the middles of the selected windows lie. */
static int64_t earliest_ns(const struct selection *selection)
{
    return MAX(selection->since_ns, 0) - (selection->overlapping ? REACH_NS : 0);
}

static int64_t latest_ns(const struct selection *selection)
{
    return MIN(selection->until_ns, INT64_MAX - REACH_NS) + (selection->overlapping ? REACH_NS : 0);
}

/* The name that text_printable() would show as `shown`. */
static char *unescape(const char *shown)
{
    GString *name = g_string_new(NULL);
    for (const char *at = shown; *at; at++) {
        if (g_str_has_prefix(at, "\\x") && g_ascii_isxdigit(at[2]) && g_ascii_isxdigit(at[3])) {
            g_string_append_c(name, g_ascii_xdigit_value(at[2]) << 4 | g_ascii_xdigit_value(at[3]));
            at += 3;
        } else {
            g_string_append_c(name, *at);
        }
    }
    return g_string_free(name, FALSE);
}

/* Opens a condition, which the caller may add alternatives to and must close. */
static void open_listed(GString *sql, const char *column, char **list)
{
    g_string_append_printf(
        sql, " AND (replaceRegexpOne(replaceRegexpOne(%s, '^ +', ''), ' +$', '') IN (", column);
    for (char **item = list; *item; item++) {
        g_autofree char *raw = unescape(*item);
        sql_append_string(g_string_append(sql, item == list ? "" : ", "), *item);
        if (!g_str_equal(raw, *item))
            sql_append_string(g_string_append(sql, ", "), raw);
    }
    g_string_append_c(sql, ')');
}

static void and_listed(GString *sql, const char *column, char **list)
{
    if (!list)
        return;
    open_listed(sql, column, list);
    g_string_append_c(sql, ')');
}

static void or_starts_with(GString *sql, const char *expression, const char *start)
{
    g_string_append_printf(sql, " OR substring(%s, 1, %zu) = ", expression, strlen(start));
    sql_append_string(sql, start);
}

static void and_cgroups(GString *sql, char **ancestors)
{
    open_listed(sql, "path", ancestors);
    for (char **ancestor = ancestors; *ancestor; ancestor++) {
        g_autofree char *start =
            g_strconcat(g_str_equal(*ancestor, "/") ? "" : *ancestor, "/", NULL);
        or_starts_with(sql, "concat(path, '/')", start);
    }
    g_string_append_c(sql, ')');
}

static void and_containers(GString *sql, char **containers)
{
    open_listed(sql, "container", containers);
    for (char **container = containers; *container; container++) {
        if (strlen(*container) >= MIN_ID_PREFIX)
            or_starts_with(sql, "container_id", *container);
    }
    g_string_append_c(sql, ')');
}

static void or_has_label(GString *sql, const char *key, size_t key_length, const char *value)
{
    g_autofree char *line = g_strdup_printf("\n%.*s=%s\n", (int)key_length, key, value);
    sql_append_string(g_string_append(sql, " OR position(concat('\\n', labels), "), line);
    g_string_append(sql, ") > 0");
}

static void and_labels(GString *sql, char **labels)
{
    for (char **label = labels; label && *label; label++) {
        size_t length = strcspn(*label, "=");
        gboolean negated = length && (*label)[length - 1] == '!';
        g_string_append(sql, negated ? " AND NOT (0" : " AND (0");
        for (char **other = labels; *other; other++) {
            if (strncmp(*other, *label, length + 1) == 0)
                or_has_label(sql, *label, length - negated, *other + length + 1);
        }
        g_string_append_c(sql, ')');
    }
}

static void and_ids(GString *sql, const char *list, const char *column, const GArray *ids)
{
    if (!ids)
        return;
    g_string_append_printf(sql, " AND %s.%s IN (", list, column);
    for (guint i = 0; i < ids->len; i++)
        g_string_append_printf(sql, "%s%u", i ? ", " : "", g_array_index(ids, uint32_t, i));
    g_string_append_c(sql, ')');
}

/* GLOBAL, because an entry and the windows that use it may be on different shards. */
static void and_entry(GString *sql, const struct selection *selection, const char *column,
                      enum dictionary_kind kind, const GString *conditions)
{
    g_autofree char *range = sql_entries_between(earliest_ns(selection), latest_ns(selection));
    if (conditions->len)
        g_string_append_printf(sql, " AND %s GLOBAL IN (SELECT id FROM %s WHERE %s%s)", column,
                               dictionaries[kind].table, range, conditions->str);
}

char *filter_windows(const struct selection *selection)
{
    g_autofree char *hours = sql_windows_between(earliest_ns(selection), latest_ns(selection));
    GString *sql = g_string_new(hours);
    g_string_append_printf(sql, " AND %s >= toInt64(%" PRId64 ") AND %s < toInt64(%" PRId64 ")",
                           selection->overlapping ? "greatest(end_ns - 1, start_ns)" : SQL_MIDDLE,
                           MAX(selection->since_ns, 0),
                           selection->overlapping ? "start_ns" : SQL_MIDDLE, selection->until_ns);

    g_autoptr(GString) origin = g_string_new(NULL);
    and_listed(origin, "host", selection->hosts);
    and_labels(origin, selection->labels);
    and_entry(sql, selection, "origin", DICTIONARY_ORIGINS, origin);
    return g_string_free(sql, FALSE);
}

/* Naming the copies to take, not those to skip, also keeps out one that arrives meanwhile. */
char *filter_windows_once(const struct selection *selection)
{
    g_autofree char *hours = sql_windows_between(earliest_ns(selection), latest_ns(selection));
    g_autofree char *windows = filter_windows(selection);
    return g_strdup_printf("%s AND copy GLOBAL IN "
                           "(SELECT min(copy) FROM windows WHERE %s GROUP BY segment, sequence)",
                           hours, windows);
}

char *filter_scope(const struct selection *selection, const char *list)
{
    GString *sql = g_string_new("1");
    and_ids(sql, list, "tgid", selection->pids);
    and_ids(sql, list, "tid", selection->tids);

    g_autoptr(GString) cgroup = g_string_new(NULL);
    if (selection->cgroups)
        and_cgroups(cgroup, selection->cgroups);
    if (selection->containers)
        and_containers(cgroup, selection->containers);
    and_listed(cgroup, "unit", selection->units);
    and_listed(cgroup, "pod", selection->pods);
    and_listed(cgroup, "pod_namespace", selection->namespaces);
    g_autofree char *column = g_strconcat(list, ".cgroup", NULL);
    and_entry(sql, selection, column, DICTIONARY_CGROUPS, cgroup);
    return g_string_free(sql, FALSE);
}

char *filter_comms(const struct selection *selection, const char *list)
{
    GString *sql = g_string_new("1");
    g_autoptr(GString) name = g_string_new(NULL);
    and_listed(name, "name", selection->comms);
    g_autofree char *column = g_strconcat(list, ".comm", NULL);
    and_entry(sql, selection, column, DICTIONARY_NAMES, name);
    return g_string_free(sql, FALSE);
}
