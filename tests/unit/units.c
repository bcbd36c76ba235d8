#include "lib/base/units.h"

#include <setjmp.h>

#include <cmocka.h>

static void test_durations(void **)
{
    static const struct {
        const char *text;
        uint64_t ns;
    } cases[] = {
        {"250us", 250000},
        {"1h30m", 5400 * NS_PER_S},
        {" 1 hour 30 MIN ", 5400 * NS_PER_S},
        {"7d", 604800 * NS_PER_S},
        {"0.3s", 300 * NS_PER_MS},
        {"500", 500 * NS_PER_MS},
        {".5", 500 * NS_PER_US},
        {"0", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint64_t ns;
        assert_true(duration_parse(cases[i].text, NS_PER_MS, &ns, NULL));
        assert_int_equal(ns, cases[i].ns);
    }
}

static void test_bad_durations(void **)
{
    static const char *const cases[] = {"",     "s",    "-1s",      "1h30",      "1.2.3s",
                                        "1,5s", "1e3s", "5 months", "99999999w", "1M5"};
    uint64_t ns;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_false(duration_parse(cases[i], NS_PER_S, &ns, NULL));
    assert_false(duration_parse("7", 0, &ns, NULL));
    /* systemd reads this as months, and minutes would be a costly guess for --max-age. */
    assert_false(duration_parse("1M", 0, &ns, NULL));
}

static void test_sizes(void **)
{
    uint64_t bytes;
    assert_true(size_parse("4096", &bytes, NULL) && bytes == 4096);
    assert_true(size_parse("1.5 GiB", &bytes, NULL) && bytes == 3ULL << 29);
    assert_true(size_parse("512k", &bytes, NULL) && bytes == 512 << 10);
    assert_false(size_parse("1G 1M", &bytes, NULL));
    assert_false(size_parse("-1", &bytes, NULL));
    assert_false(size_parse("99999999999T", &bytes, NULL));
}

static void test_what_is_printed_reads_back(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 2000; i++) {
        uint64_t value = (uint64_t)g_rand_int(random) << 20 >> g_rand_int_range(random, 0, 50);
        uint64_t ns = 0, bytes = 0;
        g_autofree char *duration = duration_format(value), *size = size_format(value);
        assert_true(duration_parse(duration, 0, &ns, NULL) && size_parse(size, &bytes, NULL));
        assert_in_range(ns, value - value / 20 - !!value, value + value / 100);
        assert_in_range(bytes, value - value / 100, value + value / 100);
    }
    g_autofree char *text = duration_format(5400 * NS_PER_S);
    assert_string_equal(text, "1h30m");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_durations),
        cmocka_unit_test(test_bad_durations),
        cmocka_unit_test(test_sizes),
        cmocka_unit_test(test_what_is_printed_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
