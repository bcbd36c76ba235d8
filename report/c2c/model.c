#include "report/c2c/model.h"

#include "lib/base/numbers.h"
#include "lib/model/table.h"
#include "report/c2c/names.h"
#include "report/c2c/verdict.h"
#include "report/input/weight.h"

/* Fewer contended samples than this may be a passing moment, such as a hand-over. */
#define CONTENDED_MIN 3

struct line_key {
    uint64_t origin, space, position;
};

struct line_total {
    struct line_key key;
    uint64_t cost, contended;
    GPtrArray *accesses; /* only of the lines that are shown */
};

#define LINE_TOTALS ((struct table_type){sizeof(struct line_total), sizeof(struct line_key)})

const char *c2c_op_name(uint8_t op)
{
    if (!(op & ACCESS_WRITE))
        return "read";
    return op & ACCESS_READ ? "read-write" : "write";
}

static const struct task *task_of(const struct c2c *c2c, const struct access *access)
{
    return &c2c->profile->catalog->tasks[access->task];
}

static struct line_total *total_of(const struct c2c *c2c, struct table *totals,
                                   const struct access *access)
{
    struct line_total wanted = {
        .key = {task_of(c2c, access)->origin, access->space, access->position / CACHE_LINE}};
    uint32_t id = table_intern(totals, LINE_TOTALS, &wanted);

    return (struct line_total *)totals->entries + id;
}

static void choose_metric(struct c2c *c2c, const struct c2c_options *options)
{
    gboolean has[2] = {};

    for (guint i = 0; i < c2c->profile->accesses->len; i++)
        has[g_array_index(c2c->profile->accesses, struct access, i).source == ACCESS_HARDWARE] =
            TRUE;

    gboolean hardware = options->source == C2C_AUTO ? has[TRUE] : options->source == C2C_HARDWARE;
    c2c->metric = hardware ? options->hardware_metric : METRIC_ESTIMATED;
    c2c->has_other_source = has[!hardware];
}

static void sum_lines(struct c2c *c2c, struct table *totals)
{
    for (guint i = 0; i < c2c->profile->accesses->len; i++) {
        const struct access *access = &g_array_index(c2c->profile->accesses, struct access, i);
        if (!c2c_shows(c2c, access))
            continue;

        uint64_t before = c2c_metric_cost(c2c->metric, &c2c->counts);
        c2c_counts_add(&c2c->counts, access);
        /* A PMU gives no address for some operations. */
        if (access->address) {
            struct line_total *total = total_of(c2c, totals, access);
            total->cost += c2c_metric_cost(c2c->metric, &c2c->counts) - before;
            total->contended += access->contended;
        }
    }
}

static uint64_t find_whole(const struct c2c *c2c)
{
    const struct profile *profile = c2c->profile;
    uint64_t cpu_ns = 0;

    if (c2c->metric != METRIC_ESTIMATED)
        return c2c_metric_cost(c2c->metric, &c2c->counts);
    for (event_id id = 1; id < profile->totals->len; id++)
        if (g_str_equal(profile->catalog->strings[profile->catalog->events[id].name],
                        EVENT_CPU_CLOCK))
            cpu_ns = g_array_index(profile->totals, struct event_total, id).period;
    return MAX(cpu_ns, c2c->counts.of[C2C_CONTENDED_NS]);
}

static int compare_totals(const void *a, const void *b)
{
    const struct line_total *left = *(struct line_total *const *)a;
    const struct line_total *right = *(struct line_total *const *)b;

    return COMPARE(right->cost, left->cost) ?: COMPARE(left->key.position, right->key.position);
}

/* The totals of the lines to show, worst first. */
static GPtrArray *rank_lines(struct c2c *c2c, const struct table *totals,
                             const struct c2c_options *options)
{
    GPtrArray *ranked = g_ptr_array_new();

    for (uint32_t i = 0; i < totals->count; i++) {
        struct line_total *total = (struct line_total *)totals->entries + i;
        if (!total->cost || (c2c->metric == METRIC_ESTIMATED && total->contended < CONTENDED_MIN))
            continue;
        c2c->n_contended++;
        c2c->cost += total->cost;
        if (percent_of(total->cost, c2c->whole) >= options->percent_limit)
            g_ptr_array_add(ranked, total);
    }
    g_ptr_array_sort(ranked, compare_totals);
    if (options->max_lines && ranked->len > options->max_lines)
        g_ptr_array_set_size(ranked, (int)options->max_lines);
    return ranked;
}

static int compare_rows(const struct c2c *c2c, const struct access *a, const struct access *b)
{
    return COMPARE(a->position, b->position)
               ?: COMPARE(task_of(c2c, a)->tid, task_of(c2c, b)->tid)
                  ?: COMPARE(a->frame, b->frame) ?: COMPARE(a->op, b->op);
}

static int compare_accesses(const void *a, const void *b, void *c2c)
{
    const struct access *left = *(const struct access *const *)a;
    const struct access *right = *(const struct access *const *)b;

    return compare_rows(c2c, left, right) ?: COMPARE(left->cpu, right->cpu);
}

static void add_rows(const struct c2c *c2c, struct c2c_line *line, GPtrArray *accesses)
{
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) cpus = g_hash_table_new(NULL, NULL);
    const struct access *previous = NULL;
    struct c2c_row *row = NULL;

    g_ptr_array_sort_with_data(accesses, compare_accesses, (void *)c2c);
    for (guint i = 0; i < accesses->len; i++) {
        const struct access *access = accesses->pdata[i];
        if (!previous || compare_rows(c2c, previous, access)) {
            g_array_set_size(line->rows, line->rows->len + 1);
            row = &g_array_index(line->rows, struct c2c_row, line->rows->len - 1);
            row->first = access;
            row->offset = access->position % CACHE_LINE;
            row->tid = task_of(c2c, access)->tid;
        }
        row->cpus += !previous || !row->cpus || previous->cpu != access->cpu;
        row->bytes |= access_bytes(row->offset, access->size);
        row->changed |= access->changed;
        c2c_counts_add(&row->counts, access);
        c2c_counts_add(&line->counts, access);
        g_hash_table_add(threads, GUINT_TO_POINTER(row->tid));
        g_hash_table_add(cpus, GUINT_TO_POINTER(access->cpu));
        previous = access;
    }
    line->threads = g_hash_table_size(threads);
    line->cpus = g_hash_table_size(cpus);
}

static void add_line(struct c2c *c2c, const struct line_total *total)
{
    struct c2c_line line = {
        .rows = g_array_new(FALSE, TRUE, sizeof(struct c2c_row)),
        .cost = total->cost,
        .percent = percent_of(total->cost, c2c->whole),
    };

    add_rows(c2c, &line, total->accesses);
    line.worst = &g_array_index(line.rows, struct c2c_row, 0);
    for (guint i = 0; i < line.rows->len; i++) {
        struct c2c_row *row = &g_array_index(line.rows, struct c2c_row, i);
        row->cost = c2c_metric_cost(c2c->metric, &row->counts);
        if (row->cost > line.worst->cost)
            line.worst = row;
        names_fill_row(c2c, row);
    }
    line.true_percent = verdict_true_percent((struct c2c_row *)line.rows->data, line.rows->len);
    line.address = line.worst->first->address & ~(uint64_t)(CACHE_LINE - 1);

    const struct task *task = task_of(c2c, line.worst->first);
    line.pid = task->tgid;
    line.host = profile_text(c2c->profile, c2c->profile->catalog->origins[task->origin].host);
    g_array_append_val(c2c->lines, line);
}

static void clear_line(void *line)
{
    g_array_unref(((struct c2c_line *)line)->rows);
}

struct c2c *c2c_new(struct profile *profile, const struct c2c_options *options)
{
    struct c2c *c2c = g_new0(struct c2c, 1);
    struct table totals;

    c2c->profile = profile;
    c2c->debug = debug_new(profile->catalog, profile->binary_dirs);
    debug_set_vmlinux(c2c->debug, options->vmlinux);
    c2c->text = g_string_chunk_new(4096);
    c2c->lines = g_array_new(FALSE, FALSE, sizeof(struct c2c_line));
    g_array_set_clear_func(c2c->lines, clear_line);
    choose_metric(c2c, options);
    table_init(&totals, LINE_TOTALS);
    sum_lines(c2c, &totals);
    c2c->whole = find_whole(c2c);

    g_autoptr(GPtrArray) ranked = rank_lines(c2c, &totals, options);
    for (guint i = 0; i < ranked->len; i++)
        ((struct line_total *)ranked->pdata[i])->accesses = g_ptr_array_new();
    for (guint i = 0; i < profile->accesses->len; i++) {
        struct access *access = &g_array_index(profile->accesses, struct access, i);
        GPtrArray *accesses = c2c_shows(c2c, access) && access->address
                                  ? total_of(c2c, &totals, access)->accesses
                                  : NULL;
        if (accesses)
            g_ptr_array_add(accesses, access);
    }
    for (guint i = 0; i < ranked->len; i++) {
        struct line_total *total = ranked->pdata[i];
        add_line(c2c, total);
        g_ptr_array_unref(total->accesses);
    }
    table_clear(&totals);
    return c2c;
}

void c2c_free(struct c2c *c2c)
{
    g_array_unref(c2c->lines);
    g_string_chunk_free(c2c->text);
    debug_free(c2c->debug);
    g_free(c2c);
}
