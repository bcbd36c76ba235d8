/* From counted accesses to kept lines, watches and verdicts. */
#include "agent/mem/keep.h"
#include "agent/mem/questions.h"
#include "report/c2c/verdict.h"

#include <linux/perf_event.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define SECOND 1000000000ULL
#define PERIOD (SECOND / 1000)
#define PROCESS 7
#define READ ACCESS_READ
#define WRITE ACCESS_WRITE

static struct raw_access *add(GArray *accesses, uint32_t tid, uint64_t address, uint8_t op,
                              uint64_t samples)
{
    struct raw_access access = {
        .key =
            {.task = tid, .process = PROCESS, .address = address, .cpu = tid, .op = op, .size = 8},
        .value = {.samples = samples,
                  .period = samples * PERIOD,
                  .space = PROCESS,
                  .position = address,
                  .tid = tid},
    };

    g_array_append_val(accesses, access);
    return &g_array_index(accesses, struct raw_access, accesses->len - 1);
}

static GArray *accesses_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct raw_access));
}

static guint turn_targets(uint8_t op, uint64_t samples, struct watch_plan *plan)
{
    g_autoptr(GArray) accesses = accesses_new();

    add(accesses, 1, 0x1000, op, samples);
    add(accesses, 2, 0x1008, READ, 500);
    g_autoptr(GArray) lines = lines_group(accesses);
    return plan_turn_count((struct raw_line *)lines->data, SECOND, plan) ? plan->count : 0;
}

static void watches_turns_only_with_a_busy_writer(void **)
{
    struct watch_plan plan;

    assert_int_equal(turn_targets(READ, 500, &plan), 0);
    assert_int_equal(turn_targets(WRITE, 10, &plan), 0);
    assert_int_equal(turn_targets(WRITE, 500, &plan), 2);
    assert_int_equal(plan.targets[0].role, WATCH_WRITER);
    assert_int_equal(plan.targets[1].role, WATCH_READER);
    assert_int_equal(plan.targets[1].address, 0x1008);
}

static void seeks_the_writer_of_unexplained_bytes_in_its_process(void **)
{
    const struct mem_runner runners[MEM_RUNNERS] = {{PROCESS, 5}, {PROCESS + 1, 6}};
    g_autoptr(GArray) accesses = accesses_new();
    struct watch_plan plan;

    add(accesses, 1, 0x1000, WRITE, 100);
    struct raw_access *reader = add(accesses, 2, 0x1008, READ, 100);
    reader->value.contended = 50;
    reader->value.changed = 0x3;
    g_autoptr(GArray) lines = lines_group(accesses);
    assert_false(plan_writer_search((struct raw_line *)lines->data, runners, 0, &plan));

    reader->value.changed |= 0x3ULL << 32;
    assert_true(plan_writer_search((struct raw_line *)lines->data, runners, 0, &plan));
    assert_int_equal(plan.count, 1);
    assert_int_equal(plan.targets[0].tid, 5);
    assert_int_equal(plan.targets[0].address, 0x1020);
}

static GArray *kept_of(GArray *accesses, uint64_t *thinned)
{
    g_autoptr(GArray) lines = lines_group(accesses);

    *thinned = 0;
    return keep_choose(lines, thinned);
}

static void keeps_contended_and_hot_lines_only(void **)
{
    g_autoptr(GArray) accesses = accesses_new();
    uint64_t thinned;

    add(accesses, 1, 0x1000, READ, 8);
    add(accesses, 1, 0x2000, READ, 500)->value.contended = 2;
    add(accesses, 1, 0x3000, READ, 2)->value.contended = 2;
    g_autoptr(GArray) kept = kept_of(accesses, &thinned);
    const struct raw_access *first = (struct raw_access *)kept->data;
    assert_int_equal(kept->len, 2);
    assert_int_equal(first[0].key.address, 0x3000);
    assert_int_equal(first[1].key.address, 0x2000);
    assert_int_equal(first[1].value.contended, 0);
}

static void a_pmu_total_survives_thinning(void **)
{
    g_autoptr(GArray) accesses = accesses_new();
    uint64_t thinned, samples = 0;

    for (uint64_t i = 1; i <= 1000; i++) {
        struct raw_access *access = add(accesses, 1, i * CACHE_LINE, 0, 1);
        access->key.source = ACCESS_HARDWARE;
        access->key.data_src = PERF_MEM_S(OP, LOAD) | (i <= 300 ? PERF_MEM_S(SNOOP, HITM) : 0);
    }
    g_autoptr(GArray) kept = kept_of(accesses, &thinned);
    for (guint i = 0; i < kept->len; i++)
        samples += g_array_index(kept, struct raw_access, i).value.samples;
    assert_int_equal(samples, 1000);
    assert_int_equal(kept->len, 256 + 2);
    assert_int_equal(thinned, 300 - 256);
}

#define ROW(thread, operation, word, seen, weight) \
    {.first = &(struct access){.op = (operation)}, \
     .tid = (thread),                              \
     .cost = (weight),                             \
     .bytes = 0xffULL << 8 * (word),               \
     .changed = (seen)}
#define TRUE_PERCENT(...)                                      \
    (int)verdict_true_percent((struct c2c_row[]){__VA_ARGS__}, \
                              G_N_ELEMENTS(((struct c2c_row[]){__VA_ARGS__})))

static void tells_true_sharing_from_false(void **)
{
    assert_int_equal(TRUE_PERCENT(ROW(1, WRITE, 0, 0x100, 1), ROW(2, WRITE, 1, 0x1, 1)), 0);
    assert_int_equal(TRUE_PERCENT(ROW(1, WRITE, 0, 0x1, 1), ROW(2, WRITE, 0, 0x1, 1)), 100);
    /* Thread 3 took over the slot of thread 1. */
    assert_int_equal(TRUE_PERCENT(ROW(1, WRITE, 0, 0x100, 1), ROW(3, WRITE, 0, 0x100, 1)), 0);
    /* A lock that one of the thread's instructions never caught changing. */
    assert_int_equal(TRUE_PERCENT(ROW(1, WRITE, 0, 0x100, 1), ROW(1, READ, 0, 0x1, 1)), 100);
    /* A constant beside a shared reference count. */
    assert_int_equal(TRUE_PERCENT(ROW(1, WRITE, 0, 0x1, 1), ROW(1, READ, 1, 0x1, 3)), 25);
    /* Without changes to go by: two readers of one word suffer from a writer of another. */
    assert_int_equal(
        TRUE_PERCENT(ROW(1, READ, 0, 0, 1), ROW(2, READ, 0, 0, 1), ROW(3, WRITE, 1, 0, 0)), 0);
    assert_int_equal(
        TRUE_PERCENT(ROW(1, READ, 0, 0, 3), ROW(2, READ, 1, 0, 1), ROW(3, WRITE, 1, 0, 0)), 25);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(watches_turns_only_with_a_busy_writer),
        cmocka_unit_test(seeks_the_writer_of_unexplained_bytes_in_its_process),
        cmocka_unit_test(keeps_contended_and_hot_lines_only),
        cmocka_unit_test(a_pmu_total_survives_thinning),
        cmocka_unit_test(tells_true_sharing_from_false),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
