#include "report/html/flame.h"

#include "lib/base/error.h"
#include "lib/base/varint.h"
#include "lib/model/table.h"

#include <string.h>

/* Browsers refuse strings of 512 MiB, and the script keeps four bytes for each frame. */
#define MAX_ENCODED_BYTES (256u << 20)
#define MAX_FRAMES 250000000u

enum row_key {
    KEY_EVENT,
    KEY_STACK,
    KEY_OWNER,
    KEY_BIN,
    N_KEYS
};

struct row {
    uint32_t key[N_KEYS];
    uint64_t samples, period;
};

/* What the page can group by, in the order of GROUPINGS in page/data.js. */
struct owner {
    string_id comm, process, container, host, state;
};

#define OWNERS ((struct table_type){sizeof(struct owner), sizeof(struct owner)})

struct flame {
    struct catalog *catalog; /* its stacks hold function ids in place of frame ids */
    struct table owners;     /* struct owner */
    GArray *rows;            /* struct row */
};

#define N_STATES (STATE_RUNNABLE + 1)

struct flame *flame_new(void)
{
    struct flame *flame = g_new(struct flame, 1);
    flame->catalog = catalog_new();
    table_init(&flame->owners, OWNERS);
    flame->rows = g_array_new(FALSE, FALSE, sizeof(struct row));
    return flame;
}

void flame_free(struct flame *flame)
{
    catalog_free(flame->catalog);
    table_clear(&flame->owners);
    g_array_unref(flame->rows);
    g_free(flame);
}

static function_id add_function(struct catalog *to, struct profile *profile, function_id id)
{
    object_id from = profile->catalog->functions[id].object;
    struct object object = {
        .kind = profile->catalog->objects[from].kind,
        .path = catalog_add_string(to, profile_object_name(profile, from)),
    };
    struct function function = {
        .object = catalog_add_object(to, &object),
        .name = catalog_add_string(to, profile_function_name(profile, id)),
    };
    return catalog_add_function(to, &function);
}

/* Returns the page's stack for each stack of the profile that has samples. */
static stack_id *add_stacks(struct catalog *to, struct profile *profile)
{
    const struct catalog *from = profile->catalog;
    g_autofree function_id *functions = g_new0(function_id, from->n_functions);
    stack_id *stacks = g_new0(stack_id, from->n_stacks);

    for (guint i = 0; i < profile->samples->len; i++) {
        stack_id id = g_array_index(profile->samples, struct sample, i).stack;
        for (; id && !stacks[id]; id = from->stacks[id].caller)
            stacks[id] = TRUE;
    }
    for (stack_id id = 1; id < from->n_stacks; id++) {
        if (!stacks[id])
            continue;
        function_id function = from->frames[from->stacks[id].frame].function;
        if (!functions[function])
            functions[function] = add_function(to, profile, function);
        stacks[id] = catalog_add_stack(to, stacks[from->stacks[id].caller], functions[function]);
    }
    return stacks;
}

static char *container_label(struct profile *profile, struct cgroup cgroup)
{
    string_id name = cgroup.container ?: cgroup.container_id ?: cgroup.unit ?: cgroup.path;
    const char *text = profile_text(profile, name);
    if (cgroup.pod)
        return g_strdup_printf("%s/%s", profile_text(profile, cgroup.pod), text);
    return g_strdup(text);
}

/* Never 0, since every owner has a state. The page is not given the table's entry 0. */
static uint32_t add_owner(struct flame *flame, struct profile *profile, task_id id, unsigned state)
{
    struct task task = profile->catalog->tasks[id];
    const char *leader = profile_text(profile, task.leader_comm);
    g_autofree char *process = task.tgid ? g_strdup_printf("%s (%u)", leader, task.tgid) : NULL;
    g_autofree char *container = container_label(profile, profile->catalog->cgroups[task.cgroup]);
    const char *host = profile_text(profile, profile->catalog->origins[task.origin].host);
    struct owner owner = {
        .comm = catalog_add_string(flame->catalog, profile_text(profile, task.comm)),
        .process = catalog_add_string(flame->catalog, process),
        .container = catalog_add_string(flame->catalog, container),
        .host = catalog_add_string(flame->catalog, host),
        .state = catalog_add_string(flame->catalog, task_state_names[state]),
    };
    return table_intern(&flame->owners, OWNERS, &owner);
}

void flame_add(struct flame *flame, struct profile *profile, const struct shown_event *events,
               guint n_events, const uint32_t *bin_of_slice)
{
    g_autofree stack_id *stacks = add_stacks(flame->catalog, profile);
    g_autofree uint32_t *owners = g_new0(uint32_t, profile->catalog->n_tasks *N_STATES);

    for (guint i = 0; i < profile->samples->len; i++) {
        const struct sample *sample = &g_array_index(profile->samples, struct sample, i);
        unsigned state = sample->state % N_STATES;
        uint32_t *owner = &owners[sample->task * N_STATES + state];
        for (guint event = 0; event < n_events; event++) {
            if (!shown_event_has(&events[event], sample->event))
                continue;
            if (!*owner)
                *owner = add_owner(flame, profile, sample->task, state);
            struct row row = {
                {event, stacks[sample->stack], *owner - 1, bin_of_slice[sample->slice]},
                sample->samples,
                sample->period,
            };
            g_array_append_val(flame->rows, row);
        }
    }
}

/* A stable counting sort: every key is a small dense number. */
static void sort_by(GArray **rows, GArray **spare, enum row_key key)
{
    const struct row *from = (const struct row *)(*rows)->data;
    guint count = (*rows)->len;
    uint32_t largest = 0;
    gboolean in_order = TRUE;
    for (guint i = 0; i < count; i++) {
        in_order &= from[i].key[key] >= largest;
        largest = MAX(largest, from[i].key[key]);
    }
    if (in_order)
        return;

    g_autofree guint *next = g_new0(guint, (size_t)largest + 2);
    for (guint i = 0; i < count; i++)
        next[from[i].key[key] + 1]++;
    for (uint32_t value = 1; value <= largest; value++)
        next[value] += next[value - 1];
    GArray *sorted = g_array_set_size(*spare, count);
    for (guint i = 0; i < count; i++)
        g_array_index(sorted, struct row, next[from[i].key[key]]++) = from[i];
    *spare = *rows;
    *rows = sorted;
}

static void sort_and_merge(struct flame *flame)
{
    g_autoptr(GArray) spare = g_array_new(FALSE, FALSE, sizeof(struct row));
    for (int key = N_KEYS - 1; key >= 0; key--)
        sort_by(&flame->rows, &spare, key);

    struct row *rows = (struct row *)flame->rows->data;
    guint kept = 0;
    for (guint i = 0; i < flame->rows->len; i++) {
        if (kept && memcmp(rows[kept - 1].key, rows[i].key, sizeof rows[i].key) == 0) {
            rows[kept - 1].samples += rows[i].samples;
            rows[kept - 1].period += rows[i].period;
        } else {
            rows[kept++] = rows[i];
        }
    }
    g_array_set_size(flame->rows, kept);
}

static void put_tables(GString *out, const struct flame *flame)
{
    const struct catalog *catalog = flame->catalog;
    varint_put(out, catalog->n_strings);
    for (string_id id = 0; id < catalog->n_strings; id++) {
        varint_put(out, strlen(catalog->strings[id]));
        g_string_append(out, catalog->strings[id]);
    }
    varint_put(out, catalog->n_functions);
    for (function_id id = 0; id < catalog->n_functions; id++) {
        const struct object *object = &catalog->objects[catalog->functions[id].object];
        varint_put(out, catalog->functions[id].name);
        varint_put(out, object->path);
        varint_put(out, object->kind);
    }
    varint_put(out, catalog->n_stacks);
    for (stack_id id = 0; id < catalog->n_stacks; id++) {
        varint_put(out, id - catalog->stacks[id].caller);
        varint_put(out, catalog->stacks[id].frame);
    }
    varint_put(out, flame->owners.count - 1);
    for (guint i = 1; i < flame->owners.count; i++) {
        const struct owner *owner = (const struct owner *)flame->owners.entries + i;
        varint_put(out, owner->comm);
        varint_put(out, owner->process);
        varint_put(out, owner->container);
        varint_put(out, owner->host);
        varint_put(out, owner->state);
    }
}

static void put_rows(GString *out, const struct row *rows, guint count)
{
    stack_id previous = 0;
    varint_put(out, count);
    for (guint i = 0; i < count; i++) {
        varint_put(out, rows[i].key[KEY_STACK] - previous);
        varint_put(out, rows[i].key[KEY_OWNER]);
        varint_put(out, rows[i].key[KEY_BIN]);
        varint_put(out, rows[i].samples);
        varint_put(out, rows[i].period);
        previous = rows[i].key[KEY_STACK];
    }
}

/* The summed depth of the stacks that have samples. */
static uint64_t count_frames(const struct flame *flame)
{
    const struct catalog *catalog = flame->catalog;
    g_autofree uint32_t *depths = g_new0(uint32_t, catalog->n_stacks);
    for (stack_id id = 1; id < catalog->n_stacks; id++)
        depths[id] = depths[catalog->stacks[id].caller] + 1;

    uint64_t frames = 0;
    for (guint i = 0; i < flame->rows->len; i++) {
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a row has a stack of the catalog
        uint32_t *depth = &depths[g_array_index(flame->rows, struct row, i).key[KEY_STACK]];
        frames += *depth;
        *depth = 0;
    }
    return frames;
}

GString *flame_encode(struct flame *flame, guint n_events, GError **error)
{
    sort_and_merge(flame);
    const struct row *rows = (const struct row *)flame->rows->data;
    g_autoptr(GString) out = g_string_new(NULL);

    put_tables(out, flame);
    for (guint event = 0, end = 0; event < n_events; event++) {
        guint start = end;
        while (end < flame->rows->len && rows[end].key[KEY_EVENT] == event)
            end++;
        put_rows(out, end > start ? &rows[start] : NULL, end - start);
    }
    if (out->len > MAX_ENCODED_BYTES || count_frames(flame) > MAX_FRAMES) {
        fail(error, "the selection has too many stacks for a browser: narrow it with --since, "
                    "--until, -e or --comms");
        return NULL;
    }
    return g_steal_pointer(&out);
}
