/* The rows of a window. They depend on the catalog chunks, and on no other window. */
#include "lib/segment/encoder.h"

struct sleep {
    struct wait key; /* with no duration */
    uint32_t id;
};
static const struct table_type sleep_type = {sizeof(struct sleep), sizeof(struct wait)};

/* An open wait, as a window lists it. */
struct listed_sleep {
    uint32_t id;
    struct wait wait;
};

static int compare_counts(const void *a, const void *b)
{
    const struct count *x = a, *y = b;
    if (x->event != y->event)
        return COMPARE(x->event, y->event);
    if (x->state != y->state)
        return COMPARE(x->state, y->state);
    return x->stack != y->stack ? COMPARE(x->stack, y->stack) : COMPARE(x->task, y->task);
}

/* With the segment's ids, sorted, and each key once. */
static GArray *sorted_counts(struct segment_encoder *encoder, const struct window *window)
{
    GArray *counts = g_array_copy(window->counts);
    struct count *rows = (struct count *)counts->data;
    for (guint i = 0; i < counts->len; i++) {
        rows[i].task = encoder_id(encoder, STORED_TASKS, rows[i].task);
        rows[i].stack = encoder_id(encoder, STORED_STACKS, rows[i].stack);
    }
    g_array_sort(counts, compare_counts);
    guint kept = 0;
    for (guint i = 0; i < counts->len; i++) {
        if (kept && compare_counts(&rows[kept - 1], &rows[i]) == 0) {
            rows[kept - 1].samples += rows[i].samples;
            rows[kept - 1].period += rows[i].period;
        } else {
            rows[kept++] = rows[i];
        }
    }
    return g_array_set_size(counts, kept);
}

static int compare_waits(const void *a, const void *b)
{
    const struct wait *x = a, *y = b;
    return x->task != y->task ? COMPARE(x->task, y->task) : COMPARE(x->start_ns, y->start_ns);
}

static GArray *sorted_waits(struct segment_encoder *encoder, const struct window *window,
                            uint32_t open)
{
    GArray *waits = records_new(&wait_type);
    for (guint i = 0; i < window->waits->len; i++) {
        struct wait wait = g_array_index(window->waits, struct wait, i);
        if ((wait.flags & WAIT_OPEN) != open)
            continue;
        wait.task = encoder_id(encoder, STORED_TASKS, wait.task);
        wait.stack = encoder_id(encoder, STORED_STACKS, wait.stack);
        g_array_append_val(waits, wait);
    }
    g_array_sort(waits, compare_waits);
    return waits;
}

static int compare_sleeps(const void *a, const void *b)
{
    return COMPARE(((const struct listed_sleep *)a)->id, ((const struct listed_sleep *)b)->id);
}

static GArray *number_sleeps(struct segment_encoder *encoder, const struct window *window)
{
    g_autoptr(GArray) waits = sorted_waits(encoder, window, WAIT_OPEN);
    GArray *listed = g_array_sized_new(FALSE, FALSE, sizeof(struct listed_sleep), waits->len);
    struct table before = encoder->sleeps;
    if (!before.count)
        table_init(&before, sleep_type);
    table_init(&encoder->sleeps, sleep_type);
    for (guint i = 0; i < waits->len; i++) {
        struct wait wait = g_array_index(waits, struct wait, i);
        struct sleep sleep = {.key = wait};
        sleep.key.duration_ns = 0;
        uint32_t index = table_intern(&before, sleep_type, &sleep);
        sleep.id = ((struct sleep *)before.entries)[index].id;
        if (!sleep.id) {
            sleep.id = ++encoder->highest[STORED_SLEEPS];
            g_array_append_val(encoder->new_records[STORED_SLEEPS], sleep.key);
        }
        table_intern(&encoder->sleeps, sleep_type, &sleep);
        g_array_append_vals(listed, &(struct listed_sleep){sleep.id, wait}, 1);
    }
    table_clear(&before);
    g_array_sort(listed, compare_sleeps);
    return listed;
}

static event_id off_cpu_event(const struct catalog *catalog)
{
    for (event_id id = 1; id < catalog->n_events; id++)
        if (strcmp(catalog->strings[catalog->events[id].name], EVENT_OFF_CPU) == 0)
            return id;
    return 0;
}

/*
 * A thread that sleeps through a window has an open wait and a count that follows from it. Each
 * such pair becomes the same four small numbers, so that a run of them packs to almost nothing.
 */
static void put_sleeps(const struct segment_encoder *encoder, const struct window *window,
                       const GArray *sleeps, GArray *counts, uint8_t *carried, struct payload *out)
{
    event_id event = off_cpu_event(encoder->catalog);
    uint64_t length_ns = (uint64_t)window->end_ns - window->start_ns;
    uint32_t last = 0;
    put_number(&out->contents, event);
    put_number(&out->contents, sleeps->len);
    for (guint i = 0; i < sleeps->len; i++) {
        const struct listed_sleep *sleep = &g_array_index(sleeps, struct listed_sleep, i);
        const struct wait *wait = &sleep->wait;
        struct count key = {event, wait->task, wait->stack, wait->state, 0, 0};
        guint row;
        gboolean carries =
            g_array_binary_search(counts, &key, compare_counts, &row) && !carried[row];
        put_number(&out->contents, sleep->id - last);
        put_number(&out->contents,
                   zigzag((uint64_t)window->end_ns - wait->start_ns - wait->duration_ns));
        put_number(&out->contents, carries);
        if (carries) {
            const struct count *count = &g_array_index(counts, struct count, row);
            put_number(&out->contents, count->samples);
            put_number(&out->contents, zigzag(count->period - MIN(wait->duration_ns, length_ns)));
            carried[row] = TRUE;
        }
        last = sleep->id;
    }
    payload_break(out);
}

/* The period of one sample, if most rows agree on it (by Boyer and Moore's vote); else 0. */
static uint64_t usual_period(const struct count *rows, guint count)
{
    uint64_t candidate = 0;
    guint lead = 0, votes = 0;
    for (guint i = 0; i < count; i++) {
        if (!lead && rows[i].samples)
            candidate = rows[i].period / rows[i].samples;
        if (rows[i].period == rows[i].samples * candidate)
            lead++;
        else if (lead)
            lead--;
    }
    for (guint i = 0; i < count; i++)
        votes += rows[i].period == rows[i].samples * candidate;
    return votes > count / 2 ? candidate : 0;
}

static uint64_t unusual_period(const struct count *row, uint64_t usual)
{
    return usual ? zigzag(row->period - row->samples * usual) : row->period;
}

static uint64_t common_divisor(const struct count *rows, guint count, uint64_t usual)
{
    uint64_t divisor = 0;
    for (guint i = 0; i < count && divisor != 1; i++)
        divisor = greatest_common_divisor(divisor, unusual_period(&rows[i], usual));
    return divisor;
}

/* Tasks rise within one stack. A new stack's is often the last again, and else mostly a young one.
 */
static uint64_t task_number(const struct segment_encoder *encoder, const struct count *row,
                            const struct count *last)
{
    if (row->stack == last->stack || row->task == last->task)
        return row->task - last->task;
    return encoder->highest[STORED_TASKS] - row->task + 1;
}

static void put_group(const struct segment_encoder *encoder, const struct count *rows, guint count,
                      struct column *columns)
{
    uint64_t usual = usual_period(rows, count), divisor = common_divisor(rows, count, usual);
    uint64_t group[] = {rows->event, rows->state, usual, divisor, count};
    for (size_t i = 0; i < G_N_ELEMENTS(group); i++)
        put_number(&columns[COLUMN_GROUPS], group[i]);
    const struct count *last = &(const struct count){};
    for (const struct count *row = rows; row < rows + count; last = row++) {
        gboolean next_leaf =
            row->stack > last->stack && row->stack == encoder_next_leaf(encoder, last->stack);
        put_number(&columns[COLUMN_STEPS],
                   next_leaf ? STEP_NEXT_LEAF : STEP_SAME + row->stack - last->stack);
        put_number(&columns[COLUMN_TASKS], task_number(encoder, row, last));
        put_number(&columns[COLUMN_SAMPLES], row->samples);
        if (divisor)
            put_number(&columns[COLUMN_PERIODS], unusual_period(row, usual) / divisor);
    }
}

static void put_counts(const struct segment_encoder *encoder, GArray *counts,
                       const uint8_t *carried, struct payload *out)
{
    struct count *rows = (struct count *)counts->data;
    guint kept = 0;
    for (guint i = 0; i < counts->len; i++)
        if (!carried[i])
            rows[kept++] = rows[i];
    struct column columns[N_COUNT_COLUMNS];
    for (int column = 0; column < N_COUNT_COLUMNS; column++)
        column_init(&columns[column]);
    for (guint first = 0, end = 0; first < kept; first = end) {
        while (end < kept && rows[end].event == rows[first].event &&
               rows[end].state == rows[first].state)
            end++;
        put_group(encoder, rows + first, end - first, columns);
    }
    for (int column = 0; column < N_COUNT_COLUMNS; column++) {
        payload_put_column(out, &columns[column]);
        column_clear(&columns[column]);
    }
}

static int compare_accesses(const void *a, const void *b)
{
    const struct access *x = a, *y = b;
    return x->space != y->space ? COMPARE(x->space, y->space) : COMPARE(x->position, y->position);
}

static GArray *sorted_accesses(struct segment_encoder *encoder, const struct window *window)
{
    const struct catalog *catalog = encoder->catalog;
    GArray *accesses = records_new(&access_type);
    for (guint i = 0; i < window->accesses->len; i++) {
        struct stored_access stored = {.access = g_array_index(window->accesses, struct access, i)};
        struct frame frame = catalog->frames[stored.access.frame];
        stored.access.object = encoder_id(encoder, STORED_OBJECTS, stored.access.object);
        stored.access.task = encoder_id(encoder, STORED_TASKS, stored.access.task);
        stored.function = encoder_id(encoder, STORED_FUNCTIONS, frame.function);
        stored.offset = frame.offset - catalog->functions[frame.function].offset;
        g_array_append_val(accesses, stored);
    }
    g_array_sort(accesses, compare_accesses);
    return accesses;
}

void encoder_put_rows(struct segment_encoder *encoder, const struct window *window,
                      struct payload *out)
{
    origin_id origin = encoder_id(encoder, STORED_ORIGINS, window->origin);
    g_autoptr(GArray) counts = sorted_counts(encoder, window);
    g_autoptr(GArray) sleeps = number_sleeps(encoder, window);
    g_autoptr(GArray) ended = sorted_waits(encoder, window, 0);
    g_autoptr(GArray) accesses = sorted_accesses(encoder, window);
    g_autofree uint8_t *carried = g_malloc0(counts->len + 1);

    for (int table = 0; table < N_STORED; table++)
        put_number(&out->contents, encoder->highest[table]);
    put_number(&out->contents, origin);
    events_put(&out->contents, encoder->catalog);
    tallies_put(&out->contents, encoder->catalog, window->tallies);
    put_sleeps(encoder, window, sleeps, counts, carried, out);
    put_counts(encoder, counts, carried, out);
    records_put(out, &wait_type, ended);
    records_put(out, &access_type, accesses);
}
