#include "tests/support/windows.h"

#include <inttypes.h>

static uint32_t below(GRand *random, int limit)
{
    return g_rand_int_range(random, 0, limit);
}

static uint64_t any_number(GRand *random)
{
    return ((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >> below(random, 64);
}

static string_id numbered(struct catalog *catalog, const char *prefix, uint32_t number)
{
    g_autofree char *text = g_strdup_printf("%s%u", prefix, number);
    return catalog_add_string(catalog, text);
}

static object_id some_object(struct catalog *catalog, uint32_t n)
{
    struct object object = {OBJECT_FILE + n % 3, numbered(catalog, "/lib/\xff\n", n),
                            numbered(catalog, "b", n), n % 3 ? 0 : numbered(catalog, "c", n),
                            -(uint64_t)n};
    return catalog_add_object(catalog, &object);
}

static frame_id random_frame(GRand *random, struct catalog *catalog, uint32_t n)
{
    if (n % 50 == 0)
        return n % 100 ? catalog_add_marker(catalog, MARKER_TRUNCATED) : 0;
    struct function function = {some_object(catalog, n % 5), n % 7 ? numbered(catalog, "f", n) : 0,
                                n * 0x0123456789abcdefULL, n};
    return catalog_add_frame(catalog, catalog_add_function(catalog, &function),
                             function.offset + below(random, 4) * 100ULL - 1);
}

static stack_id random_stack(GRand *random, struct catalog *catalog)
{
    stack_id stack = below(random, 8) ? below(random, (int)catalog->n_stacks) : 0;
    uint32_t n = below(random, 300);
    for (uint32_t depth = below(random, 200) ? below(random, 6) : 300; depth; depth--) {
        stack = catalog_add_stack(catalog, stack, random_frame(random, catalog, n));
        n = (n * 7 + below(random, 2)) % 300;
    }
    return stack;
}

static task_id some_task(struct catalog *catalog, origin_id origin, uint32_t n)
{
    struct cgroup cgroup = {numbered(catalog, "/", n % 4),  numbered(catalog, "u", n % 2),
                            numbered(catalog, "id", n % 4), numbered(catalog, "c", n % 3),
                            numbered(catalog, "p", n % 2),  0};
    struct task task = {n * 1000003,
                        n / 3,
                        numbered(catalog, "t", n % 9),
                        numbered(catalog, "l", n / 3),
                        catalog_add_cgroup(catalog, &cgroup),
                        origin};
    return n ? catalog_add_task(catalog, &task) : 0;
}

static event_id some_event(struct catalog *catalog, uint32_t n)
{
    const char *names[] = {EVENT_OFF_CPU, EVENT_CPU_CLOCK, "page-faults"};
    struct event event = {catalog_add_string(catalog, names[n]), n < 2, n * 49};
    return catalog_add_event(catalog, &event);
}

/* Each thread sleeps from a start that changes every few windows. */
static void add_sleeper(GRand *random, struct catalog *catalog, struct window *window, int n)
{
    int64_t cycle_ns = TEST_WINDOW_NS * n;
    struct wait wait = {.start_ns = window->start_ns / cycle_ns * cycle_ns + n,
                        .task = some_task(catalog, window->origin, n),
                        .stack = stack_from_names(catalog, "main;sleep"),
                        .state = STATE_SLEEPING,
                        .flags = WAIT_OPEN | (n % 2 ? WAIT_BEGAN_EARLIER : 0)};
    wait.duration_ns = window->end_ns - wait.start_ns - below(random, 2);
    struct count count = {
        some_event(catalog, 0),           wait.task, wait.stack, wait.state, below(random, 2),
        TEST_WINDOW_NS - below(random, 2)};
    for (uint32_t copies = below(random, 10) ? 1 : 2; copies; copies--)
        g_array_append_val(window->waits, wait);
    if (below(random, 5))
        g_array_append_val(window->counts, count);
}

static void add_ended_wait_and_access(GRand *random, struct catalog *catalog, struct window *window)
{
    struct wait wait = {window->start_ns - g_rand_int(random),
                        g_rand_int(random),
                        some_task(catalog, window->origin, below(random, 40)),
                        random_stack(random, catalog),
                        below(random, 4),
                        0};
    g_array_append_val(window->waits, wait);
    struct access access = {.object = some_object(catalog, below(random, 9)),
                            .task = wait.task,
                            .frame = random_frame(random, catalog, below(random, 400)),
                            .cpu = below(random, 500),
                            .source = below(random, 3),
                            .op = below(random, 8),
                            .size = below(random, 256),
                            .region = below(random, 6)};
    for (size_t at = 0; at < offsetof(struct access, object); at += sizeof(uint64_t))
        memcpy((char *)&access + at, &(uint64_t){any_number(random)}, sizeof(uint64_t));
    g_array_append_val(window->accesses, access);
}

struct window *random_window(GRand *random, struct catalog *catalog, int index, int counts)
{
    struct window *window = window_new();
    window->start_ns = TEST_EPOCH_NS + index * TEST_WINDOW_NS;
    window->end_ns = window->start_ns + TEST_WINDOW_NS;
    struct origin origin = {numbered(catalog, "host", 1), numbered(catalog, "boot", 1),
                            numbered(catalog, "6.", 1), catalog_add_string(catalog, "a=b\n")};
    window->origin = catalog_add_origin(catalog, &origin);
    for (int i = 0; i < counts; i++) {
        struct count count = {some_event(catalog, below(random, 3)),
                              some_task(catalog, window->origin, below(random, 40 + index)),
                              random_stack(random, catalog),
                              below(random, 4),
                              below(random, 4),
                              0};
        count.period = below(random, 5) ? count.samples * 20408163 : any_number(random) >> 16;
        g_array_append_val(window->counts, count);
    }
    for (int n = 1; n <= counts / 20; n++) {
        add_sleeper(random, catalog, window, n);
        add_ended_wait_and_access(random, catalog, window);
    }
    window_tally(window, catalog, TALLY_LOST "ring-full", below(random, 3));
    return window;
}

static void put_strings(GString *out, const struct catalog *catalog, const void *ids, size_t size)
{
    for (size_t i = 0; i < size / sizeof(string_id); i++)
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the ids are fields in a row
        g_string_append_printf(out, " '%s'", catalog->strings[((const string_id *)ids)[i]]);
}

static void put_object(GString *out, const struct catalog *catalog, object_id id)
{
    const struct object *object = &catalog->objects[id];
    put_strings(out, catalog, &object->path, 3 * sizeof(string_id));
    g_string_append_printf(out, " %u %" PRIx64, object->kind, object->bias);
}

static void put_frame(GString *out, const struct catalog *catalog, frame_id id)
{
    const struct function *function = catalog_frame_function(catalog, id);
    put_object(out, catalog, function->object);
    g_string_append_printf(out, " %s %" PRIx64 " %" PRIx64 " %" PRIx64,
                           catalog->strings[function->name], function->offset, function->size,
                           catalog->frames[id].offset);
}

static GString *describe_key(const struct catalog *catalog, task_id id, stack_id stack)
{
    const struct task *task = &catalog->tasks[id];
    GString *out = g_string_new(NULL);
    g_string_append_printf(out, "%u %u", task->tid, task->tgid);
    put_strings(out, catalog, &task->comm, 2 * sizeof(string_id));
    put_strings(out, catalog, &catalog->cgroups[task->cgroup], sizeof(struct cgroup));
    put_strings(out, catalog, &catalog->origins[task->origin], sizeof(struct origin));
    for (; stack; stack = catalog->stacks[stack].caller)
        put_frame(out, catalog, catalog->stacks[stack].frame);
    return out;
}

static void describe_counts(GPtrArray *lines, const GArray *counts, const struct catalog *catalog)
{
    g_autoptr(GHashTable) sums = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < counts->len; i++) {
        const struct count *count = &g_array_index(counts, struct count, i);
        const struct event *event = &catalog->events[count->event];
        g_autoptr(GString) key = describe_key(catalog, count->task, count->stack);
        g_string_append_printf(key, " %s %u %u %u", catalog->strings[event->name], event->unit,
                               event->frequency_hz, count->state);
        uint64_t *sum = g_hash_table_lookup(sums, key->str);
        if (!sum)
            g_hash_table_insert(sums, g_strdup(key->str), sum = g_new0(uint64_t, 2));
        sum[0] += count->samples;
        sum[1] += count->period;
    }
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, sums);
    for (void *key, *sum; g_hash_table_iter_next(&iter, &key, &sum);)
        g_ptr_array_add(lines, g_strdup_printf("count %s %" PRIu64 " %" PRIu64, (char *)key,
                                               ((uint64_t *)sum)[0], ((uint64_t *)sum)[1]));
}

static char *describe_access(struct access access, const struct catalog *catalog)
{
    GString *line = describe_key(catalog, access.task, 0);
    put_object(line, catalog, access.object);
    put_frame(line, catalog, access.frame);
    g_autofree char *numbers = g_base64_encode((guchar *)&access, offsetof(struct access, object));
    g_string_append_printf(line, " %s %u %u %u %u %u", numbers, access.cpu, access.source,
                           access.op, access.size, access.region);
    return g_string_free(line, FALSE);
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char *window_describe(const struct window *window, const struct catalog *catalog)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(lines,
                    g_strdup_printf("%" PRId64 " %" PRId64 " %s", window->start_ns, window->end_ns,
                                    catalog->strings[catalog->origins[window->origin].host]));
    describe_counts(lines, window->counts, catalog);
    for (guint i = 0; i < window->waits->len; i++) {
        const struct wait *wait = &g_array_index(window->waits, struct wait, i);
        GString *line = describe_key(catalog, wait->task, wait->stack);
        g_string_append_printf(line, " wait %" PRId64 " %" PRIu64 " %u %u", wait->start_ns,
                               wait->duration_ns, wait->state, wait->flags);
        g_ptr_array_add(lines, g_string_free(line, FALSE));
    }
    for (guint i = 0; i < window->accesses->len; i++)
        g_ptr_array_add(
            lines, describe_access(g_array_index(window->accesses, struct access, i), catalog));
    for (guint i = 0; i < window->tallies->len; i++) {
        const struct tally *tally = &g_array_index(window->tallies, struct tally, i);
        g_ptr_array_add(
            lines, g_strdup_printf("%s %" PRIu64, catalog->strings[tally->name], tally->value));
    }
    g_ptr_array_sort(lines, compare_lines);
    g_ptr_array_add(lines, NULL);
    return g_strjoinv("\n", (char **)lines->pdata);
}

stack_id stack_from_names(struct catalog *catalog, const char *names)
{
    struct object file = {.kind = OBJECT_FILE, .path = catalog_add_string(catalog, "/bin/app")};
    g_auto(GStrv) list = g_strsplit(names, ";", -1);
    stack_id stack = 0;
    for (char **name = list; *name; name++) {
        struct function function = {catalog_add_object(catalog, &file),
                                    catalog_add_string(catalog, *name), g_str_hash(*name), 16};
        function_id id = catalog_add_function(catalog, &function);
        stack =
            catalog_add_stack(catalog, stack, catalog_add_frame(catalog, id, function.offset + 1));
    }
    return stack;
}
