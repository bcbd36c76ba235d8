#include "report/fleet/batch.h"

#include "lib/model/table.h"
#include "report/fleet/tables.h"

#define FULL_BYTES (8u << 20)
/* Forgetting what was sent costs only sending it again. */
#define MAX_REMEMBERED 750000u
/* A current server refuses an insert into more than 100 partitions. */
#define MAX_DAYS 32

enum list_kind {
    LIST_TOTALS,
    LIST_TALLIES,
    LIST_COUNTS,
    LIST_WAITS,
    N_LISTS
};

#define TASK_COLUMNS \
    ITEM(tid, 4), ITEM(tgid, 4), ITEM(comm, 8), ITEM(leader_comm, 8), ITEM(cgroup, 8)

static const struct {
    const char *prefix;
    struct column columns[11];
} lists[N_LISTS] = {
    [LIST_TOTALS] = {"totals.", {ITEM(event, 4), ITEM(samples, 8), ITEM(period, 8)}},
    [LIST_TALLIES] = {"tallies.", {ITEM(name, 8), ITEM(value, 8)}},
    [LIST_COUNTS] = {"counts.",
                     {ITEM(kind, 4), ITEM(stack, 8), ITEM(leaf, 8), TASK_COLUMNS, ITEM(samples, 8),
                      ITEM(period, 8)}},
    [LIST_WAITS] = {"waits.",
                    {ITEM(start_ns, 8), ITEM(duration_ns, 8), ITEM(flags, 1), ITEM(state, 1),
                     ITEM(stack, 8), TASK_COLUMNS}},
};

static const struct table_type sent_type = {sizeof(uint64_t), sizeof(uint64_t)};

struct batch {
    GString *entries[N_DICTIONARIES];
    GString *windows;
    struct table sent; /* a hash of the table, week and id of each entry */
    uint16_t day, week;
    guint n_days;

    uint64_t segment;
    const struct catalog *catalog;
    GArray *ids[N_DICTIONARIES]; /* uint64_t by the catalog's id: 0 until it is defined */
    GArray *items;               /* struct item: the list being written */
};

struct batch *batch_new(void)
{
    struct batch *batch = g_new0(struct batch, 1);
    for (enum dictionary_kind kind = 0; kind < N_DICTIONARIES; kind++) {
        batch->entries[kind] = g_string_new(NULL);
        batch->ids[kind] = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    }
    batch->windows = g_string_new(NULL);
    batch->items = g_array_new(FALSE, TRUE, sizeof(struct item));
    table_init(&batch->sent, sent_type);
    return batch;
}

void batch_free(struct batch *batch)
{
    for (enum dictionary_kind kind = 0; kind < N_DICTIONARIES; kind++) {
        g_string_free(batch->entries[kind], TRUE);
        g_array_unref(batch->ids[kind]);
    }
    g_string_free(batch->windows, TRUE);
    g_array_unref(batch->items);
    table_clear(&batch->sent);
    g_free(batch);
}

static void forget_ids(struct batch *batch)
{
    for (enum dictionary_kind kind = 0; kind < N_DICTIONARIES; kind++)
        g_array_set_size(batch->ids[kind], 0);
}

void batch_begin_segment(struct batch *batch, uint64_t segment, const struct catalog *catalog)
{
    batch->segment = segment;
    batch->catalog = catalog;
    forget_ids(batch);
}

/* Returns the id of an entry with these bytes, and adds it unless it was sent for this week. */
static uint64_t define(struct batch *batch, enum dictionary_kind kind, const GString *content)
{
    uint64_t id = XXH3_64bits(content->str, content->len);
    id = (kind == DICTIONARY_EVENTS ? id & EVENT_ID_MASK : id) ?: 1;

    uint64_t key = XXH3_64bits_withSeed(&id, sizeof id, batch->week * N_DICTIONARIES + kind);
    uint32_t known = batch->sent.count;
    if (table_intern(&batch->sent, sent_type, &key) == known) {
        wire_put(batch->entries[kind], batch->week, 2);
        wire_put(batch->entries[kind], id, 8);
        g_string_append_len(batch->entries[kind], content->str, (gssize)content->len);
    }
    return id;
}

static uint64_t define_entry(struct batch *batch, enum dictionary_kind kind, union entry entry)
{
    g_autoptr(GString) content = g_string_new(NULL);
    for (const struct column *column = dictionaries[kind].columns; column->name; column++) {
        uint64_t value = column_get(column, &entry);
        if (column->size == COLUMN_STRING)
            wire_put_string(content, batch->catalog->strings[value]);
        else
            wire_put(content, value, column->size);
    }
    return define(batch, kind, content);
}

/*
 * Kernel and JIT code lies elsewhere on each host. Its frames are stored by link-time address or,
 * where there is none, from the start of their function, so that hosts share them.
 */
static union entry describe_frame(const struct catalog *catalog, frame_id id)
{
    struct function function = catalog->functions[catalog->frames[id].function];
    struct object object = catalog->objects[function.object];
    uint64_t shift = 0;
    if (object.kind == OBJECT_KERNEL || object.kind == OBJECT_JIT) {
        gboolean is_linked = g_str_equal(catalog->strings[object.path], PATH_KERNEL);
        shift = is_linked || !function.name ? object.bias : -function.offset;
        object.bias = 0;
    }
    function.offset += shift;
    return (union entry){.frame = {object, function, catalog->frames[id].offset + shift}};
}

static union entry describe(const struct catalog *catalog, enum dictionary_kind kind, uint32_t id)
{
    switch (kind) {
    case DICTIONARY_EVENTS:
        return (union entry){.event = catalog->events[id]};
    case DICTIONARY_ORIGINS:
        return (union entry){.origin = catalog->origins[id]};
    case DICTIONARY_CGROUPS:
        return (union entry){.cgroup = catalog->cgroups[id]};
    case DICTIONARY_FRAMES:
        return describe_frame(catalog, id);
    default:
        return (union entry){.name = id};
    }
}

static uint64_t *id_slot(struct batch *batch, enum dictionary_kind kind, uint32_t id)
{
    if (id >= batch->ids[kind]->len)
        g_array_set_size(batch->ids[kind], id + 1);
    return &g_array_index(batch->ids[kind], uint64_t, id);
}

static uint64_t id_of(struct batch *batch, enum dictionary_kind kind, uint32_t id)
{
    uint64_t *slot = id_slot(batch, kind, id);
    /* A filter can match a task that has no origin or cgroup, so these have an entry too. */
    if (!*slot && (id || kind == DICTIONARY_ORIGINS || kind == DICTIONARY_CGROUPS))
        *slot = define_entry(batch, kind, describe(batch->catalog, kind, id));
    return *slot;
}

static uint64_t define_stack(struct batch *batch, stack_id leaf, size_t depth)
{
    const struct stack *stacks = batch->catalog->stacks;
    g_autoptr(GString) content = g_string_sized_new(depth * sizeof(uint64_t) + 10);
    varint_put(content, depth);
    g_string_set_size(content, content->len + depth * sizeof(uint64_t));
    char *end = content->str + content->len;
    for (stack_id id = leaf; id; id = stacks[id].caller) {
        uint64_t frame = id_of(batch, DICTIONARY_FRAMES, stacks[id].frame);
        memcpy(end -= sizeof frame, &frame, sizeof frame);
    }
    return define(batch, DICTIONARY_STACKS, content);
}

static void set_stack(struct batch *batch, struct item *item, stack_id leaf)
{
    const struct catalog *catalog = batch->catalog;
    frame_id outermost = 0;
    size_t depth = 0;
    for (stack_id id = leaf; id; id = catalog->stacks[id].caller, depth++)
        outermost = catalog->stacks[id].frame;

    uint64_t *slot = id_slot(batch, DICTIONARY_STACKS, leaf);
    if (leaf && !*slot)
        *slot = define_stack(batch, leaf, depth);
    item->stack = *slot;
    item->leaf = id_of(batch, DICTIONARY_FRAMES, catalog->stacks[leaf].frame);
    item->truncated = catalog_is_marker(catalog, outermost, MARKER_TRUNCATED);
}

static void add_item(struct batch *batch, struct item item, task_id id, stack_id stack)
{
    const struct task *task = &batch->catalog->tasks[id];
    item.tid = task->tid;
    item.tgid = task->tgid;
    item.comm = id_of(batch, DICTIONARY_NAMES, task->comm);
    item.leader_comm = id_of(batch, DICTIONARY_NAMES, task->leader_comm);
    item.cgroup = id_of(batch, DICTIONARY_CGROUPS, task->cgroup);
    set_stack(batch, &item, stack);
    item_join_kind(&item);
    g_array_append_val(batch->items, item);
}

/* Writes the items as one array for each column, and drops them. */
static void put_list(struct batch *batch, enum list_kind kind)
{
    for (const struct column *column = lists[kind].columns; column->name; column++) {
        varint_put(batch->windows, batch->items->len);
        for (guint i = 0; i < batch->items->len; i++) {
            const struct item *item = &g_array_index(batch->items, struct item, i);
            wire_put(batch->windows, column_get(column, item), column->size);
        }
    }
    g_array_set_size(batch->items, 0);
}

/* Every event of the catalog is listed: that one was recorded and never seen is worth knowing. */
static void put_totals(struct batch *batch, const struct window *window)
{
    g_array_set_size(batch->items, batch->catalog->n_events);
    struct item *totals = (struct item *)batch->items->data;
    for (event_id event = 0; event < batch->catalog->n_events; event++)
        totals[event].event = id_of(batch, DICTIONARY_EVENTS, event);
    for (guint i = 0; i < window->counts->len; i++) {
        const struct count *count = &g_array_index(window->counts, struct count, i);
        totals[count->event].samples += count->samples;
        totals[count->event].period += count->period;
    }
    g_array_remove_index(batch->items, 0);
    put_list(batch, LIST_TOTALS);
}

static void put_tallies(struct batch *batch, const struct window *window)
{
    for (guint i = 0; i < window->tallies->len; i++) {
        const struct tally *tally = &g_array_index(window->tallies, struct tally, i);
        struct item item = {.name = id_of(batch, DICTIONARY_NAMES, tally->name),
                            .value = tally->value};
        g_array_append_val(batch->items, item);
    }
    put_list(batch, LIST_TALLIES);
}

static void put_counts(struct batch *batch, const struct window *window)
{
    for (guint i = 0; i < window->counts->len; i++) {
        const struct count *count = &g_array_index(window->counts, struct count, i);
        struct item item = {.event = id_of(batch, DICTIONARY_EVENTS, count->event),
                            .state = count->state,
                            .samples = count->samples,
                            .period = count->period};
        add_item(batch, item, count->task, count->stack);
    }
    put_list(batch, LIST_COUNTS);
}

static void put_waits(struct batch *batch, const struct window *window)
{
    for (guint i = 0; i < window->waits->len; i++) {
        const struct wait *wait = &g_array_index(window->waits, struct wait, i);
        struct item item = {.start_ns = wait->start_ns,
                            .duration_ns = wait->duration_ns,
                            .flags = wait->flags,
                            .state = wait->state};
        add_item(batch, item, wait->task, wait->stack);
    }
    put_list(batch, LIST_WAITS);
}

void batch_add(struct batch *batch, const struct window *window, uint32_t sequence)
{
    int64_t middle_ns = middle_of(window->start_ns, window->end_ns);
    if (batch->week != week_of(middle_ns))
        forget_ids(batch);
    batch->n_days += batch->day != day_of(middle_ns);
    batch->day = day_of(middle_ns);
    batch->week = week_of(middle_ns);

    union entry labels = {.origin = {.labels = batch->catalog->origins[window->origin].labels}};
    GString *out = batch->windows;
    wire_put(out, batch->day, 2);
    wire_put(out, hour_of(middle_ns), 4);
    wire_put(out, batch->segment, 8);
    wire_put(out, sequence, 4);
    wire_put(out, (uint64_t)g_random_int() << 32 | g_random_int(), 8);
    wire_put(out, window->start_ns, 8);
    wire_put(out, window->end_ns, 8);
    wire_put(out, id_of(batch, DICTIONARY_ORIGINS, window->origin), 8);
    wire_put(out, define_entry(batch, DICTIONARY_ORIGINS, labels), 8);
    put_totals(batch, window);
    put_tallies(batch, window);
    put_counts(batch, window);
    put_waits(batch, window);
}

gboolean batch_is_full(const struct batch *batch)
{
    return batch->windows->len + batch->entries[DICTIONARY_STACKS]->len >= FULL_BYTES ||
           batch->n_days >= MAX_DAYS;
}

static gboolean send_rows(struct server *server, const char *table, const GString *columns,
                          GString *rows, GError **error)
{
    if (rows->len && !server_insert(server, table, columns->str, rows, error))
        return FALSE;
    g_string_truncate(rows, 0);
    return TRUE;
}

gboolean batch_send(struct batch *batch, struct server *server, GError **error)
{
    g_autoptr(GString) columns = g_string_new(NULL);
    for (enum dictionary_kind kind = 0; kind < N_DICTIONARIES; kind++) {
        columns_append_names(g_string_assign(columns, "week, id"), "", dictionaries[kind].columns);
        if (!send_rows(server, dictionaries[kind].table, columns, batch->entries[kind], error))
            return FALSE;
    }
    g_string_assign(columns,
                    "day, hour, segment, sequence, copy, start_ns, end_ns, origin, labels");
    for (enum list_kind kind = 0; kind < N_LISTS; kind++)
        columns_append_names(columns, lists[kind].prefix, lists[kind].columns);

    batch->n_days = 0;
    if (batch->sent.count > MAX_REMEMBERED) {
        table_clear(&batch->sent);
        table_init(&batch->sent, sent_type);
    }
    return send_rows(server, "windows", columns, batch->windows, error);
}
