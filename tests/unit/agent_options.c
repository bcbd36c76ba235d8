#include "agent/options.h"
#include "lib/base/error.h"
#include "lib/base/units.h"
#include "tests/support/scratch.h"

#include <setjmp.h>

#include <cmocka.h>

static struct options *parse(const char *line, GError **error)
{
    g_autofree char *whole = g_strconcat("lookback-agent ", line, NULL);
    g_auto(GStrv) argv = NULL;
    int argc;
    assert_true(g_shell_parse_argv(whole, &argc, &argv, NULL));
    return options_from_arguments(argc, argv, error);
}

static void assert_refused(const char *line, const char *message)
{
    g_autoptr(GError) error = NULL;
    assert_null(parse(line, &error));
    assert_string_equal(error->message, message);
    assert_int_equal(error_exit_status(error), 2);
}

static void test_defaults(void **)
{
    g_autoptr(options) agent = parse("agent", NULL);
    assert_string_equal(agent->output, "/var/lib/lookback");
    assert_int_equal(agent->frequency_hz, 49);
    assert_true(agent->off_cpu && !agent->record && !agent->command && !agent->duration_ns);
    assert_int_equal(agent->off_cpu_threshold_ns, 500 * NS_PER_MS);
    assert_int_equal(agent->interval_ns, 10 * NS_PER_S);
    assert_int_equal(agent->rotate_ns, 600 * NS_PER_S);
    assert_int_equal(agent->max_age_ns, NS_PER_S * 86400 * 7);
    assert_int_equal(agent->max_bytes, 1 << 30);
    assert_int_equal(agent->unwind_memory_bytes >> 20,
                     CLAMP(4 * sysconf(_SC_NPROCESSORS_ONLN), 16, 128));
    g_autoptr(options) record = parse("record true", NULL);
    assert_string_equal(record->output, "lookback.data");
    assert_int_equal(record->frequency_hz, 999);
    assert_true(g_strv_equal((const char **)record->events, (const char *[]){"cpu-clock", NULL}));
}

static void test_perf_habits(void **)
{
    g_autoptr(options) options =
        parse("record -g -F99 -p '1\n2' -p3,4 -e a,b -e a ls -F --help", NULL);
    assert_int_equal(options->frequency_hz, 99);
    assert_int_equal(options->pids->len, 4);
    assert_true(g_strv_equal((const char **)options->events, (const char *[]){"a", "b", NULL}));
    assert_true(g_strv_equal((const char **)options->command,
                             (const char *[]){"ls", "-F", "--help", NULL}));
}

static void test_bad_arguments(void **)
{
    assert_refused("agent -F 0", "--freq: '0' is not a whole number from 1 to 100000");
    assert_refused("agent -F", "--freq needs a value");
    assert_refused("agent --off-cpu=1", "--off-cpu takes no value");
    assert_refused("agent --max-sise=1G", "unknown option --max-sise; did you mean --max-size?");
    assert_refused("agent -Z", "unknown option -Z; see --help");
    assert_refused("agent --interval 1ms", "--interval: must be at least 10ms");
    assert_refused("agent --duration 60d", "--duration: must be at most 49d17h");
    assert_refused("agent --label x", "--label: 'x' is not KEY=VALUE on one line");
    assert_refused("agent -p ''", "--pid: LIST is empty");
    assert_refused("agent ls", "unexpected argument 'ls'; `lookback record` runs commands");
    assert_refused("record", "nothing to record; give a command, --pid, --cgroup or -a");
}

static void test_config_as_people_save_it(void **)
{
    static const char *const forms[] = {
        "freq = 97\noff-cpu = no\nlabel = zone=a b\nlabel = rack=1\nmax-size = 2G\n",
        "\xef\xbb\xbf"
        "freq=97\r\noff-cpu=false\r\nlabel=zone=a b\r\nlabel=rack=1\r\nmax-size=2G",
        "# note\r  FREQ\t=\t97  # Hz\r\rno-off-cpu\rlabel = \"zone = a b\"\rlabel rack=1\r"
        "--max_size\u00a0= 2 GB\r",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        scratch_write("conf", forms[i]);
        g_autoptr(options) options = parse("agent --config conf", NULL);
        assert_non_null(options);
        assert_int_equal(options->frequency_hz, 97);
        assert_false(options->off_cpu);
        assert_string_equal(options->labels, "rack=1\nzone=a b\n");
        assert_int_equal(options->max_bytes, 2ULL << 30);
    }
}

static void test_command_line_wins(void **)
{
    scratch_write("conf", "freq = 97\nno-off-cpu\nevent = a\nlabel = a=1\nlabel = b=1\npid = 1\n");
    g_autoptr(options) options =
        parse("agent -F 5 --off-cpu -e b --label b=2 -p 2 --config conf", NULL);
    assert_true(options->frequency_hz == 5 && options->off_cpu && options->pids->len == 1);
    assert_true(g_strv_equal((const char **)options->events, (const char *[]){"b", NULL}));
    assert_string_equal(options->labels, "a=1\nb=2\n");
}

static void test_bad_config(void **)
{
    static const char *const cases[][2] = {
        {"\r\n\r\nmax-aeg = 1d", "conf:3: unknown option 'max-aeg'; did you mean 'max-age'?"},
        {"frequency = 9", "conf:1: unknown option 'frequency'; did you mean 'freq'?"},
        {"freq =", "conf:1: write 'freq = HZ'"},
        {"off-cpu = maybe", "conf:1: off-cpu: 'maybe' is neither true nor false"},
        {"output = \"a", "conf:1: the quotes must enclose the whole value of 'output'"},
        {"config = conf", "conf:1: 'config' is for the command line only"},
        {"\xff\xfe#", "conf: not UTF-8 text; save it as UTF-8"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        scratch_write("conf", cases[i][0]);
        assert_refused("agent --config conf", cases[i][1]);
    }
    assert_refused("agent --config /dev/zero", "/dev/zero: longer than the limit of 64K");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_defaults),      cmocka_unit_test(test_perf_habits),
        cmocka_unit_test(test_bad_arguments), scratch_test(test_config_as_people_save_it),
        scratch_test(test_command_line_wins), scratch_test(test_bad_config),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
