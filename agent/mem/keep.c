#include "agent/mem/keep.h"

#include "lib/model/data_source.h"
#include "lib/model/table.h"

#define CONTENDED_LINES_MAX 256
/* Lines that are only hot serve `report -e mem`, and get few bytes. */
#define HOT_LINES_MAX 16
#define HOT_ACCESSES_MAX 128
#define HOT_SAMPLES_MIN 24

#define BY_KEY ((struct table_type){sizeof(struct raw_access), sizeof(struct mem_key)})

static void add_to_rest(struct table *rest, const struct raw_access *access)
{
    struct raw_access unplaced = {
        .key = {.task = access->key.task,
                .data_src = access->key.data_src,
                .source = ACCESS_HARDWARE},
    };
    uint32_t id = table_intern(rest, BY_KEY, &unplaced);
    struct mem_value *sum = &((struct raw_access *)rest->entries)[id].value;

    sum->samples += access->value.samples;
    sum->period += access->value.period;
    sum->latency += access->value.latency;
}

GArray *keep_choose(GArray *lines, uint64_t *n_thinned)
{
    GArray *kept = g_array_new(FALSE, FALSE, sizeof(struct raw_access));
    guint n_hot_lines = 0, n_hot_accesses = 0;
    struct table rest;

    table_init(&rest, BY_KEY);
    lines_rank(lines);
    for (guint rank = 0; rank < lines->len; rank++) {
        const struct raw_line *line = &g_array_index(lines, struct raw_line, rank);
        gboolean contended = line->cost && rank < CONTENDED_LINES_MAX;
        gboolean hot = !line->cost && line->samples >= HOT_SAMPLES_MIN &&
                       n_hot_lines < HOT_LINES_MAX &&
                       n_hot_accesses + line->count <= HOT_ACCESSES_MAX;
        n_hot_lines += hot;
        n_hot_accesses += hot ? line->count : 0;
        *n_thinned += contended ? 0 : line->cost;
        for (guint i = 0; i < line->count; i++) {
            struct raw_access access = line->accesses[i];
            if (!contended)
                access.value.contended = access.value.changed = 0;
            if ((contended || hot) && access.key.address)
                g_array_append_val(kept, access);
            else if (access.key.source == ACCESS_HARDWARE)
                add_to_rest(&rest, &access);
        }
    }
    g_array_append_vals(kept, (struct raw_access *)rest.entries + 1, rest.count - 1);
    table_clear(&rest);
    return kept;
}

static object_id name_data_file(const struct ledger *ledger, const struct mem_value *value)
{
    uint64_t place = FILE_FRAME(value->data_file, 0);
    object_id id = value->data_file && namer_is_ready(ledger->namer, place)
                       ? namer_object(ledger->namer, place)
                       : 0;

    if (id || !*value->name)
        return id;
    struct object object = {OBJECT_FILE, .path = catalog_add_string(ledger->catalog, value->name)};
    return catalog_add_object(ledger->catalog, &object);
}

/* The namer would remember a frame as nameless if asked before its file has been indexed. */
static frame_id name_code(const struct ledger *ledger, const struct mem_key *key)
{
    if (!namer_is_ready(ledger->namer, key->frame))
        return catalog_add_marker(ledger->catalog, MARKER_UNKNOWN);
    return namer_frame(ledger->namer, key->frame, key->process);
}

void keep_add_to_window(const GArray *accesses, const struct ledger *ledger, struct window *window)
{
    for (guint i = 0; i < accesses->len; i++) {
        const struct mem_key *key = &g_array_index(accesses, struct raw_access, i).key;
        const struct mem_value *value = &g_array_index(accesses, struct raw_access, i).value;
        struct access access = {
            .space = value->space,
            .position = value->position,
            .address = key->address,
            .data_offset = value->data_offset,
            .data_src = key->data_src,
            .samples = value->samples,
            .period = value->period,
            .latency = value->latency,
            .contended = value->contended,
            .changed = value->changed,
            .object = name_data_file(ledger, value),
            .task = ledger_find(ledger, key->task),
            .frame = name_code(ledger, key),
            .cpu = key->cpu,
            .source = key->source,
            .op = key->source == ACCESS_HARDWARE ? data_source_op(key->data_src) : key->op,
            .size = key->size,
            .region = value->region,
        };
        if (access.task)
            g_array_append_val(window->accesses, access);
    }
}
