#include "report/fleet/tables.h"

#include <string.h>

#define ENTRY(name, member, size) COLUMN(name, union entry, member, size)
#define COLUMNS(...) ((const struct column[]){__VA_ARGS__, {}})

const struct dictionary dictionaries[N_DICTIONARIES] = {
    [DICTIONARY_NAMES] = {"names", COLUMNS(ENTRY("name", name, COLUMN_STRING))},
    [DICTIONARY_EVENTS] = {"events", COLUMNS(ENTRY("name", event.name, COLUMN_STRING),
                                             ENTRY("unit", event.unit, 1),
                                             ENTRY("frequency_hz", event.frequency_hz, 4))},
    [DICTIONARY_ORIGINS] = {"origins",
                            COLUMNS(ENTRY("host", origin.host, COLUMN_STRING),
                                    ENTRY("boot_id", origin.boot_id, COLUMN_STRING),
                                    ENTRY("kernel_release", origin.kernel_release, COLUMN_STRING),
                                    ENTRY("labels", origin.labels, COLUMN_STRING))},
    [DICTIONARY_CGROUPS] = {"cgroups",
                            COLUMNS(ENTRY("path", cgroup.path, COLUMN_STRING),
                                    ENTRY("unit", cgroup.unit, COLUMN_STRING),
                                    ENTRY("container_id", cgroup.container_id, COLUMN_STRING),
                                    ENTRY("container", cgroup.container, COLUMN_STRING),
                                    ENTRY("pod", cgroup.pod, COLUMN_STRING),
                                    ENTRY("pod_namespace", cgroup.pod_namespace, COLUMN_STRING))},
    [DICTIONARY_FRAMES] = {"frames",
                           COLUMNS(ENTRY("kind", frame.object.kind, 1),
                                   ENTRY("path", frame.object.path, COLUMN_STRING),
                                   ENTRY("build_id", frame.object.build_id, COLUMN_STRING),
                                   ENTRY("content", frame.object.content, COLUMN_STRING),
                                   ENTRY("bias", frame.object.bias, 8),
                                   ENTRY("name", frame.function.name, COLUMN_STRING),
                                   ENTRY("function_offset", frame.function.offset, 8),
                                   ENTRY("function_size", frame.function.size, 8),
                                   ENTRY("frame_offset", frame.offset, 8))},
    [DICTIONARY_STACKS] = {"stacks", COLUMNS({.name = "frames"})},
};

uint64_t column_get(const struct column *column, const void *row)
{
    const void *member = (const char *)row + column->offset;
    return column->member_size == 8 ? *(const uint64_t *)member : *(const uint32_t *)member;
}

void column_set(const struct column *column, void *row, uint64_t value)
{
    void *member = (char *)row + column->offset;
    if (column->member_size == 8)
        *(uint64_t *)member = value;
    else
        *(uint32_t *)member = value;
}

void columns_append_names(GString *out, const char *prefix, const struct column *columns)
{
    for (; columns->name; columns++)
        g_string_append_printf(out, ", %s%s", prefix, columns->name);
}

char *sql_windows_between(int64_t since_ns, int64_t until_ns)
{
    return g_strdup_printf("hour BETWEEN %u AND %u", hour_of(since_ns), hour_of(until_ns));
}

char *sql_entries_between(int64_t since_ns, int64_t until_ns)
{
    return g_strdup_printf("week BETWEEN toDate(toUInt16(%u)) AND toDate(toUInt16(%u))",
                           week_of(since_ns), week_of(until_ns));
}

void sql_append_string(GString *sql, const char *text)
{
    g_string_append(sql, "'");
    for (; *text; text++)
        g_string_append_printf(sql, g_ascii_isalnum(*text) ? "%c" : "\\x%02X",
                               (unsigned char)*text);
    g_string_append(sql, "'");
}
