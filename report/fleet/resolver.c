#include "report/fleet/resolver.h"

#include "lib/model/table.h"

#define STACKS_AT_ONCE 1024

struct ticket {
    uint64_t id;
    uint32_t entry; /* in the catalog */
    gboolean found;
};

static const struct table_type ticket_type = {sizeof(struct ticket), sizeof(uint64_t)};

struct resolver {
    struct catalog *catalog;
    struct table tickets[N_DICTIONARIES];
    GArray *stacks; /* uint32_t: for each stack its ticket, its depth and its frames' tickets */
    uint32_t missing;
};

struct resolver *resolver_new(struct catalog *catalog)
{
    struct resolver *resolver = g_new0(struct resolver, 1);
    resolver->catalog = catalog;
    resolver->stacks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (enum dictionary_kind kind = 0; kind < N_DICTIONARIES; kind++)
        table_init(&resolver->tickets[kind], ticket_type);
    return resolver;
}

void resolver_free(struct resolver *resolver)
{
    for (enum dictionary_kind kind = 0; kind < N_DICTIONARIES; kind++)
        table_clear(&resolver->tickets[kind]);
    g_array_unref(resolver->stacks);
    g_free(resolver);
}

static inline uint32_t ticket_of(struct resolver *resolver, enum dictionary_kind kind, uint64_t id)
{
    return id ? table_intern(&resolver->tickets[kind], ticket_type, &(struct ticket){.id = id}) : 0;
}

static struct ticket *ticket_at(const struct resolver *resolver, enum dictionary_kind kind,
                                uint32_t ticket)
{
    return (struct ticket *)resolver->tickets[kind].entries + ticket;
}

void resolver_want(struct resolver *resolver, enum dictionary_kind kind, uint64_t id)
{
    ticket_of(resolver, kind, id);
}

uint32_t resolver_get(struct resolver *resolver, enum dictionary_kind kind, uint64_t id)
{
    return ticket_at(resolver, kind, ticket_of(resolver, kind, id))->entry;
}

uint32_t resolver_missing(const struct resolver *resolver)
{
    return resolver->missing;
}

static uint32_t add_entry(struct catalog *catalog, enum dictionary_kind kind, union entry *entry)
{
    switch (kind) {
    case DICTIONARY_EVENTS:
        entry->event.unit = entry->event.unit == UNIT_NANOSECONDS ? UNIT_NANOSECONDS : UNIT_COUNT;
        return catalog_add_event(catalog, &entry->event);
    case DICTIONARY_ORIGINS:
        return catalog_add_origin(catalog, &entry->origin);
    case DICTIONARY_CGROUPS:
        return catalog_add_cgroup(catalog, &entry->cgroup);
    case DICTIONARY_FRAMES:
        if (entry->frame.object.kind > OBJECT_KERNEL)
            entry->frame.object.kind = OBJECT_MARKER;
        entry->frame.function.object = catalog_add_object(catalog, &entry->frame.object);
        return catalog_add_frame(catalog, catalog_add_function(catalog, &entry->frame.function),
                                 entry->frame.offset);
    default:
        return entry->name;
    }
}

static void read_entry(struct catalog *catalog, enum dictionary_kind kind, struct reply *reply,
                       union entry *entry)
{
    for (const struct column *column = dictionaries[kind].columns; column->name; column++) {
        g_autofree char *text = column->size == COLUMN_STRING ? reply_string(reply) : NULL;
        column_set(column, entry,
                   column->size == COLUMN_STRING ? catalog_add_string(catalog, text)
                                                 : reply_number(reply, column->size));
    }
}

/* A stack cannot be added before its frames are known, so this only asks for them. */
static void read_stack(struct resolver *resolver, uint32_t ticket, struct reply *reply)
{
    size_t depth = reply_length(reply, sizeof(uint64_t));
    guint start = resolver->stacks->len;
    g_array_set_size(resolver->stacks, start + 2 + depth);
    uint32_t *out = &g_array_index(resolver->stacks, uint32_t, start);
    *out++ = ticket;
    *out++ = depth;
    for (size_t i = 0; i < depth; i++)
        *out++ = ticket_of(resolver, DICTIONARY_FRAMES, reply_number(reply, sizeof(uint64_t)));
}

/* Takes the stacks down one level at a time, since a catalog adds many nodes faster than one. */
static void add_some_stacks(struct resolver *resolver, const uint32_t **stacks, size_t count)
{
    struct stack nodes[STACKS_AT_ONCE];
    stack_id ids[STACKS_AT_ONCE] = {};
    for (uint32_t level = 0; count; level++) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            const uint32_t *words = stacks[i];
            if (level == words[1]) {
                ticket_at(resolver, DICTIONARY_STACKS, words[0])->entry = ids[i];
                continue;
            }
            frame_id frame = ticket_at(resolver, DICTIONARY_FRAMES, words[2 + level])->entry;
            nodes[kept] = (struct stack){ids[i], frame};
            stacks[kept++] = words;
        }
        count = kept;
        catalog_add_stacks(resolver->catalog, nodes, count, ids);
    }
}

static void add_stacks(struct resolver *resolver)
{
    for (guint at = 0; at < resolver->stacks->len;) {
        const uint32_t *stacks[STACKS_AT_ONCE];
        size_t count = 0;
        for (; count < STACKS_AT_ONCE && at < resolver->stacks->len; at += 2 + stacks[count++][1])
            stacks[count] = &g_array_index(resolver->stacks, uint32_t, at);
        add_some_stacks(resolver, stacks, count);
    }
}

static uint32_t add_unknown(struct catalog *catalog, enum dictionary_kind kind)
{
    if (kind == DICTIONARY_FRAMES)
        return catalog_add_marker(catalog, MARKER_UNKNOWN);
    if (kind == DICTIONARY_STACKS)
        return catalog_add_stack(catalog, 0, catalog_add_marker(catalog, MARKER_UNKNOWN));
    union entry entry;
    memset(&entry, 0, sizeof entry);
    column_set(dictionaries[kind].columns, &entry, catalog_add_string(catalog, MARKER_UNKNOWN));
    return add_entry(catalog, kind, &entry);
}

static void read_entries(struct resolver *resolver, enum dictionary_kind kind, struct reply *reply)
{
    uint32_t count = resolver->tickets[kind].count;
    g_autofree union entry *entries = kind == DICTIONARY_STACKS ? NULL : g_new0(union entry, count);
    while (reply_has_more(reply)) {
        uint32_t ticket = ticket_of(resolver, kind, reply_number(reply, sizeof(uint64_t)));
        if (ticket == 0 || ticket >= count) {
            reply->cut = TRUE;
            return;
        }
        ticket_at(resolver, kind, ticket)->found = TRUE;
        if (entries)
            read_entry(resolver->catalog, kind, reply, &entries[ticket]);
        else
            read_stack(resolver, ticket, reply);
    }
    for (uint32_t i = 1; i < count; i++) {
        struct ticket *ticket = ticket_at(resolver, kind, i);
        resolver->missing += !ticket->found;
        if (!ticket->found)
            ticket->entry = add_unknown(resolver->catalog, kind);
        else if (entries)
            ticket->entry = add_entry(resolver->catalog, kind, &entries[i]);
    }
}

static gboolean fetch(struct resolver *resolver, struct server *server, enum dictionary_kind kind,
                      const char *range, GError **error)
{
    uint32_t count = resolver->tickets[kind].count;
    if (count == 1)
        return TRUE;
    g_autoptr(GString) ids = g_string_sized_new(count * sizeof(uint64_t));
    for (uint32_t ticket = 1; ticket < count; ticket++)
        wire_put(ids, ticket_at(resolver, kind, ticket)->id, sizeof(uint64_t));

    /* Until parts are merged, a table has an entry once for each host that sent it. */
    g_autoptr(GString) sql = g_string_new("SELECT id");
    columns_append_names(sql, "", dictionaries[kind].columns);
    g_string_append_printf(sql, " FROM %s WHERE %s AND id IN ids LIMIT 1 BY id",
                           dictionaries[kind].table, range);
    g_autoptr(reply) reply = server_select(server, sql->str, ids, error);
    if (!reply)
        return FALSE;

    read_entries(resolver, kind, reply);
    return reply_check(reply, error);
}

gboolean resolver_fetch(struct resolver *resolver, struct server *server, int64_t since_ns,
                        int64_t until_ns, GError **error)
{
    g_autofree char *range = sql_entries_between(since_ns, until_ns);
    for (int kind = N_DICTIONARIES - 1; kind >= 0; kind--) {
        if (!fetch(resolver, server, kind, range, error))
            return FALSE;
    }
    add_stacks(resolver);
    return TRUE;
}
