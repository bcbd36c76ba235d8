/* What must hold of any report, on random profiles. tests/live/test_report.py has known answers. */
#include "lib/segment/writer.h"
#include "report/hist/diff.h"
#include "report/hist/report.h"
#include "tests/support/scratch.h"
#include "tests/support/windows.h"

#include <fcntl.h>
#include <setjmp.h>

#include <cmocka.h>

#define WINDOWS 4
#define COUNTS 150
#define ROUNDS 60

static int write_folder(void **state)
{
    char *folder = *state = scratch_folder_new();
    auto_fd int dir_fd = open(folder, O_DIRECTORY);
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    g_autoptr(catalog) catalog = catalog_new();
    g_autoptr(segment_writer) writer = segment_writer_new(dir_fd, TEST_EPOCH_NS, catalog, NULL);
    for (int i = 0; i < WINDOWS; i++) {
        g_autoptr(window) window = random_window(random, catalog, i, COUNTS);
        assert_true(segment_writer_append(writer, window, FALSE, NULL));
    }
    return 0;
}

static int remove_folder(void **state)
{
    scratch_remove(*state);
    g_free(*state);
    return 0;
}

static struct dataset *load(const char *folder)
{
    g_autoptr(selection) selection = selection_new(NULL);
    selection->inputs = g_strdupv((char *[]){(char *)folder, NULL});
    struct dataset_options options = {.profile.needs = NEED_ALL & ~NEED_ACCESSES,
                                      .all_events = TRUE};
    struct dataset *dataset = dataset_load(selection, &options, NULL);
    assert_non_null(dataset);
    assert_true(dataset_event(dataset, 0)->total.samples > 0);
    return dataset;
}

static GArray *random_keys(GRand *random)
{
    static const char *const names[] = {"comm", "pid",   "tgid",      "dso",  "symbol", "symoff",
                                        "time", "state", "container", "host", "parent", "label:a"};
    g_autoptr(GString) list = g_string_new(NULL);
    for (int count = g_rand_int_range(random, 1, 5); count; count--)
        g_string_append_printf(list, "%s,",
                               names[g_rand_int_range(random, 0, G_N_ELEMENTS(names))]);
    return sort_keys_parse(list->str, "", NULL);
}

static gboolean sum_endings(const struct graph_step *step, gpointer sum)
{
    assert_true(step->branch->weight.period <= step->parent.period);
    weight_add(sum, step->ending);
    return TRUE;
}

static void check_graphs(const struct report *report, const struct sheet_row *row)
{
    const struct hist *hist = report->hists->pdata[row->depth];
    for (int order = 0; order < (hist->children ? 3 : 2); order++) {
        struct weight sum = {}, whole = hist_weight(hist, 0, row->id);
        graph_walk(report->graph.graph, row->id,
                   &(struct graph_walk){order, 0, 0, sum_endings, &sum});
        assert_memory_equal(&sum, &whole, sizeof sum);
    }
}

static void check_report(const struct report *report)
{
    const struct sheet *sheet = report->sheet;
    guint n_events = report->dataset->events->len;
    g_autofree uint64_t *samples = g_new0(uint64_t, report->hists->len *n_events);
    for (guint i = 0; i < sheet->rows->len; i++) {
        const struct sheet_row *row = sheet_row(sheet, i);
        for (guint event = 0; event < n_events; event++)
            samples[row->depth * n_events + event] +=
                hist_sum(report->hists->pdata[row->depth], event, row->id)->self.samples;
        assert_true(row->cells[0].real <= 100.000001);
        for (guint key = sheet->n_figures; key < sheet->n_figures + row->depth; key++)
            assert_string_equal(row->cells[key].text, row[-1].cells[key].text);
        if (sheet_is_leaf(sheet, row))
            check_graphs(report, row);
    }
    for (guint i = 0; i < report->hists->len * n_events; i++)
        assert_int_equal(samples[i], dataset_event(report->dataset, i % n_events)->total.samples);
}

static void levels_and_graphs_add_up(void **state)
{
    g_autoptr(dataset) dataset = load(*state);
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autoptr(GArray) filters = g_array_new(FALSE, FALSE, sizeof(struct key_filter));
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GArray) keys = random_keys(random);
        struct report_options options = {.keys = keys,
                                         .filters = filters,
                                         .hierarchy = round & 1,
                                         .children = round & 2,
                                         .graph = call_graph_defaults()};
        g_autoptr(report) report = report_new(dataset, &options);
        check_report(report);
    }
}

static void a_profile_does_not_differ_from_itself(void **state)
{
    g_autoptr(dataset) before = load(*state);
    g_autoptr(dataset) after = load(*state);
    g_autoptr(GArray) keys = sort_keys_parse("+comm", "sym", NULL);
    g_autoptr(sheet) sheet = diff_sheet(before, after, &(struct diff_options){keys, TRUE});
    assert_true(sheet->rows->len > 0);
    for (guint i = 0; i < sheet->columns->len; i++) {
        for (guint row = 0; row < sheet->rows->len; row++) {
            const struct cell *cell = &sheet_row(sheet, row)->cells[i];
            assert_true(sheet_column(sheet, i)->kind != COLUMN_DELTA || cell->real == 0);
            assert_true(sheet_column(sheet, i)->kind != COLUMN_FLAG || cell->count == 1);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(levels_and_graphs_add_up),
        cmocka_unit_test(a_profile_does_not_differ_from_itself),
    };
    return cmocka_run_group_tests(tests, write_folder, remove_folder);
}
