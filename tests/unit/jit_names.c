#include "agent/names/jit_symbols.h"
#include "lib/base/file_bytes.h"
#include "lib/names/perf_map.h"
#include "tests/support/scratch.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdio.h>
#include <sys/stat.h>

#include <cmocka.h>

#define MAP "proc/root/tmp/perf-7.map"

static const char *name_at(struct perf_map *map, uint64_t address)
{
    struct symbol symbol;
    return perf_map_find(map, address, &symbol) ? symbol.name : "none";
}

static void test_lines_as_runtimes_write_them(void **)
{
    int fd = memory_file_new(NULL, 0);
    g_autoptr(perf_map) map = perf_map_new(fd);

    dprintf(fd,
            "\xef\xbb\xbf"
            "1000 10 JS:*f a.js:1\r\n0x0000002000 0x10  void A.b() \n"
            "junk\n3000 0 empty\nffffffffffffffff 10 wraps\n4000 10 %0100000d\n5000 10 unfin",
            0);
    perf_map_update(map, UINT64_MAX);
    assert_string_equal(name_at(map, 0x100f), "JS:*f a.js:1");
    assert_string_equal(name_at(map, 0x1010), "none");
    assert_string_equal(name_at(map, 0x2000), "void A.b()");
    assert_in_range(strlen(name_at(map, 0x4000)), 1000, 4000);
    assert_int_equal(perf_map_count(map), 4);

    dprintf(fd, "ished\n1008 1000 replaces both\n");
    perf_map_update(map, UINT64_MAX);
    assert_string_equal(name_at(map, 0x5000), "unfinished");
    assert_string_equal(name_at(map, 0x1000), "none");
    assert_string_equal(name_at(map, 0x2007), "replaces both");
    assert_string_equal(name_at(map, 0x2008), "none");

    assert_int_equal(ftruncate(fd, 0) | lseek(fd, 0, SEEK_SET), 0);
    dprintf(fd, "6000 10 rewritten\n");
    perf_map_update(map, UINT64_MAX);
    assert_string_equal(name_at(map, 0x6000), "rewritten");
    assert_int_equal(perf_map_count(map), 1);
}

static void test_a_huge_map_is_bounded(void **)
{
    const unsigned count = PERF_MAP_MAX_FUNCTIONS + 1000;
    g_autoptr(GString) text = g_string_new(NULL);
    char line[32];

    for (unsigned i = 1; i <= count; i++)
        g_string_append_len(text, line, snprintf(line, sizeof(line), "%x 1 f\n", i));
    g_autoptr(perf_map) map = perf_map_new(memory_file_new(text->str, text->len));
    assert_in_range(perf_map_update(map, 100000), 100000, 200000);
    perf_map_update(map, UINT64_MAX);
    assert_in_range(perf_map_count(map), PERF_MAP_MAX_FUNCTIONS / 2, PERF_MAP_MAX_FUNCTIONS);
    assert_string_equal(name_at(map, count), "f");
    assert_string_equal(name_at(map, 1), "none");
}

/* A folder stands in for /proc/PID of a process that began when the machine did. */
static gboolean is_named(void)
{
    g_autoptr(jit_symbols) symbols = jit_symbols_new();
    g_autoptr(catalog) catalog = catalog_new();
    g_autofree char *status = g_strdup_printf("Name:\tx\nUid:\t1\t1\t1\t%u\n", geteuid());

    scratch_write("proc/status", status);
    scratch_write("proc/stat", "7 (a) b) S 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0");
    auto_fd int proc_fd = open("proc", O_PATH);
    jit_symbols_watch(symbols, 1, proc_fd, 7);
    jit_symbols_begin(symbols);
    frame_id frame = jit_symbols_frame(symbols, catalog, 1, 0x1000);
    jit_symbols_end(symbols);
    return catalog->functions[catalog->frames[frame].function].name != 0;
}

static void test_a_planted_map_is_not_read(void **)
{
    g_autofree char *outside = g_canonicalize_filename("outside", NULL);

    scratch_write(MAP, "1000 10 f\n");
    assert_true(is_named());
    if (!chown(MAP, 12345, -1))
        assert_false(is_named());
    assert_int_equal(chown(MAP, geteuid(), -1), 0);
    assert_int_equal(utimensat(AT_FDCWD, MAP, (struct timespec[]){{1}, {1}}, 0), 0);
    assert_false(is_named());

    scratch_write("outside/perf-7.map", "1000 10 secret\n");
    assert_int_equal(unlink(MAP) | symlink("../../../outside/perf-7.map", MAP), 0);
    assert_false(is_named());
    assert_int_equal(unlink(MAP) | link("outside/perf-7.map", MAP), 0);
    assert_false(is_named());
    assert_int_equal(unlink(MAP) | mkfifo(MAP, 0600), 0);
    assert_false(is_named());
    scratch_remove("proc/root/tmp");
    assert_int_equal(symlink(outside, "proc/root/tmp"), 0);
    assert_false(is_named());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_lines_as_runtimes_write_them),
        cmocka_unit_test(test_a_huge_map_is_bounded),
        scratch_test(test_a_planted_map_is_not_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
