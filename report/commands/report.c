#include "report/hist/report.h"
#include "lib/base/error.h"
#include "lib/base/units.h"
#include "report/command.h"
#include "report/hist/folded.h"
#include "report/hist/print.h"
#include "report/html/html.h"
#include "report/output/options.h"
#include "report/tui/browser.h"

#define DEFAULT_KEYS "comm,dso,symbol"
#define DEFAULT_ACCESS_KEYS DEFAULT_KEYS ",symbol_daddr"
#define DEFAULT_QUANTUM_NS (100 * NS_PER_MS)
#define UNSET (-1)

static const char examples[] =
    "  lookback report --since 03:00 --until 03:30\n"
    "  lookback report --since 1h --no-children -g none        # the top functions\n"
    "  lookback report -s container,tgid,symbol -H             # by container, then process\n"
    "  lookback report -e offcpu-time -s state,symbol --pid 1234\n"
    "  lookback report --ignore-callees '^gc_collect' --no-children\n"
    "  lookback report -s time,comm --time-quantum 1m --since 1h\n"
    "  lookback report --format html > flame.html\n";

struct request {
    struct report_options report;
    struct output output;
    char *sort;
    gboolean graph_given, exclude_other, quiet;
};

static void request_clear(struct request *request)
{
    g_clear_pointer(&request->report.keys, g_array_unref);
    g_clear_pointer(&request->report.filters, g_array_unref);
    g_clear_pointer(&request->report.dataset.parent, g_regex_unref);
    annotate_options_clear(&request->report.dataset.code);
    g_free(request->sort);
}

static gboolean set_graph(const char *option, const char *value, gpointer data, GError **error)
{
    struct request *request = data;
    gboolean inverted = g_str_equal(option, "-G") || g_str_equal(option, "--inverted");
    request->graph_given = TRUE;
    return call_graph_parse(&request->report.graph, inverted ? "caller" : value ?: "", error);
}

/* As in perf, it is the call graphs' threshold too, until -g gives another. */
static gboolean set_limit(const char *option, const char *value, gpointer data, GError **error)
{
    struct report_options *report = &((struct request *)data)->report;
    if (!options_percent(option, value, &report->percent_limit, error))
        return FALSE;
    if (!report->graph.threshold_given)
        report->graph.threshold = report->percent_limit;
    return TRUE;
}

static gboolean set_percentage(const char *option, const char *value, gpointer data, GError **error)
{
    int choice =
        options_choose(option, value, (const char *[]){"absolute", "relative", NULL}, error);
    ((struct request *)data)->report.relative = choice == 1;
    return choice >= 0;
}

static gboolean set_quantum(const char *option, const char *value, gpointer data, GError **error)
{
    uint64_t *quantum_ns = &((struct request *)data)->report.dataset.profile.time_quantum_ns;
    if (!duration_parse(value, 0, quantum_ns, error)) {
        g_prefix_error(error, "%s: ", option);
        return FALSE;
    }
    return *quantum_ns || fail_usage(error, "%s: it must be more than 0, such as 10s", option);
}

static gboolean set_parent(const char *option, const char *value, gpointer data, GError **error)
{
    GRegex **parent = &((struct request *)data)->report.dataset.parent;
    g_autoptr(GError) cause = NULL;
    g_clear_pointer(parent, g_regex_unref);
    *parent = g_regex_new(value, 0, 0, &cause);
    return *parent || fail_usage(error, "%s takes a regular expression, such as '^gc_|alloc': %s",
                                 option, cause->message);
}

static GOptionContext *describe_options(struct request *request)
{
    struct report_options *report = &request->report;
    const GOptionEntry entries[] = {
        {"sort", 's', 0, G_OPTION_ARG_STRING, &request->sort,
         "Group by these keys (default " DEFAULT_KEYS "); +KEYS adds to the default", "KEYS"},
        {"hierarchy", 'H', 0, G_OPTION_ARG_NONE, &report->hierarchy,
         "Nest each key under the one before it", NULL},
        {"children", 0, 0, G_OPTION_ARG_NONE, &report->children,
         "Rank by time in a function and all it calls (default in the TUI and, with a key of code, "
         "in text; not with -H)",
         NULL},
        {"no-children", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &report->children,
         "Rank by a function's own time", NULL},
        {"call-graph", 'g', G_OPTION_FLAG_OPTIONAL_ARG, G_OPTION_ARG_CALLBACK, set_graph,
         "Any of graph|flat|fractal|folded|none, THRESHOLD[,LIMIT], caller|callee, "
         "function|address|srcline, percent|period|count (default: graph,0.5; in text none with -H "
         "or without a key of code)",
         "WORDS"},
        {"inverted", 'G', G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, set_graph,
         "The same as -g caller", NULL},
        {"percent-limit", 0, 0, G_OPTION_ARG_CALLBACK, set_limit,
         "Leave out rows and call graph branches under this share", "PERCENT"},
        {"percentage", 0, 0, G_OPTION_ARG_CALLBACK, set_percentage,
         "With relative, percentages are of what --comms, --dsos, --symbols, --focus and --ignore "
         "leave",
         "absolute|relative"},
        {"show-nr-samples", 'n', 0, G_OPTION_ARG_NONE, &report->show_samples,
         "Show each row's samples", NULL},
        {"show-total-period", 0, 0, G_OPTION_ARG_NONE, &report->show_period,
         "Show each row's period", NULL},
        {"group", 0, 0, G_OPTION_ARG_NONE, &report->dataset.all_events,
         "Show columns for every recorded event", NULL},
        {"inline", 0, 0, G_OPTION_ARG_NONE, &report->dataset.inlines,
         "Show inlined calls as frames, from debug data", NULL},
        {"no-inline", 0, G_OPTION_FLAG_REVERSE | G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE,
         &report->dataset.inlines, "", NULL},
        {"full-source-path", 0, 0, G_OPTION_ARG_NONE, &report->dataset.full_source_path,
         "Show whole paths for srcline and srcfile", NULL},
        {"parent", 'p', 0, G_OPTION_ARG_CALLBACK, set_parent,
         "Add the key parent, with these functions (default: system calls and page faults)",
         "REGEX"},
        {"exclude-other", 'x', 0, G_OPTION_ARG_NONE, &request->exclude_other,
         "Leave out samples that have no parent", NULL},
        {"time-quantum", 0, 0, G_OPTION_ARG_CALLBACK, set_quantum,
         "The step of the key time (default 100ms, or the recording's interval if longer)", "TIME"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &request->quiet, "Leave out the header", NULL},
        {},
    };
    g_autofree char *keys = sort_keys_help();
    g_autofree char *summary =
        g_strconcat("Show where the time went, grouped by any keys.\n\n", keys, NULL);
    GOptionContext *context = options_new(NULL, summary, examples, NULL);
    options_add_callbacks(context, entries, request);
    return context;
}

static gboolean settle_keys(struct request *request, gboolean accesses, GError **error)
{
    struct report_options *report = &request->report;
    const char *defaults = accesses ? DEFAULT_ACCESS_KEYS : DEFAULT_KEYS;
    report->keys = sort_keys_parse(request->sort ?: defaults, defaults, error);
    if (!report->keys)
        return FALSE;

    const struct sort_key *parent = sort_key_named("parent");
    if (report->dataset.parent && sort_keys_find(report->keys, parent->name) < 0)
        g_array_append_vals(report->keys, parent, 1);
    if (request->exclude_other)
        g_array_append_val(report->filters, ((struct key_filter){*parent, KEY_TEXT_OTHER, TRUE}));
    return TRUE;
}

/*
 * What is read by people has perf's defaults, and what is read by programs only what was asked.
 * Text cannot fold its call graphs, so they would bury an overview: a hierarchy, or rows that name
 * no code.
 */
static void settle_callers(struct request *request, gboolean have_callers)
{
    struct report_options *report = &request->report;
    gboolean overview = report->hierarchy || !sort_keys_name_code(report->keys);
    gboolean by_default =
        have_callers && request->output.format & (FORMAT_TUI | (overview ? 0 : FORMAT_TEXT));
    if (report->children == UNSET)
        report->children = by_default && !report->hierarchy;
    if ((!request->graph_given && !by_default) || request->output.format == FORMAT_CSV)
        report->graph.mode = GRAPH_NONE;
}

static gboolean print_folded(struct request *request, const struct selection *selection,
                             GError **error)
{
    struct report_options *report = &request->report;
    if (report->dataset.all_events || (selection->events && selection->events[1]))
        return fail_usage(error, "folded stacks hold one event: choose it with -e");
    struct dataset_options options = report_dataset_options(report);
    options.profile.needs |= NEED_CALLERS | NEED_COMMS;
    g_autoptr(dataset) dataset = dataset_load(selection, &options, error);
    if (!dataset)
        return FALSE;
    output_begin(&request->output);
    g_auto(GStrv) header = profile_header(dataset->profile, dataset_event(dataset, 0), 1);
    if (!request->quiet)
        output_print_notes(header);
    folded_print(dataset, report->keys, report->filters);
    return TRUE;
}

static gboolean print_html(const struct request *request, const struct selection *selection,
                           GError **error)
{
    struct dataset_options options = request->report.dataset;
    options.profile.needs = html_needs(selection, FALSE);
    options.all_events = TRUE;
    g_autoptr(dataset) dataset = dataset_load(selection, &options, error);
    if (!dataset)
        return FALSE;
    output_begin(&request->output);
    return html_write_report(stdout, dataset->profile, dataset->events, error);
}

static gboolean print_report(struct request *request, const struct selection *selection,
                             GError **error)
{
    gboolean children = request->report.children;
    settle_callers(request, !selection_wants_accesses(selection));
    struct dataset_options options = report_dataset_options(&request->report);
    g_autoptr(dataset) dataset = dataset_load(selection, &options, error);
    if (!dataset)
        return FALSE;
    request->report.children = children;
    settle_callers(request, dataset_has_callers(dataset));

    g_autoptr(report) report = report_new(dataset, &request->report);
    sheet_print(report->sheet, report->graph.graph ? &report->graph : NULL, &request->output,
                request->quiet);
    return TRUE;
}

static gboolean run([[maybe_unused]] int argc, char **argv, GError **error)
{
    __attribute__((cleanup(request_clear))) struct request request = {
        .report.filters = g_array_new(FALSE, FALSE, sizeof(struct key_filter)),
        .report.children = UNSET,
        .report.graph = call_graph_defaults(),
    };
    g_autoptr(GOptionContext) context = describe_options(&request);
    annotate_options_add(&request.report.dataset.code, context);
    g_autoptr(selection) selection = selection_new(context);
    output_add_options(&request.output, context,
                       FORMAT_TUI | FORMAT_TEXT | FORMAT_JSON | FORMAT_CSV | FORMAT_FOLDED |
                           FORMAT_HTML);
    g_auto(GStrv) arguments = options_parse(context, argv, 0, error);
    if (!arguments || !settle_keys(&request, selection_wants_accesses(selection), error))
        return FALSE;

    if (request.output.format == FORMAT_HTML)
        return print_html(&request, selection, error);
    if (!request.report.dataset.profile.time_quantum_ns)
        request.report.dataset.profile.time_quantum_ns = DEFAULT_QUANTUM_NS;
    if (request.output.format == FORMAT_FOLDED)
        return print_folded(&request, selection, error);
    if (request.output.format != FORMAT_TUI)
        return print_report(&request, selection, error);
    settle_callers(&request, !selection_wants_accesses(selection));
    return browse_report(selection, &request.report, error);
}

const struct command command_report = {"report", "Show where the time went", run};
