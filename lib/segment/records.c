#include "lib/segment/records.h"

#define FIELD(tag, name, ...) \
    {offsetof(struct tag, name), sizeof(((struct tag *)0)->name), __VA_ARGS__}
#define NUMBER(tag, name, coding) FIELD(tag, name, coding, N_STORED)
#define PLAIN(tag, name) NUMBER(tag, name, FIELD_PLAIN)
#define DELTA(tag, name) NUMBER(tag, name, FIELD_DELTA)
#define REFERENCE(tag, name, table) FIELD(tag, name, FIELD_REFERENCE, table)
#define STRING(tag, name) REFERENCE(tag, name, STORED_STRINGS)
#define TYPE(tag, home) {sizeof(struct tag), G_N_ELEMENTS(tag##_fields), tag##_fields, home}

static const struct field object_fields[] = {
    PLAIN(object, kind),     STRING(object, path), STRING(object, build_id),
    STRING(object, content), PLAIN(object, bias),
};

static const struct field function_fields[] = {
    REFERENCE(function, object, STORED_OBJECTS),
    FIELD(function, name, FIELD_NAME, STORED_STRINGS),
    NUMBER(function, offset, FIELD_LOW),
    NUMBER(function, offset, FIELD_HIGH),
    PLAIN(function, size),
};

static const struct field origin_fields[] = {
    STRING(origin, host),
    STRING(origin, boot_id),
    STRING(origin, kernel_release),
    STRING(origin, labels),
};

static const struct field cgroup_fields[] = {
    STRING(cgroup, path),      STRING(cgroup, unit), STRING(cgroup, container_id),
    STRING(cgroup, container), STRING(cgroup, pod),  STRING(cgroup, pod_namespace),
};

static const struct field task_fields[] = {
    DELTA(task, tid),
    NUMBER(task, tgid, FIELD_ECHO),
    STRING(task, comm),
    FIELD(task, leader_comm, FIELD_ECHO, STORED_STRINGS),
    REFERENCE(task, cgroup, STORED_CGROUPS),
    REFERENCE(task, origin, STORED_ORIGINS),
};

static const struct field wait_fields[] = {
    DELTA(wait, start_ns),
    DELTA(wait, duration_ns),
    REFERENCE(wait, task, STORED_TASKS),
    REFERENCE(wait, stack, STORED_STACKS),
    PLAIN(wait, state),
    PLAIN(wait, flags),
};

static const struct field stored_access_fields[] = {
    DELTA(stored_access, access.space),
    DELTA(stored_access, access.position),
    NUMBER(stored_access, access.address, FIELD_ECHO),
    DELTA(stored_access, access.data_offset),
    PLAIN(stored_access, access.data_src),
    PLAIN(stored_access, access.samples),
    PLAIN(stored_access, access.period),
    PLAIN(stored_access, access.latency),
    PLAIN(stored_access, access.contended),
    PLAIN(stored_access, access.changed),
    REFERENCE(stored_access, access.object, STORED_OBJECTS),
    REFERENCE(stored_access, access.task, STORED_TASKS),
    REFERENCE(stored_access, function, STORED_FUNCTIONS),
    PLAIN(stored_access, offset),
    PLAIN(stored_access, access.cpu),
    PLAIN(stored_access, access.source),
    PLAIN(stored_access, access.op),
    PLAIN(stored_access, access.size),
    PLAIN(stored_access, access.region),
};

const struct record_type entry_types[] = {
    [STORED_OBJECTS] = TYPE(object, TABLE_OBJECTS),
    [STORED_FUNCTIONS] = TYPE(function, TABLE_FUNCTIONS),
    [STORED_ORIGINS] = TYPE(origin, TABLE_ORIGINS),
    [STORED_CGROUPS] = TYPE(cgroup, TABLE_CGROUPS),
    [STORED_TASKS] = TYPE(task, TABLE_TASKS),
};
const struct record_type wait_type = TYPE(wait, N_TABLES);
const struct record_type access_type = TYPE(stored_access, N_TABLES);

static uint64_t field_read(const struct field *field, const void *record)
{
    uint64_t value = 0;
    memcpy(&value, (const char *)record + field->offset, field->size);
    return value;
}

static void field_write(const struct field *field, void *record, uint64_t value)
{
    memcpy((char *)record + field->offset, &value, field->size);
}

void record_map(const struct record_type *type, void *record,
                uint32_t (*map)(void *context, enum stored_table table, uint32_t id), void *context)
{
    for (const struct field *field = type->fields; field < type->fields + type->n_fields; field++)
        if (field->table != N_STORED)
            field_write(field, record, map(context, field->table, field_read(field, record)));
}

GArray *records_new(const struct record_type *type)
{
    return g_array_new(FALSE, TRUE, type->size);
}

/* One field of each record in turn. */
struct field_walk {
    const struct record_type *type;
    const struct field *field;
    uint64_t last, last_first_field;
};

/* What the field is stored against. It depends only on what a reader has by then. */
static uint64_t base_of(struct field_walk *walk, const void *record)
{
    if (walk->field->coding == FIELD_ECHO)
        return field_read(walk->field - 1, record);
    if (walk->field->coding == FIELD_HIGH) {
        uint64_t first = field_read(walk->type->fields, record);
        walk->last = first == walk->last_first_field ? walk->last : 0;
        walk->last_first_field = first;
    }
    return walk->last;
}

static void remember(struct field_walk *walk, uint64_t value)
{
    if (walk->field->coding == FIELD_NAME)
        walk->last = MAX(walk->last, value);
    else if (value || walk->field->coding != FIELD_REFERENCE)
        walk->last = value;
}

static uint64_t encode(enum field_coding coding, uint64_t value, uint64_t base)
{
    switch (coding) {
    case FIELD_PLAIN:
        return value;
    case FIELD_LOW:
        return value % 16;
    case FIELD_HIGH:
        return value / 16 - base / 16;
    case FIELD_REFERENCE:
    case FIELD_NAME:
        return value ? zigzag(value - base) + 1 : 0;
    default:
        return zigzag(value - base);
    }
}

/* `so_far` is what the field holds: for FIELD_HIGH, its low bits. */
static uint64_t decode(enum field_coding coding, uint64_t number, uint64_t base, uint64_t so_far)
{
    switch (coding) {
    case FIELD_PLAIN:
    case FIELD_LOW:
        return number;
    case FIELD_HIGH:
        return (base / 16 + number) * 16 + so_far;
    case FIELD_REFERENCE:
    case FIELD_NAME:
        return number ? base + unzigzag(number - 1) : 0;
    default:
        return base + unzigzag(number);
    }
}

void records_put(struct payload *out, const struct record_type *type, const GArray *records)
{
    put_number(&out->contents, records->len);
    for (const struct field *field = type->fields; field < type->fields + type->n_fields; field++) {
        struct field_walk walk = {type, field, 0, 0};
        for (guint i = 0; i < records->len; i++) {
            const void *record = records->data + i * type->size;
            uint64_t value = field_read(field, record);
            put_number(&out->contents, encode(field->coding, value, base_of(&walk, record)));
            remember(&walk, value);
        }
        payload_break(out);
    }
}

GArray *records_get(struct cursor *in, const struct record_type *type,
                    const uint32_t highest[N_STORED])
{
    GArray *records = g_array_set_size(records_new(type), get_count(in, type->n_fields));
    for (const struct field *field = type->fields; field < type->fields + type->n_fields; field++) {
        struct field_walk walk = {type, field, 0, 0};
        for (guint i = 0; i < records->len; i++) {
            void *record = records->data + i * type->size;
            uint64_t value = decode(field->coding, get_number(in), base_of(&walk, record),
                                    field_read(field, record));
            if (field->table != N_STORED && value > highest[field->table])
                value = cursor_reject(in);
            field_write(field, record, value);
            remember(&walk, value);
        }
    }
    return records;
}

void events_put(struct column *out, const struct catalog *catalog)
{
    put_number(out, catalog->n_events - 1);
    for (event_id id = 1; id < catalog->n_events; id++) {
        put_string(out, catalog->strings[catalog->events[id].name]);
        put_number(out, catalog->events[id].unit);
        put_number(out, catalog->events[id].frequency_hz);
    }
}

GArray *events_get(struct cursor *in, struct catalog *catalog)
{
    GArray *ids = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(event_id)), 1);
    for (uint32_t left = get_at_most(in, MAX_EVENTS); left && !in->bad; left--) {
        struct event event = {.name = catalog_add_string(catalog, get_string(in))};
        event.unit = get_at_most(in, UNIT_NANOSECONDS);
        event.frequency_hz = get_at_most(in, UINT32_MAX);
        event_id id = catalog_add_event(catalog, &event);
        g_array_append_val(ids, id);
    }
    if (catalog->n_events - 1 > MAX_EVENTS)
        cursor_reject(in);
    return ids;
}

void tallies_put(struct column *out, const struct catalog *catalog, const GArray *tallies)
{
    put_number(out, tallies->len);
    for (guint i = 0; i < tallies->len; i++) {
        const struct tally *tally = &g_array_index(tallies, struct tally, i);
        put_string(out, catalog->strings[tally->name]);
        put_number(out, tally->value);
    }
}

void tallies_get(struct cursor *in, struct catalog *catalog, GArray *tallies)
{
    for (uint32_t left = get_at_most(in, MAX_TALLIES); left && !in->bad; left--) {
        string_id name = catalog_add_string(catalog, get_string(in));
        tallies_add(tallies, name, get_number(in));
    }
}
