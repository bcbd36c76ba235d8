#include "report/input/profile.h"

#include "lib/segment/summary.h"
#include "lib/segment/writer.h"
#include "report/input/marks.h"
#include "report/output/options.h"
#include "tests/support/scratch.h"
#include "tests/support/windows.h"

#include <fcntl.h>
#include <setjmp.h>
#include <sys/inotify.h>

#include <cmocka.h>

/* Three segments of two windows each, from 00:00:00, 00:00:20 and, after a gap, 00:01:00. */
static char *folder;
static const int first_windows[] = {0, 2, 6};

static task_id add_task(struct catalog *c, uint32_t tid, uint32_t tgid, const char *comm)
{
    gboolean web = tgid == 10;
    struct origin origin = {.host = catalog_add_string(c, web ? "alpha" : "beta"),
                            .labels = catalog_add_string(c, web ? "tier=web\nv=1\n" : "v=2\n")};
    struct cgroup cgroup = {catalog_add_string(c, web ? "/app/web" : "/app/web2"),
                            catalog_add_string(c, web ? "web.service" : ""),
                            catalog_add_string(c, web ? "" : "abcdef012345"),
                            catalog_add_string(c, web ? "" : "db"),
                            catalog_add_string(c, web ? "" : "db-0"),
                            catalog_add_string(c, web ? "" : "prod")};
    struct task task = {tid,
                        tgid,
                        catalog_add_string(c, comm),
                        0,
                        catalog_add_cgroup(c, &cgroup),
                        catalog_add_origin(c, &origin)};
    return catalog_add_task(c, &task);
}

static void add_count(struct catalog *c, struct window *window, const char *event, task_id task,
                      const char *stack, uint64_t samples)
{
    struct event entry = {catalog_add_string(c, event), UNIT_NANOSECONDS, 0};
    struct count count = {catalog_add_event(c, &entry),
                          task,
                          stack_from_names(c, stack),
                          0,
                          samples,
                          samples * 1000000};
    g_array_append_val(window->counts, count);
}

static void fill(struct catalog *c, struct window *window, int index)
{
    task_id web = add_task(c, 10, 10, "web"), worker = add_task(c, 11, 10, "a-very-long-nam");
    task_id db = add_task(c, 20, 20, "d\033b");
    add_count(c, window, EVENT_OFF_CPU, db, "main;sleep", 100);
    add_count(c, window, EVENT_CPU_CLOCK, web, "main;gc;mark;gc;sweep", 1);
    add_count(c, window, EVENT_CPU_CLOCK, worker, "main;_ZN3MapIiiE3getEv", 2);
    add_count(c, window, EVENT_CPU_CLOCK, db, "main;gc;mark", 4);
    struct count cut = g_array_index(window->counts, struct count, 1);
    cut.stack = catalog_add_stack(c, 0, catalog_add_marker(c, MARKER_TRUNCATED));
    cut.stack = catalog_add_stack(c, cut.stack, c->stacks[stack_from_names(c, "mark")].frame);
    g_array_append_val(window->counts, cut);
    struct wait wait = {TEST_EPOCH_NS + 1,
                        index < 3 ? (index + 1) * TEST_WINDOW_NS - 1 : 35000000000,
                        db,
                        stack_from_names(c, "main;sleep"),
                        STATE_SLEEPING,
                        index < 3};
    if (index <= 3)
        g_array_append_val(window->waits, wait);
    window_tally(window, c, TALLY_LOST "ring-full", 1);
}

static int write_folder(void **state)
{
    (void)state;
    g_setenv("TZ", "UTC", TRUE);
    folder = scratch_folder_new();
    auto_fd int dir_fd = open(folder, O_RDONLY);
    for (size_t i = 0; i < G_N_ELEMENTS(first_windows); i++) {
        g_autoptr(catalog) catalog = catalog_new();
        g_autoptr(segment_writer) writer = segment_writer_new(
            dir_fd, TEST_EPOCH_NS + first_windows[i] * TEST_WINDOW_NS, catalog, NULL);
        for (int index = first_windows[i]; index < first_windows[i] + 2; index++) {
            g_autoptr(window) window = window_new();
            window->start_ns = TEST_EPOCH_NS + index * TEST_WINDOW_NS;
            window->end_ns = window->start_ns + TEST_WINDOW_NS;
            fill(catalog, window, index);
            assert_true(segment_writer_append(writer, window, FALSE, NULL));
        }
    }
    return 0;
}

static int remove_folder(void **state)
{
    (void)state;
    scratch_remove(folder);
    g_free(folder);
    return 0;
}

/* In `arguments`, "~" stands for 2027-01-01T00:. */
static struct profile *load(const char *arguments, struct profile_options options, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "report -i %s %s", folder, arguments);
    g_string_replace(line, "~", "2027-01-01T00:", 0);
    g_auto(GStrv) argv = NULL;
    assert_true(g_shell_parse_argv(line->str, NULL, &argv, NULL));
    g_autoptr(GOptionContext) context = options_new(NULL, "", "", NULL);
    g_autoptr(selection) selection = selection_new(context);
    g_auto(GStrv) rest = options_parse(context, argv, 0, error);
    g_autoptr(selection) copy = selection_copy(selection);
    return rest ? profile_load(copy, &options, error) : NULL;
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void assert_stacks(const char *arguments, unsigned needs, const char *expected)
{
    g_autoptr(profile) profile = load(arguments, (struct profile_options){needs, 0}, NULL);
    const struct catalog *c = profile->catalog;
    g_autoptr(GArray) events = profile_events(profile, NULL, NULL);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < profile->samples->len; i++) {
        const struct sample *sample = &g_array_index(profile->samples, struct sample, i);
        if (!shown_event_has((struct shown_event *)events->data, sample->event))
            continue;
        GString *line = g_string_new(NULL);
        for (stack_id id = sample->stack; id; id = c->stacks[id].caller)
            g_string_prepend(
                g_string_prepend(line, line->len ? ";" : ""),
                profile_function_name(profile, c->frames[c->stacks[id].frame].function));
        g_string_append_printf(line, " %lu", sample->samples);
        g_ptr_array_add(lines, g_string_free(line, FALSE));
    }
    g_ptr_array_sort(lines, compare_lines);
    g_ptr_array_add(lines, NULL);
    g_autofree char *text = g_strjoinv(", ", (char **)lines->pdata);
    assert_string_equal(text, expected);
}

static struct event_total total_of(const char *arguments)
{
    g_autoptr(profile) profile = load(arguments, (struct profile_options){}, NULL);
    assert_non_null(profile);
    g_autoptr(GArray) events = profile_events(profile, NULL, NULL);
    return g_array_index(events, struct shown_event, 0).total;
}

static void assert_refused(const char *arguments, const char *pattern)
{
    g_autoptr(GError) error = NULL;
    assert_null(load(arguments, (struct profile_options){}, &error));
    if (!g_pattern_match_simple(pattern, error->message))
        fail_msg("'%s' is not '%s'", error->message, pattern);
}

static void stacks_are_rewritten(void **state)
{
    (void)state;
    assert_stacks("", NEED_CALLERS,
                  "[truncated];mark 6, main;Map<int, int>::get 12, main;gc;mark 24, "
                  "main;gc;mark;gc;sweep 6");
    assert_stacks("", 0, "Map<int, int>::get 12, mark 30, sweep 6");
    assert_stacks("--blackbox ^gc$", NEED_CALLERS,
                  "[truncated];mark 6, main;Map<int, int>::get 12, main;gc 30");
    assert_stacks("--ignore-callees ^gc$", 0, "Map<int, int>::get 12, gc 30, mark 6");
    assert_stacks("--focus gc --ignore sweep", 0, "mark 24");
    assert_stacks("--focus sweep --focus ::get --ignore-callees mark", NEED_CALLERS,
                  "main;Map<int, int>::get 12, main;gc;mark 6");
    assert_stacks("--ignore-callees gc -S gc", 0, "gc 30");
}

static void filters_select_and_set_the_base(void **state)
{
    (void)state;
    const struct {
        const char *arguments;
        uint64_t samples, range_samples; /* in each of the six windows */
    } examples[] = {
        {"", 8, 8},
        {"--pid 10", 4, 4},
        {"--pid 11", 0, 0},
        {"--tid '11, 20'", 6, 6},
        {"-c web", 2, 8},
        {"-c a-very-long-name-indeed -c 'd\\x1bb'", 6, 8},
        {"--pid 10 -S mark", 1, 4},
        {"-S 'Map<int, int>::get,sweep'", 3, 8},
        {"-S _ZN3MapIiiE3getEv", 2, 8},
        {"-d app", 8, 8},
        {"-d /bin/app", 8, 8},
        {"-d ap", 0, 8},
        {"--cgroup /app", 8, 8},
        {"--cgroup /sys/fs/cgroup/app/web/", 4, 4},
        {"--cgroup /sys/fs/cgroup", 8, 8},
        {"--unit web", 4, 4},
        {"--container db", 4, 4},
        {"--container abcdef", 4, 4},
        {"--container ab", 0, 0},
        {"--pod db-0 --namespace prod", 4, 4},
        {"--host alpha,beta", 8, 8},
        {"--label v=1 --label v=2", 8, 8},
        {"--label v=2 --label tier=web", 0, 0},
        {"--label ' tier != web'", 4, 4},
        {"--label ier=web", 0, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        struct event_total total = total_of(examples[i].arguments);
        if (total.samples != 6 * examples[i].samples ||
            total.range_samples != 6 * examples[i].range_samples)
            fail_msg("%s gave %lu of %lu", examples[i].arguments, total.samples,
                     total.range_samples);
    }
}

static void a_list_may_come_from_a_file_as_editors_save_it(void **state)
{
    (void)state;
    g_autofree char *path = g_build_filename(folder, "list", NULL);
    g_autofree char *arguments = g_strconcat("-S file://", path, NULL);
    assert_true(
        g_file_set_contents(path, "\xef\xbb\xbfsweep \r\n\r\n Map<int, int>::get", -1, NULL));
    assert_int_equal(total_of(arguments).samples, 18);
    assert_true(g_file_set_contents(path, "\xff\xfes\0w\0", 6, NULL));
    assert_refused(arguments, "*save it as UTF-8*");
}

static void bad_options_name_themselves(void **state)
{
    (void)state;
    assert_refused("--pid 1,x", "--pid: 'x' is not an id*");
    assert_refused("--focus '('", "--focus: '(' is not a regular expression*");
    assert_refused("--label tier", "--label: 'tier' is not KEY=VALUE*");
    assert_refused("--comms ,", "--comms: the list is empty");
    assert_refused("-i /nonexistent", "cannot read /nonexistent: No such file*");
}

static void adjacent_ranges_share_no_window(void **state)
{
    (void)state;
    for (int second = 6; second < 60; second += 3) {
        g_autofree char *before = g_strdup_printf("--until ~00:%02d", second);
        g_autofree char *after = g_strdup_printf("--since ~00:%02d", second);
        assert_int_equal(total_of(before).samples + total_of(after).samples, 48);
    }
    assert_int_equal(total_of("--since ~00:11 --until ~00:12").samples, 8);
    assert_int_equal(total_of("--since ~01:19").samples, 8);
}

static void an_empty_range_says_what_is_covered(void **state)
{
    (void)state;
    assert_refused("--since ~00:40 --until ~01:00",
                   "* has no data since 2027-01-01 00:00:40 UTC until *"
                   "Range: 2027-01-01 00:00:00 to 00:01:20 UTC*Gap: *cpu-clock, offcpu-time, wall");
}

static void only_segments_in_range_are_opened(void **state)
{
    (void)state;
    auto_fd int watcher = inotify_init1(IN_NONBLOCK);
    assert_true(inotify_add_watch(watcher, folder, IN_OPEN) >= 0);
    assert_int_equal(total_of("--since ~00:24 --until ~00:50").samples, 16);
    char events[4096];
    ssize_t size = read(watcher, events, sizeof events);
    assert_non_null(memmem(events, size, "T000020", 7));
    assert_null(memmem(events, size, "T000000", 7));
    assert_null(memmem(events, size, "T000100", 7));
}

static void a_segment_given_twice_counts_once(void **state)
{
    (void)state;
    auto_fd int dir_fd = open(folder, O_RDONLY);
    g_auto(GStrv) names = segment_list(dir_fd, NULL);
    g_autofree char *path = g_build_filename(folder, names[1], NULL);
    g_autofree char *copy = g_build_filename(folder, "0-early-copy.lbk", NULL);
    g_autofree char *arguments = g_strdup_printf("-i %s -i %s/.", path, folder);
    g_autofree char *bytes = NULL;
    size_t size;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    for (size_t cut = 0; cut <= size; cut += size / 8) {
        assert_true(g_file_set_contents(copy, bytes, (gssize)cut, NULL));
        assert_int_equal(total_of(arguments).samples, 48);
    }
    unlink(copy);
}

static void a_wait_is_listed_once_at_its_longest(void **state)
{
    (void)state;
    g_autoptr(profile) all = load("", (struct profile_options){NEED_WAITS, 0}, NULL);
    g_autoptr(profile) early =
        load("--until ~00:30", (struct profile_options){NEED_WAITS, 0}, NULL);
    const struct wait *ended = (struct wait *)all->waits->data,
                      *open = (struct wait *)early->waits->data;
    assert_true(all->waits->len == 1 && early->waits->len == 1);
    assert_true(ended->duration_ns == 35000000000 && ended->flags == 0);
    assert_true(open->duration_ns == 29999999999 && open->flags == WAIT_OPEN);
}

static void slices_follow_the_quantum(void **state)
{
    (void)state;
    g_autoptr(profile) profile =
        load("", (struct profile_options){NEED_TIME, 3 * TEST_WINDOW_NS}, NULL);
    uint64_t samples[3] = {};
    assert_int_equal(profile->slices->len, 3);
    assert_int_equal(g_array_index(profile->slices, struct span, 2).start_ns,
                     TEST_EPOCH_NS + 6 * TEST_WINDOW_NS);
    for (guint i = 0; i < profile->samples->len; i++)
        samples[g_array_index(profile->samples, struct sample, i).slice] +=
            g_array_index(profile->samples, struct sample, i).samples;
    assert_memory_equal(samples, ((uint64_t[]){3 * 108UL, 108, 2 * 108UL}), sizeof samples);
}

static void a_stack_past_the_limit_keeps_its_leaf(void **state)
{
    (void)state;
    g_autofree char *other = scratch_folder_new();
    auto_fd int dir_fd = open(other, O_RDONLY);
    g_autoptr(catalog) c = catalog_new();
    g_autoptr(window) window = window_new();
    g_autoptr(GString) names = g_string_new("leaf");
    window->start_ns = window->end_ns = TEST_EPOCH_NS;
    for (int depth = 1; depth <= MAX_STACK_DEPTH; depth++)
        g_string_prepend(names, "f;");
    add_count(c, window, EVENT_CPU_CLOCK, add_task(c, 30, 30, "deep"), names->str, 1);
    add_count(c, window, EVENT_CPU_CLOCK, add_task(c, 31, 31, "deep"), names->str + 2, 1);
    struct segment_writer *writer = segment_writer_new(dir_fd, TEST_EPOCH_NS, c, NULL);
    assert_true(segment_writer_append(writer, window, FALSE, NULL));
    segment_writer_free(writer);
    g_autofree char *past = g_strdup_printf("-i %s --pid 30", other);
    g_autofree char *within = g_strdup_printf("-i %s --pid 31", other);
    assert_stacks(past, NEED_CALLERS, "[truncated];leaf 1");
    assert_stacks(within, NEED_CALLERS, g_string_append(names, " 1")->str + 2);
    scratch_remove(other);
}

static void the_header_names_what_is_missing(void **state)
{
    (void)state;
    g_autoptr(profile) profile = load("-c web", (struct profile_options){}, NULL);
    g_autoptr(GArray) events = profile_events(profile, (char *[]){"wall", NULL}, NULL);
    g_auto(GStrv) lines = profile_header(profile, (struct shown_event *)events->data, 1);
    g_autofree char *text = g_strjoinv("\n", lines + 1);
    assert_string_equal(text, "Event: wall, 12 of 648 samples, 12ms\n"
                              "Other events (-e): cpu-clock, offcpu-time\n"
                              "Range: 2027-01-01 00:00:00 to 00:01:20 UTC (1m20s)\n"
                              "Gap: 2027-01-01 00:00:40 to 00:01:00 UTC (20s)\n"
                              "Filters: --comms web\n"
                              "Lost: 6 samples or waits (ring-full 6)\n"
                              "Truncated: 50.00% of wall (6 samples)");
    g_autoptr(GError) error = NULL;
    assert_null(profile_events(profile, (char *[]){"cycles", NULL}, &error));
    assert_non_null(strstr(error->message, "has cpu-clock, offcpu-time, wall"));
}

static void names_are_demangled_and_printable(void **state)
{
    (void)state;
    const char *examples[][2] = {
        {"_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector<int, std::allocator<int> >::push_back"},
        {"_Znwm@plt", "operator new@plt"},
        {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
        {"_RNvCs1234_7mycrate4main", "mycrate::main"},
        {"_start", "_start"},
        {"_Z", "_Z"},
        {"caf\xc3\xa9 \033[2J\xff\xc2\x9b\xe2\x80\xa8\xe2\x82",
         "caf\xc3\xa9 \\x1b[2J\\xff\\xc2\\x9b\\xe2\\x80\\xa8\\xe2\\x82"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autofree char *shown = symbol_display_name(examples[i][0]);
        assert_string_equal(shown, examples[i][1]);
    }
    /* Each step doubles the demangled text. */
    g_autoptr(GString) bomb = g_string_new("_Z1fI1AIiiE");
    for (const char *last = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *last; last++)
        g_string_append_printf(bomb, "S0_IS%c_S%c_E", *last, *last);
    g_autofree char *shown = symbol_display_name(g_string_append(bomb, "Evv")->str);
    assert_string_equal(shown, bomb->str);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stacks_are_rewritten),
        cmocka_unit_test(filters_select_and_set_the_base),
        cmocka_unit_test(a_list_may_come_from_a_file_as_editors_save_it),
        cmocka_unit_test(bad_options_name_themselves),
        cmocka_unit_test(adjacent_ranges_share_no_window),
        cmocka_unit_test(an_empty_range_says_what_is_covered),
        cmocka_unit_test(only_segments_in_range_are_opened),
        cmocka_unit_test(a_segment_given_twice_counts_once),
        cmocka_unit_test(a_wait_is_listed_once_at_its_longest),
        cmocka_unit_test(slices_follow_the_quantum),
        cmocka_unit_test(a_stack_past_the_limit_keeps_its_leaf),
        cmocka_unit_test(the_header_names_what_is_missing),
        cmocka_unit_test(names_are_demangled_and_printable),
    };
    return cmocka_run_group_tests(tests, write_folder, remove_folder);
}
