#include "lib/segment/decoder.h"

#define MAX_ENTRIES (1U << 28)

struct segment_decoder *segment_decoder_new(void)
{
    struct segment_decoder *decoder = g_new0(struct segment_decoder, 1);
    decoder->catalog = catalog_new();
    decoder->sleeps = g_array_set_size(records_new(&wait_type), 1);
    decoder->tallies = g_array_new(FALSE, FALSE, sizeof(struct tally));
    decoder->stacks = stack_decoder_new();
    return decoder;
}

void segment_decoder_free(struct segment_decoder *decoder)
{
    for (int table = 0; table < N_STORED; table++)
        id_map_clear(&decoder->ids[table]);
    g_array_unref(decoder->sleeps);
    g_array_unref(decoder->tallies);
    stack_decoder_free(decoder->stacks);
    catalog_free(decoder->catalog);
    g_bytes_unref(decoder->prefix);
    g_free(decoder);
}

static uint32_t stand_in(struct catalog *catalog, enum stored_table table)
{
    string_id name = catalog_add_string(catalog, MARKER_DAMAGED);
    switch (table) {
    case STORED_STRINGS:
        return name;
    case STORED_FUNCTIONS:
        return catalog_add_function(catalog, &(struct function){.name = name});
    case STORED_ORIGINS:
        return catalog_add_origin(catalog, &(struct origin){.host = name});
    case STORED_CGROUPS:
        return catalog_add_cgroup(catalog, &(struct cgroup){.path = name});
    case STORED_TASKS:
        return catalog_add_task(catalog, &(struct task){.comm = name, .leader_comm = name});
    default:
        return 0;
    }
}

static void add_lost_entries(struct segment_decoder *decoder, enum stored_table table,
                             uint32_t count)
{
    if (table == STORED_STACKS) {
        frame_id frame = catalog_add_marker(decoder->catalog, MARKER_DAMAGED);
        struct stack *nodes = catalog_extend(decoder->catalog, TABLE_STACKS, count);
        for (uint32_t i = 0; i < count; i++)
            nodes[i] = (struct stack){0, frame};
        decoder->lost_stacks = TRUE;
    } else if (table == STORED_SLEEPS) {
        g_array_set_size(decoder->sleeps, decoder->sleeps->len + count);
    } else {
        uint32_t id = stand_in(decoder->catalog, table);
        for (uint32_t i = 1; i <= count; i++)
            id_map_set(&decoder->ids[table], decoder->highest[table] + i, id);
    }
    decoder->highest[table] += count;
    decoder->max_lost -= count;
    decoder->lost_entries = TRUE;
}

gboolean decoder_catch_up(struct segment_decoder *decoder, struct cursor *in)
{
    if (decoder->catalog->n_frames > MAX_ENTRIES)
        return FALSE;
    for (int table = 0; table < N_STORED; table++) {
        uint32_t highest = get_at_most(in, MAX_ENTRIES), known = decoder->highest[table];
        if (highest < known || highest - known > decoder->max_lost)
            return FALSE;
        if (highest > known)
            add_lost_entries(decoder, table, highest - known);
    }
    return !in->bad;
}

static uint32_t map_reference(void *context, enum stored_table table, uint32_t id)
{
    const struct segment_decoder *decoder = context;
    return table == STORED_STACKS ? id : id_map_get(&decoder->ids[table], id);
}

GArray *decoder_get_records(struct segment_decoder *decoder, struct cursor *in,
                            const struct record_type *type)
{
    GArray *records = records_get(in, type, decoder->highest);
    for (guint i = 0; i < records->len; i++)
        record_map(type, records->data + i * type->size, map_reference, decoder);
    return records;
}

GArray *decoder_get_waits(struct segment_decoder *decoder, struct cursor *in)
{
    GArray *waits = decoder_get_records(decoder, in, &wait_type);
    for (guint i = 0; i < waits->len; i++)
        if (!wait_is_storable(&g_array_index(waits, struct wait, i)))
            cursor_reject(in);
    return waits;
}

static void add_entry(struct segment_decoder *decoder, enum stored_table table, uint32_t id)
{
    id_map_set(&decoder->ids[table], ++decoder->highest[table], id);
}

static gboolean get_strings(struct segment_decoder *decoder, struct cursor *in)
{
    struct cursor strings = get_column(in);
    if (!decoder->prefix && !decoder->lost_entries)
        decoder->prefix = g_bytes_new(strings.at, MIN(cursor_left(&strings), CHUNK_PREFIX_BYTES));
    while (cursor_left(&strings))
        add_entry(decoder, STORED_STRINGS,
                  catalog_add_string(decoder->catalog, get_string(&strings)));
    return !strings.bad;
}

/* Content and build ids become file names. */
static gboolean object_is_valid(const struct catalog *catalog, const struct object *object)
{
    return object->kind <= OBJECT_KERNEL && !strpbrk(catalog->strings[object->content], "/.") &&
           !strpbrk(catalog->strings[object->build_id], "/.");
}

static gboolean get_table(struct segment_decoder *decoder, struct cursor *in,
                          enum stored_table table)
{
    const struct record_type *type = &entry_types[table];
    g_autoptr(GArray) records = decoder_get_records(decoder, in, type);
    for (guint i = 0; i < records->len; i++) {
        const void *entry = records->data + i * type->size;
        if (table == STORED_OBJECTS && !object_is_valid(decoder->catalog, entry))
            return FALSE;
        add_entry(decoder, table, catalog_add(decoder->catalog, type->home, entry));
    }
    return !in->bad;
}

gboolean decoder_get_entries(struct segment_decoder *decoder, struct cursor *in)
{
    if (!decoder_catch_up(decoder, in) || !get_strings(decoder, in))
        return FALSE;
    uint32_t older_functions = decoder->highest[STORED_FUNCTIONS];
    for (int table = STORED_OBJECTS; table <= STORED_TASKS; table++)
        if (!get_table(decoder, in, table))
            return FALSE;
    if (!decoder_get_stacks(decoder, in, older_functions))
        return FALSE;
    g_autoptr(GArray) sleeps = decoder_get_waits(decoder, in);
    g_array_append_vals(decoder->sleeps, sleeps->data, sleeps->len);
    decoder->highest[STORED_SLEEPS] += sleeps->len;
    return cursor_done(in);
}
