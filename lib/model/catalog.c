#include "lib/model/catalog.h"

#include "lib/model/table.h"

#define STRING_BLOCK_BYTES 16384

struct catalog_index {
    struct table tables[N_TABLES];
    GStringChunk *characters;
    size_t character_bytes;
};

#define WHOLE_ENTRY(tag) sizeof(struct tag), sizeof(struct tag)

static const struct table_type types[N_TABLES] = {
    [TABLE_STRINGS] = {sizeof(char *), TABLE_KEY_STRING},
    [TABLE_OBJECTS] = {WHOLE_ENTRY(object)},
    [TABLE_FUNCTIONS] = {WHOLE_ENTRY(function)},
    [TABLE_FRAMES] = {WHOLE_ENTRY(frame)},
    [TABLE_STACKS] = {WHOLE_ENTRY(stack)},
    [TABLE_ORIGINS] = {WHOLE_ENTRY(origin)},
    [TABLE_CGROUPS] = {WHOLE_ENTRY(cgroup)},
    [TABLE_TASKS] = {WHOLE_ENTRY(task)},
    [TABLE_EVENTS] = {WHOLE_ENTRY(event)},
};

/* Copies a table's address and length to the catalog's public fields. */
static inline void publish(struct catalog *catalog, enum catalog_table which)
{
    const struct table *table = &catalog->index->tables[which];
#define PUBLISH(constant, field)           \
    case constant:                         \
        catalog->field = table->entries;   \
        catalog->n_##field = table->count; \
        break
    switch (which) {
        PUBLISH(TABLE_STRINGS, strings);
        PUBLISH(TABLE_OBJECTS, objects);
        PUBLISH(TABLE_FUNCTIONS, functions);
        PUBLISH(TABLE_FRAMES, frames);
        PUBLISH(TABLE_STACKS, stacks);
        PUBLISH(TABLE_ORIGINS, origins);
        PUBLISH(TABLE_CGROUPS, cgroups);
        PUBLISH(TABLE_TASKS, tasks);
        PUBLISH(TABLE_EVENTS, events);
    case N_TABLES:
        break;
    }
#undef PUBLISH
}

G_ALWAYS_INLINE static inline uint32_t add(struct catalog *catalog, enum catalog_table which,
                                           const void *entry)
{
    uint32_t id = table_intern(&catalog->index->tables[which], types[which], entry);
    publish(catalog, which);
    return id;
}

struct catalog *catalog_new(void)
{
    struct catalog *catalog = g_new0(struct catalog, 1);
    catalog->index = g_new0(struct catalog_index, 1);
    catalog->index->characters = g_string_chunk_new(STRING_BLOCK_BYTES);
    for (int which = 0; which < N_TABLES; which++) {
        table_init(&catalog->index->tables[which], types[which]);
        publish(catalog, which);
    }
    return catalog;
}

void catalog_free(struct catalog *catalog)
{
    for (int which = 0; which < N_TABLES; which++)
        table_clear(&catalog->index->tables[which]);
    g_string_chunk_free(catalog->index->characters);
    g_free(catalog->index);
    g_free(catalog);
}

static const char *keep_characters(struct catalog *catalog, const char *text)
{
    size_t length = strlen(text);
    catalog->index->character_bytes += length + 1;
    return g_string_chunk_insert_len(catalog->index->characters, text, (gssize)length);
}

string_id catalog_add_string(struct catalog *catalog, const char *text)
{
    if (!text)
        return 0;
    string_id next = catalog->n_strings, id = add(catalog, TABLE_STRINGS, &text);
    if (id == next)
        catalog->strings[id] = keep_characters(catalog, text);
    return id;
}

object_id catalog_add_object(struct catalog *catalog, const struct object *object)
{
    return catalog_add(catalog, TABLE_OBJECTS, object);
}

function_id catalog_add_function(struct catalog *catalog, const struct function *function)
{
    return catalog_add(catalog, TABLE_FUNCTIONS, function);
}

frame_id catalog_add_frame(struct catalog *catalog, function_id function, uint64_t offset)
{
    struct frame frame;
    memset(&frame, 0, sizeof frame); /* its padding is part of the key */
    frame.function = function;
    frame.offset = offset;
    return add(catalog, TABLE_FRAMES, &frame);
}

stack_id catalog_add_stack(struct catalog *catalog, stack_id caller, frame_id frame)
{
    return add(catalog, TABLE_STACKS, &(struct stack){caller, frame});
}

void catalog_add_stacks(struct catalog *catalog, const struct stack *nodes, size_t count,
                        stack_id *ids)
{
    table_intern_many(&catalog->index->tables[TABLE_STACKS], types[TABLE_STACKS], nodes, count,
                      ids);
    publish(catalog, TABLE_STACKS);
}

origin_id catalog_add_origin(struct catalog *catalog, const struct origin *origin)
{
    return catalog_add(catalog, TABLE_ORIGINS, origin);
}

cgroup_id catalog_add_cgroup(struct catalog *catalog, const struct cgroup *cgroup)
{
    return catalog_add(catalog, TABLE_CGROUPS, cgroup);
}

task_id catalog_add_task(struct catalog *catalog, const struct task *task)
{
    return catalog_add(catalog, TABLE_TASKS, task);
}

event_id catalog_add_event(struct catalog *catalog, const struct event *event)
{
    return catalog_add(catalog, TABLE_EVENTS, event);
}

frame_id catalog_add_marker(struct catalog *catalog, const char *label)
{
    struct function function = {.name = catalog_add_string(catalog, label)};
    return catalog_add_frame(catalog, catalog_add_function(catalog, &function), 0);
}

void *catalog_extend(struct catalog *catalog, enum catalog_table table, uint32_t count)
{
    void *first = table_extend(&catalog->index->tables[table], types[table], count);
    publish(catalog, table);
    return first;
}

const void *catalog_entry(const struct catalog *catalog, enum catalog_table table, uint32_t id)
{
    return (char *)catalog->index->tables[table].entries + id * types[table].entry_size;
}

uint32_t catalog_add(struct catalog *catalog, enum catalog_table table, const void *entry)
{
    g_assert(types[table].key_size != TABLE_KEY_STRING);
    return add(catalog, table, entry);
}

void catalog_drop_index(struct catalog *catalog, enum catalog_table table)
{
    table_drop_index(&catalog->index->tables[table]);
}

size_t catalog_bytes(const struct catalog *catalog)
{
    size_t bytes = catalog->index->character_bytes;
    for (int which = 0; which < N_TABLES; which++) {
        const struct table *table = &catalog->index->tables[which];
        bytes += table->count * types[which].entry_size + table->mask * sizeof *table->slots;
    }
    return bytes;
}
