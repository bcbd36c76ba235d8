#include "agent/store/store.h"
#include "agent/store/inventory.h"
#include "agent/store/retention.h"
#include "lib/base/units.h"
#include "lib/segment/summary.h"
#include "tests/support/scratch.h"
#include "tests/support/windows.h"

#include <fcntl.h>
#include <setjmp.h>
#include <sys/stat.h>

#include <cmocka.h>

#define HOUR_NS (3600 * (int64_t)NS_PER_S)
#define DAY_NS (24 * HOUR_NS)
#define BINARY_A "binaries/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
#define BINARY_B "binaries/bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"

static void plant(const char *path, size_t bytes, int64_t modified_ns)
{
    g_autofree char *text = g_strnfill(bytes, 'x');
    scratch_write(path, text);
    struct timespec time = {modified_ns / (int64_t)NS_PER_S, 0};
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){time, time}, 0), 0);
}

/* Segments of 100 bytes, written on each of the days before the test's epoch. */
static void plant_days(int days)
{
    for (int day = 1; day <= days; day++) {
        g_autofree char *name = segment_name(TEST_EPOCH_NS - day * DAY_NS, 1);
        plant(name, 100, TEST_EPOCH_NS - day * DAY_NS);
    }
}

static gboolean has_day(int day)
{
    g_autofree char *name = segment_name(TEST_EPOCH_NS - day * DAY_NS, 1);
    return scratch_has(name);
}

static struct instant at(int64_t wall_offset_ns, int64_t boot_ns)
{
    return (struct instant){TEST_EPOCH_NS + wall_offset_ns, boot_ns};
}

static void test_oldest_go_first_and_only_our_own(void **)
{
    static const char *const foreign[] = {"incident.lbk", "notes", "binaries/mine", "a/b.lbk"};
    for (size_t i = 0; i < G_N_ELEMENTS(foreign); i++)
        plant(foreign[i], 1000, 0);
    plant_days(4);
    plant(BINARY_A, 100, TEST_EPOCH_NS - 3 * DAY_NS + HOUR_NS);
    plant(BINARY_B, 100, TEST_EPOCH_NS - DAY_NS);
    struct retention retention;
    retention_init(&retention, 350, 30 * DAY_NS, at(0, 0));
    retention_apply(&retention, AT_FDCWD, NULL, 50, at(0, 0));
    assert_true(has_day(1) && has_day(2) && scratch_has(BINARY_B));
    assert_false(has_day(3) || has_day(4) || scratch_has(BINARY_A));
    for (size_t i = 0; i < G_N_ELEMENTS(foreign); i++)
        assert_true(scratch_has(foreign[i]));
}

static void test_a_wrong_clock_costs_no_history(void **)
{
    plant_days(3);
    struct retention retention;
    retention_init(&retention, 1000, 2 * DAY_NS + HOUR_NS, at(0, 0));
    retention_apply(&retention, AT_FDCWD, NULL, 0, at(0, 0));
    assert_true(has_day(2) && !has_day(3));
    retention_apply(&retention, AT_FDCWD, NULL, 0, at(365 * DAY_NS, 1));
    retention_apply(&retention, AT_FDCWD, NULL, 0, at(0, 2));
    assert_true(has_day(2));
    retention_apply(&retention, AT_FDCWD, NULL, 0, at(2 * HOUR_NS, 2 * HOUR_NS));
    assert_true(has_day(1) && !has_day(2));
}

static void test_after_a_step_back_the_old_still_go_first(void **)
{
    plant_days(2);
    struct retention retention;
    retention_init(&retention, 250, 30 * DAY_NS, at(0, 0));
    retention_apply(&retention, AT_FDCWD, NULL, 0, at(-100 * DAY_NS, 0));
    plant(BINARY_A, 100, TEST_EPOCH_NS - 100 * DAY_NS + HOUR_NS);
    retention_apply(&retention, AT_FDCWD, NULL, 0, at(-100 * DAY_NS + HOUR_NS, HOUR_NS));
    assert_true(scratch_has(BINARY_A) && has_day(1) && !has_day(2));
}

static void test_binaries_get_half(void **)
{
    plant(BINARY_A, 200, TEST_EPOCH_NS - DAY_NS);
    plant(BINARY_B, 200, TEST_EPOCH_NS);
    struct retention retention;
    retention_init(&retention, 1000, 30 * DAY_NS, at(0, 0));
    retention_apply(&retention, AT_FDCWD, NULL, 0, at(0, 0));
    assert_false(retention_admit_binary(&retention, AT_FDCWD, 501, at(0, 0)));
    assert_false(retention_admit_binary(&retention, AT_FDCWD, 301, at(0, 0)));
    assert_true(scratch_has(BINARY_A));
    assert_true(retention_admit_binary(&retention, AT_FDCWD, 300, at(0, HOUR_NS)));
    assert_true(!scratch_has(BINARY_A) && scratch_has(BINARY_B));
}

static struct store *open_store(gboolean single_run, uint64_t max_bytes, GError **error)
{
    return store_open(&(struct store_options){"out", single_run, max_bytes, INT64_MAX}, error);
}

static uint64_t folder_bytes(const char *path, guint *count)
{
    auto_fd int fd = open(path, O_RDONLY);
    g_autoptr(GArray) files = inventory_list(fd);
    uint64_t bytes = 0;
    for (guint i = 0; i < files->len; i++)
        bytes += g_array_index(files, struct stored_file, i).bytes;
    *count = files->len;
    return bytes;
}

static void write_segment(struct store *store, int index, int counts)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(index);
    g_autoptr(catalog) catalog = catalog_new();
    g_autoptr(window) window = random_window(random, catalog, index, counts);
    assert_true(store_append(store, catalog, window, NULL));
    store_rotate(store);
}

static void test_the_budget_holds_after_every_segment(void **)
{
    g_autoptr(store) store = open_store(FALSE, 64 << 10, NULL);
    guint count;
    for (int i = 0; i < 40; i++) {
        write_segment(store, i, 10 + i % 7 * 20);
        assert_in_range(folder_bytes("out", &count), 1, 64 << 10);
        assert_int_equal(store_bytes(store), folder_bytes("out", &count));
    }
    assert_in_range(count, 3, 39);
}

static void test_a_deleted_folder_comes_back(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(catalog) catalog = catalog_new();
    g_autoptr(store) store = open_store(FALSE, 1 << 30, NULL);
    g_autoptr(window) window = random_window(random, catalog, 0, 10);
    guint count;
    assert_true(store_append(store, catalog, window, NULL));
    scratch_remove("out");
    scratch_write("out", "a file in the way");
    assert_false(store_append(store, catalog, window, NULL));
    assert_int_equal(store_binaries_fd(store, "a", 1), -1);
    scratch_remove("out");
    assert_true(store_append(store, catalog, window, NULL));
    folder_bytes("out", &count);
    assert_int_equal(count, 1);
}

static void test_runs_never_mix(void **)
{
    scratch_write("out/notes", "mine");
    scratch_write("out.old/thesis", "mine");
    for (int run = 1; run <= 3; run++) {
        g_autoptr(store) store = open_store(TRUE, 1 << 30, NULL);
        for (int i = 0; i < run; i++)
            write_segment(store, i, 5);
    }
    guint new_count, old_count;
    folder_bytes("out", &new_count);
    folder_bytes("out.old", &old_count);
    assert_true(new_count == 3 && old_count == 2);
    assert_true(scratch_has("out/notes") && scratch_has("out.old/thesis"));
    assert_false(scratch_has("out.old/.replaced"));

    scratch_remove("out.old");
    assert_int_equal(symlink("out", "out.old"), 0);
    assert_null(open_store(TRUE, 1 << 30, NULL));
    folder_bytes("out", &new_count);
    assert_int_equal(new_count, 3);
}

static void test_a_store_that_is_never_used_costs_nothing(void **)
{
    guint count;
    store_close(open_store(TRUE, 1 << 30, NULL));
    assert_false(scratch_has("out"));
    for (int run = 1; run <= 2; run++) {
        g_autoptr(store) store = open_store(TRUE, 1 << 30, NULL);
        write_segment(store, run, 10 * run);
    }
    uint64_t new_bytes = folder_bytes("out", &count), old_bytes = folder_bytes("out.old", &count);

    for (gboolean single_run = FALSE; single_run <= TRUE; single_run++) {
        struct store *store = open_store(single_run, 1, NULL);
        assert_int_equal(store_bytes(store), single_run ? 0 : new_bytes);
        store_close(store);
        assert_int_equal(folder_bytes("out", &count), new_bytes);
        assert_int_equal(folder_bytes("out.old", &count), old_bytes);
        assert_false(scratch_has("out.old/.replaced"));
    }
}

static void test_a_path_means_what_it_does_to_the_kernel(void **)
{
    guint count;
    scratch_write("far/away/file", "");
    assert_int_equal(symlink("far/away", "link"), 0);
    g_autoptr(store) store =
        store_open(&(struct store_options){"link/../out/", TRUE, 1 << 30, INT64_MAX}, NULL);
    write_segment(store, 0, 5);
    folder_bytes("far/out", &count);
    assert_int_equal(count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_oldest_go_first_and_only_our_own),
        scratch_test(test_a_wrong_clock_costs_no_history),
        scratch_test(test_after_a_step_back_the_old_still_go_first),
        scratch_test(test_binaries_get_half),
        scratch_test(test_the_budget_holds_after_every_segment),
        scratch_test(test_a_deleted_folder_comes_back),
        scratch_test(test_runs_never_mix),
        scratch_test(test_a_store_that_is_never_used_costs_nothing),
        scratch_test(test_a_path_means_what_it_does_to_the_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
