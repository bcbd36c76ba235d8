#include "lib/segment/encoder.h"

struct segment_encoder *segment_encoder_new(const struct catalog *catalog)
{
    struct segment_encoder *encoder = g_new0(struct segment_encoder, 1);
    encoder->catalog = catalog;
    column_init(&encoder->new_strings);
    for (int table = STORED_OBJECTS; table <= STORED_TASKS; table++)
        encoder->new_records[table] = records_new(&entry_types[table]);
    encoder->new_records[STORED_SLEEPS] = records_new(&wait_type);
    encoder->stacks = stack_encoder_new();
    return encoder;
}

void segment_encoder_free(struct segment_encoder *encoder)
{
    for (int table = 0; table < N_STORED; table++) {
        id_map_clear(&encoder->ids[table]);
        g_clear_pointer(&encoder->new_records[table], g_array_unref);
    }
    column_clear(&encoder->new_strings);
    stack_encoder_free(encoder->stacks);
    table_clear(&encoder->sleeps);
    g_bytes_unref(encoder->prefix);
    g_free(encoder);
}

static uint32_t map_reference(void *encoder, enum stored_table table, uint32_t id)
{
    return encoder_id(encoder, table, id);
}

uint32_t encoder_id(struct segment_encoder *encoder, enum stored_table table, uint32_t id)
{
    uint32_t known = id_map_get(&encoder->ids[table], id);
    if (known || !id)
        return known;
    if (table == STORED_STRINGS) {
        put_string(&encoder->new_strings, encoder->catalog->strings[id]);
    } else {
        const struct record_type *type = &entry_types[table];
        GArray *records = encoder->new_records[table];
        g_array_append_vals(records, catalog_entry(encoder->catalog, type->home, id), 1);
        record_map(type, records->data + (records->len - 1) * type->size, map_reference, encoder);
    }
    return id_map_set(&encoder->ids[table], id, ++encoder->highest[table]);
}

void encoder_number_sorted(struct segment_encoder *encoder, enum stored_table table, GArray *ids,
                           GCompareDataFunc compare)
{
    g_array_sort_with_data(ids, compare, (void *)encoder->catalog);
    for (guint i = 0; i < ids->len; i++)
        encoder_id(encoder, table, g_array_index(ids, uint32_t, i));
}

static int compare_tasks(const void *a, const void *b, void *catalog)
{
    const struct task *tasks = ((const struct catalog *)catalog)->tasks;
    const struct task *x = &tasks[*(const task_id *)a], *y = &tasks[*(const task_id *)b];
    return x->tgid != y->tgid ? COMPARE(x->tgid, y->tgid) : COMPARE(x->tid, y->tid);
}

static void number_tasks(struct segment_encoder *encoder, const struct window *window)
{
    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(task_id));
    for (guint i = 0; i < window->counts->len; i++) {
        task_id task = g_array_index(window->counts, struct count, i).task;
        if (!id_map_get(&encoder->ids[STORED_TASKS], task))
            g_array_append_val(tasks, task);
    }
    encoder_number_sorted(encoder, STORED_TASKS, tasks, compare_tasks);
}

static void put_new_records(struct segment_encoder *encoder, enum stored_table table,
                            const struct record_type *type, struct payload *out)
{
    records_put(out, type, encoder->new_records[table]);
    g_array_unref(encoder->new_records[table]);
    encoder->new_records[table] = records_new(type);
}

static void put_entries(struct segment_encoder *encoder, struct payload *out)
{
    const GString *strings = encoder->new_strings.codes;
    out->prefix = encoder->prefix;
    if (!encoder->prefix)
        encoder->prefix = g_bytes_new(strings->str, MIN(strings->len, CHUNK_PREFIX_BYTES));
    for (int table = 0; table < N_STORED; table++)
        put_number(&out->contents, encoder->stored[table]);
    payload_put_column(out, &encoder->new_strings);
    for (int table = STORED_OBJECTS; table <= STORED_TASKS; table++)
        put_new_records(encoder, table, &entry_types[table], out);
    encoder_put_stacks(encoder, out);
    put_new_records(encoder, STORED_SLEEPS, &wait_type, out);
    memcpy(encoder->stored, encoder->highest, sizeof encoder->stored);
}

void encoder_put(struct segment_encoder *encoder, const struct window *window,
                 struct payload *entries, struct payload *rows)
{
    number_tasks(encoder, window);
    encoder_number_stacks(encoder, window);
    encoder_put_rows(encoder, window, rows);
    if (memcmp(encoder->stored, encoder->highest, sizeof encoder->stored) != 0)
        put_entries(encoder, entries);
}
