/* The tables of deploy/clickhouse/schema.sql, as both the pusher and the reader see them. */
#pragma once

#include "lib/base/units.h"
#include "lib/model/catalog.h"

/* A member of a struct and the column that stores it. A list of them ends with a NULL name. */
struct column {
    const char *name;
    size_t offset, member_size;
    size_t size; /* on the wire; COLUMN_STRING for a string_id */
};

#define COLUMN_STRING 0
#define COLUMN(name, type, member, size) \
    {name, offsetof(type, member), sizeof(((type *)0)->member), size}

uint64_t column_get(const struct column *column, const void *row);
void column_set(const struct column *column, void *row, uint64_t value);

/* Appends ", PREFIXname" for each. */
void columns_append_names(GString *out, const char *prefix, const struct column *columns);

/* The tables that say what an id stands for. Entries refer only to those before them. */
enum dictionary_kind {
    DICTIONARY_NAMES,
    DICTIONARY_EVENTS,
    DICTIONARY_ORIGINS,
    DICTIONARY_CGROUPS,
    DICTIONARY_FRAMES,
    DICTIONARY_STACKS,
    N_DICTIONARIES,
};

/* An entry of any dictionary but that of stacks, which is an array of ids. */
union entry {
    string_id name;
    struct event event;
    struct origin origin;
    struct cgroup cgroup;
    struct {
        struct object object;
        struct function function;
        uint64_t offset;
    } frame;
};

struct dictionary {
    const char *table;
    const struct column *columns; /* those after `week` and `id` */
};

extern const struct dictionary dictionaries[N_DICTIONARIES];

/* An item of any of the nested lists in `windows`. Each list has only some of the members. */
struct item {
    uint64_t kind, event, state, truncated, name, stack, leaf;
    uint64_t tid, tgid, comm, leader_comm, cgroup;
    uint64_t samples, period, value, start_ns, duration_ns, flags;
    uint64_t origin, end_ns; /* only in results */
};

#define ITEM(member, size) COLUMN(#member, struct item, member, size)

/* A count's event, state and truncation are one column: each column slows a query by a tenth. */
#define EVENT_ID_MASK (UINT32_MAX >> 3)

static inline void item_join_kind(struct item *item)
{
    item->kind = item->event << 3 | item->state << 1 | item->truncated;
}

static inline void item_split_kind(struct item *item)
{
    item->event = item->kind >> 3;
    item->state = item->kind >> 1 & 3;
    item->truncated = item->kind & 1;
}

/* A window's middle decides whether it is in a range, and where it is stored. */
static inline int64_t middle_of(int64_t start_ns, int64_t end_ns)
{
    return start_ns + (int64_t)(((uint64_t)end_ns - (uint64_t)start_ns) / 2);
}

#define SQL_MIDDLE "(start_ns + intDiv(end_ns - start_ns, 2))"

/* The values of the columns `hour`, `day` and `week`. Days count from a Thursday. */
static inline uint32_t hour_of(int64_t ns)
{
    return MAX(ns, 0) / NS_PER_HOUR;
}

static inline uint16_t day_of(int64_t ns)
{
    return MIN(hour_of(ns) / 24, UINT16_MAX);
}

static inline uint16_t week_of(int64_t ns)
{
    return MAX(day_of(ns) - (day_of(ns) + 3) % 7, 0);
}

/* SQL that holds for the rows of `windows`, or of a dictionary, that can bear on these times. */
char *sql_windows_between(int64_t since_ns, int64_t until_ns);
char *sql_entries_between(int64_t since_ns, int64_t until_ns);

/* Appends a string literal in which all but letters and digits are escaped. */
void sql_append_string(GString *sql, const char *text);
