/*
 * Writes the store of a large host from the on-CPU samples of real segments. New stacks are made by
 * joining pieces of real stacks at frames that they share,
 * so their depth and their calls stay those of real programs.
 */
#include "lib/base/units.h"
#include "lib/model/translator.h"
#include "lib/segment/reader.h"
#include "lib/segment/writer.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>

#define FREQUENCY_HZ 49
#define WINDOW_S 10
#define WINDOWS_PER_SEGMENT 60
#define THREADS_PER_CPU 4
#define JOINS 4
#define MAX_PIECE 8
#define MAX_FAILED_JOINS 1000

static double cpus = 64;
static int segments = 6, distinct_stacks = 1000000;
static gint64 start_s = 1798761600; /* 2027-01-01 00:00 UTC */

static const GOptionEntry entries[] = {
    {"cpus", 0, 0, G_OPTION_ARG_DOUBLE, &cpus, "Busy CPUs", "N"},
    {"segments", 0, 0, G_OPTION_ARG_INT, &segments, "Segments of ten minutes", "N"},
    {"stacks", 0, 0, G_OPTION_ARG_INT, &distinct_stacks, "Distinct stacks", "N"},
    {"start", 0, 0, G_OPTION_ARG_INT64, &start_s, "The time of the first window", "EPOCH"},
    {},
};

static struct catalog *catalog;
static GRand *dice;

static void read_real(const char *path, GArray *pool)
{
    GError *error = NULL;
    g_autoptr(segment_reader) reader = segment_reader_open(AT_FDCWD, path, &error);
    if (!reader)
        errx(1, "%s", error->message);
    const struct catalog *from = segment_reader_catalog(reader);
    g_autoptr(translator) translator = translator_new(from, catalog);
    for (const struct window *window; (window = segment_reader_next(reader));) {
        for (guint i = 0; i < window->counts->len; i++) {
            struct count count = g_array_index(window->counts, struct count, i);
            if (!count.stack ||
                !g_str_equal(from->strings[from->events[count.event].name], EVENT_CPU_CLOCK))
                continue;
            count.task = translator_task(translator, count.task);
            count.stack = translator_stack(translator, count.stack);
            g_array_append_val(pool, count);
        }
    }
}

static uint32_t below(uint32_t limit)
{
    return g_rand_int_range(dice, 0, (gint32)limit);
}

/* For each frame, an array of the real nodes that have it. */
static GPtrArray *nodes_by_frame(void)
{
    GPtrArray *nodes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (frame_id id = 0; id < catalog->n_frames; id++)
        g_ptr_array_add(nodes, g_array_new(FALSE, FALSE, sizeof(stack_id)));
    for (stack_id id = 1; id < catalog->n_stacks; id++)
        g_array_append_val(nodes->pdata[catalog->stacks[id].frame], id);
    return nodes;
}

static stack_id join(stack_id node, const GPtrArray *nodes)
{
    frame_id inner[JOINS * MAX_PIECE];
    guint count = 0;
    for (int joins = 0; joins < JOINS; joins++) {
        for (guint left = 1 + below(MAX_PIECE); left && catalog->stacks[node].caller; left--) {
            inner[count++] = catalog->stacks[node].frame;
            node = catalog->stacks[node].caller;
        }
        const GArray *equal = nodes->pdata[catalog->stacks[node].frame];
        node = g_array_index(equal, stack_id, below(equal->len));
    }
    while (count)
        node = catalog_add_stack(catalog, node, inner[--count]);
    return node;
}

static void grow_pool(GArray *pool)
{
    g_autoptr(GPtrArray) nodes = nodes_by_frame();
    guint real = pool->len, failures = 0;
    while (pool->len < (guint)distinct_stacks && failures++ < MAX_FAILED_JOINS) {
        struct count count = g_array_index(pool, struct count, below(real));
        stack_id known = catalog->n_stacks;
        count.stack = join(count.stack, nodes);
        if (count.stack >= known) {
            g_array_append_val(pool, count);
            failures = 0;
        }
    }
    if (pool->len < (guint)distinct_stacks)
        errx(1, "the real stacks are too few or too alike to make more than %u", pool->len);
}

/* A few stacks are hot and most are rare, and threads come and go with each window. */
static void fill(struct window *window, const GArray *pool, uint32_t index)
{
    struct event clock = {catalog_add_string(catalog, EVENT_CPU_CLOCK), UNIT_NANOSECONDS,
                          FREQUENCY_HZ};
    event_id event = catalog_add_event(catalog, &clock);
    uint32_t threads = (uint32_t)(cpus * THREADS_PER_CPU) + 1;
    window_clear(window);
    window->start_ns = (int64_t)((start_s + index * (int64_t)WINDOW_S) * NS_PER_S);
    window->end_ns = window->start_ns + WINDOW_S * (int64_t)NS_PER_S;
    for (int left = (int)(cpus * FREQUENCY_HZ * WINDOW_S); left; left--) {
        double chance = g_rand_double(dice);
        struct count count =
            g_array_index(pool, struct count, (guint)(chance * chance * chance * pool->len));
        struct task task = catalog->tasks[count.task];
        task.tid = task.tgid = 1 + index * threads / 2 + below(threads);
        window->origin = task.origin;
        count = (struct count){event, catalog_add_task(catalog, &task), count.stack, STATE_RUNNING,
                               1,     NS_PER_S / FREQUENCY_HZ};
        g_array_append_val(window->counts, count);
    }
}

static void write_segment(int dir_fd, const GArray *pool, uint32_t first)
{
    GError *error = NULL;
    g_autoptr(window) window = window_new();
    g_autoptr(segment_writer) writer = NULL;
    for (uint32_t index = first; index < first + WINDOWS_PER_SEGMENT; index++) {
        fill(window, pool, index);
        writer = writer ?: segment_writer_new(dir_fd, window->start_ns, catalog, &error);
        if (!writer || !segment_writer_append(writer, window, FALSE, &error))
            errx(1, "%s", error->message);
    }
}

int main(int argc, char **argv)
{
    GError *error = NULL;
    g_autoptr(GOptionContext) context = g_option_context_new("FOLDER REAL-SEGMENT...");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &error) || argc < 3)
        errx(2, "%s", error ? error->message : "needs a folder and real segments");
    catalog = catalog_new();
    dice = g_rand_new_with_seed(1);
    g_autoptr(GArray) pool = g_array_new(FALSE, FALSE, sizeof(struct count));
    for (int i = 2; i < argc; i++)
        read_real(argv[i], pool);
    if (!pool->len)
        errx(1, "the segments have no " EVENT_CPU_CLOCK " samples");
    grow_pool(pool);
    g_mkdir_with_parents(argv[1], 0750);
    auto_fd int dir_fd = open(argv[1], O_RDONLY | O_DIRECTORY);
    for (int i = 0; i < segments; i++)
        write_segment(dir_fd, pool, i * WINDOWS_PER_SEGMENT);
    printf("%u stacks of %u nodes\n", pool->len, catalog->n_stacks);
    return 0;
}
