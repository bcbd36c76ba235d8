/* lookback c2c: the cache lines that CPUs fight over. */
#include "lib/base/error.h"
#include "report/c2c/browser.h"
#include "report/c2c/export.h"
#include "report/c2c/layout.h"
#include "report/command.h"
#include "report/output/options.h"

#include <stdio.h>

#define SUMMARY "Find contended cache lines: false and true sharing"
#define MAX_LINES_DEFAULT 100

static const char examples[] = "  lookback c2c --since 03:00 --until 03:30\n"
                               "  lookback c2c --comms postgres --annotate\n"
                               "  lookback c2c -i perf.data -d rmt --format json\n";

struct arguments {
    char *display, *mem, *percent_limit;
    int max_lines;
    gboolean annotate, stats;
};

static void arguments_clear(struct arguments *arguments)
{
    g_free(arguments->display);
    g_free(arguments->mem);
    g_free(arguments->percent_limit);
}

static GOptionContext *context_new(struct arguments *arguments)
{
    const GOptionEntry entries[] = {
        {"display", 'd', 0, G_OPTION_ARG_STRING, &arguments->display,
         "Rank hardware data by total, local or remote HITMs, or by peer loads (default tot)",
         "tot|lcl|rmt|peer"},
        {"mem", 0, 0, G_OPTION_ARG_STRING, &arguments->mem,
         "Which samples to show if the input has both (default hardware)",
         "auto|hardware|estimated"},
        {"annotate", 0, 0, G_OPTION_ARG_NONE, &arguments->annotate,
         "Also print the functions, with the contended instructions marked", NULL},
        {"stats", 0, 0, G_OPTION_ARG_NONE, &arguments->stats,
         "Print only the summary and the ranking", NULL},
        {"percent-limit", 0, 0, G_OPTION_ARG_STRING, &arguments->percent_limit,
         "Leave out lines that cost less than this", "PERCENT"},
        {"max-lines", 0, 0, G_OPTION_ARG_INT, &arguments->max_lines,
         "Show at most this many lines, or all with 0 (default " G_STRINGIFY(MAX_LINES_DEFAULT) ")",
         "N"},
        G_OPTION_ENTRY_NULL,
    };

    return options_new(NULL, SUMMARY, examples, entries);
}

static gboolean read_options(const struct arguments *arguments, struct c2c_options *options,
                             GError **error)
{
    static const char *const displays[] = {"tot", "lcl", "rmt", "peer", NULL};
    static const char *const sources[] = {"auto", "hardware", "estimated", NULL};
    int metric = options_choose("--display", arguments->display ?: "tot", displays, error);
    int source =
        metric < 0 ? -1 : options_choose("--mem", arguments->mem ?: "auto", sources, error);

    if (source < 0)
        return FALSE;
    if (arguments->max_lines < 0)
        return fail_usage(error, "--max-lines must not be negative");
    *options = (struct c2c_options){
        .source = source, .hardware_metric = metric, .max_lines = arguments->max_lines};
    return !arguments->percent_limit || options_percent("--percent-limit", arguments->percent_limit,
                                                        &options->percent_limit, error);
}

static gboolean settle_format(const struct arguments *arguments, struct output *output,
                              GError **error)
{
    if (!arguments->annotate && !arguments->stats)
        return TRUE;
    if (output->format == FORMAT_TUI)
        output->format = FORMAT_TEXT;
    return output->format == FORMAT_TEXT ||
           fail_usage(error, "--annotate and --stats print text, and no other --format");
}

static gboolean print_text(const struct c2c_view *view, const struct arguments *arguments,
                           GError **error)
{
    const struct c2c *c2c = view->c2c;
    const struct c2c_line *lines = (struct c2c_line *)c2c->lines->data;
    g_autoptr(page) page = page_new();

    c2c_write_ranking(page, page, c2c);
    for (guint i = 0; i < c2c->lines->len && !arguments->stats; i++) {
        page_begin_line(page, LINE_LABEL, 0);
        c2c_write_detail(page, c2c, &lines[i]);
    }
    page_print(page);
    if (!arguments->annotate || !c2c->lines->len)
        return TRUE;
    putchar('\n');
    return c2c_annotate(view, &lines[0], lines[0].worst, error);
}

static gboolean show(const struct c2c_view *view, const struct arguments *arguments, GError **error)
{
    enum format format = view->output->format;

    if (arguments->display && view->c2c->metric == METRIC_ESTIMATED)
        return fail(error, "--display ranks by what a memory PMU counts, and the samples shown are "
                           "estimates; leave it out");
    if (format == FORMAT_TUI)
        return c2c_browse(view, error);

    g_auto(GStrv) header = c2c_header(view->c2c);
    output_begin(view->output);
    if (format == FORMAT_TEXT) {
        output_print_header(header);
        return print_text(view, arguments, error);
    }
    if (format == FORMAT_JSON) {
        c2c_print_json(view->c2c, header);
    } else {
        output_print_notes(header);
        c2c_print_csv(view->c2c);
    }
    return TRUE;
}

static gboolean run([[maybe_unused]] int argc, char **argv, GError **error)
{
    __attribute__((cleanup(arguments_clear))) struct arguments arguments = {.max_lines =
                                                                                MAX_LINES_DEFAULT};
    auto_annotate_options struct annotate_options annotate = {};
    g_autoptr(GOptionContext) context = context_new(&arguments);
    g_autoptr(selection) selection = selection_new(context);
    struct c2c_options options;
    struct output output;

    output_add_options(&output, context, FORMAT_TUI | FORMAT_TEXT | FORMAT_JSON | FORMAT_CSV);
    annotate_options_add(&annotate, context);

    g_auto(GStrv) rest = options_parse(context, argv, 0, error);
    if (!rest || !read_options(&arguments, &options, error) ||
        !settle_format(&arguments, &output, error))
        return FALSE;

    gboolean may_annotate = arguments.annotate || output.format == FORMAT_TUI;
    struct profile_options load = {.needs = C2C_NEEDS | (may_annotate ? ANNOTATE_NEEDS : 0)};
    g_autoptr(profile) profile = profile_load(selection, &load, error);
    if (!profile)
        return FALSE;

    options.vmlinux = annotate.vmlinux;
    g_autoptr(c2c) c2c = c2c_new(profile, &options);
    return show(&(struct c2c_view){c2c, &annotate, &output}, &arguments, error);
}

const struct command command_c2c = {"c2c", SUMMARY, run};
