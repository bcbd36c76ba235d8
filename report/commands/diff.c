#include "report/hist/diff.h"
#include "lib/base/error.h"
#include "lib/model/folder.h"
#include "report/annotate/annotate.h"
#include "report/command.h"
#include "report/hist/print.h"
#include "report/html/html.h"
#include "report/output/options.h"
#include "report/tui/browser.h"

#define DEFAULT_KEYS "symbol"
#define BASE_PREFIX "--base-"

static const char summary[] =
    "Compare two inputs, or two time ranges or groups of one input. Rows are matched by name.\n"
    "With no argument and no --base option: " FOLDER_RECORD_DEFAULT
    ".old and " FOLDER_RECORD_DEFAULT
    ".\nThe baseline has the same selection, but for what a --base option replaces.";

static const char examples[] =
    "  lookback diff before.data after.data\n"
    "  lookback diff --base-since 2h --base-until 1h --since 1h\n"
    "  lookback diff -i clickhouse://db:8123/profiles --label canary=1 --base-label 'canary!=1'\n"
    "  lookback diff --annotate parse_row before.data after.data\n"
    "  lookback diff --format html before.data after.data > diff.html\n";

struct request {
    struct diff_options diff;
    struct annotate_options annotation;
    struct output output;
    struct selection *before, *after;
    GStrvBuilder *base_words; /* the --base options, as the baseline's own */
    char *sort, *symbol;
    gboolean quiet;
};

static void request_clear(struct request *request)
{
    g_clear_pointer(&request->diff.keys, g_array_unref);
    g_clear_pointer(&request->before, selection_free);
    g_clear_pointer(&request->after, selection_free);
    g_strv_builder_unref(request->base_words);
    annotate_options_clear(&request->annotation);
    g_free(request->sort);
    g_free(request->symbol);
}

static gboolean add_base(const char *option, const char *value, gpointer data,
                         [[maybe_unused]] GError **error)
{
    g_autofree char *word = g_strconcat("--", option + strlen(BASE_PREFIX), "=", value, NULL);
    g_strv_builder_add(((struct request *)data)->base_words, word);
    return TRUE;
}

static gboolean set_limit(const char *option, const char *value, gpointer data, GError **error)
{
    return options_percent(option, value, &((struct request *)data)->diff.percent_limit, error);
}

#define BASE_OPTION(name, argument) \
    {"base-" name, 0, 0, G_OPTION_ARG_CALLBACK, add_base, "The baseline's --" name, argument}

static GOptionContext *describe_options(struct request *request)
{
    const GOptionEntry entries[] = {
        BASE_OPTION("since", "TIME"),
        {"base-until", 0, 0, G_OPTION_ARG_CALLBACK, add_base,
         "The baseline's --until (default, after --base-since: where --since starts)", "TIME"},
        BASE_OPTION("label", "KEY=VALUE"),
        BASE_OPTION("host", "LIST"),
        BASE_OPTION("pod", "LIST"),
        BASE_OPTION("container", "LIST"),
        BASE_OPTION("pid", "LIST"),
        {"sort", 's', 0, G_OPTION_ARG_STRING, &request->sort,
         "Match rows by these keys of `report` (default " DEFAULT_KEYS ")", "KEYS"},
        {"children", 0, 0, G_OPTION_ARG_NONE, &request->diff.children,
         "Compare time in a function and all it calls", NULL},
        {"no-children", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &request->diff.children,
         "Compare a function's own time (default)", NULL},
        {"percent-limit", 0, 0, G_OPTION_ARG_CALLBACK, set_limit,
         "Leave out rows under this share on both sides", "PERCENT"},
        {"show-nr-samples", 'n', 0, G_OPTION_ARG_NONE, &request->diff.show_samples,
         "Show both sides' samples", NULL},
        {"show-total-period", 'p', 0, G_OPTION_ARG_NONE, &request->diff.show_period,
         "Show both sides' periods", NULL},
        {"annotate", 0, 0, G_OPTION_ARG_FILENAME, &request->symbol,
         "Show the two builds of a function side by side", "SYMBOL"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &request->quiet, "Leave out the header", NULL},
        {},
    };
    GOptionContext *context = options_new("[BASELINE INPUT]", summary, examples, NULL);
    options_add_callbacks(context, entries, request);
    return context;
}

static void take_if_given(void *field, void *given)
{
    void *value = *(void **)given;
    if (value) {
        *(void **)given = *(void **)field;
        *(void **)field = value;
    }
}

static gboolean apply_base_options(struct request *request, char **words, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(selection) base = selection_new(context);
    g_auto(GStrv) rest = options_parse(context, words, 0, error);
    if (!rest) {
        g_prefix_error(error, "the baseline's ");
        return FALSE;
    }
    struct selection *before = request->before;
    if (base->since || base->until) {
        before->since_ns = base->since_ns;
        before->until_ns = base->until_ns;
        if (!base->until && request->after->since_ns > base->since_ns)
            before->until_ns = request->after->since_ns;
    }
    take_if_given(&before->labels, &base->labels);
    take_if_given(&before->hosts, &base->hosts);
    take_if_given(&before->pods, &base->pods);
    take_if_given(&before->containers, &base->containers);
    take_if_given(&before->pids, &base->pids);
    return TRUE;
}

static void set_input(struct selection *selection, const char *input)
{
    g_strfreev(selection->inputs);
    selection->inputs = g_strdupv((char *[]){(char *)input, NULL});
}

static gboolean settle_sides(struct request *request, char **arguments, GError **error)
{
    g_auto(GStrv) base_words = g_strv_builder_end(request->base_words);
    gboolean has_base = base_words[1] != NULL;
    guint count = g_strv_length(arguments);
    g_auto(GStrv) inputs = g_strdupv(count ? arguments : request->after->inputs);
    request->before = selection_copy(request->after);
    if (count == 2 || (!has_base && g_strv_length(inputs) == 2)) {
        set_input(request->before, inputs[0]);
        set_input(request->after, inputs[1]);
    } else if (has_base && count == 1) {
        set_input(request->before, inputs[0]);
        set_input(request->after, inputs[0]);
    } else if (!has_base && !inputs[1] && g_str_equal(inputs[0], FOLDER_RECORD_DEFAULT)) {
        set_input(request->before, FOLDER_RECORD_DEFAULT ".old");
    } else if (!has_base) {
        return fail_usage(error, "diff needs two inputs, or a baseline within one, such as "
                                 "--base-since 2h --base-until 1h");
    }
    request->diff.per_second = has_base;
    return apply_base_options(request, base_words, error);
}

static gboolean annotate(const char *symbol, gpointer data, GError **error)
{
    struct request *request = data;
    request->annotation.percent_limit = request->diff.percent_limit;
    return annotate_diff(request->before, request->after, symbol, &request->annotation,
                         &request->output, error);
}

static gboolean compare(struct request *request, GError **error)
{
    gboolean html = request->output.format == FORMAT_HTML;
    struct dataset_options options = {};
    options.profile.needs =
        html ? html_needs(request->after, TRUE)
             : sort_keys_needs(request->diff.keys) | (request->diff.children ? NEED_CALLERS : 0);
    if (request->diff.per_second && !html)
        options.profile.needs |= NEED_ORIGINS;
    g_autoptr(dataset) before = dataset_load(request->before, &options, error);
    if (!before) {
        g_prefix_error(error, "the baseline: ");
        return FALSE;
    }
    g_autoptr(selection) same_event = selection_copy(request->after);
    if (!same_event->events)
        same_event->events = g_strdupv((char *[]){(char *)dataset_event(before, 0)->name, NULL});
    g_autoptr(dataset) after = dataset_load(same_event, &options, error);
    if (!after)
        return FALSE;
    if (html) {
        output_begin(&request->output);
        return html_write_diff(stdout, before->profile, dataset_event(before, 0), after->profile,
                               dataset_event(after, 0), error);
    }

    g_autoptr(sheet) sheet = diff_sheet(before, after, &request->diff);
    if (request->output.format == FORMAT_TUI)
        return browse_diff(sheet, annotate, request, error);
    sheet_print(sheet, NULL, &request->output, request->quiet);
    return TRUE;
}

static gboolean run([[maybe_unused]] int argc, char **argv, GError **error)
{
    __attribute__((cleanup(request_clear))) struct request request = {
        .base_words = g_strv_builder_new(),
    };
    g_strv_builder_add(request.base_words, argv[0]);
    g_autoptr(GOptionContext) context = describe_options(&request);
    request.after = selection_new(context);
    annotate_options_add(&request.annotation, context);
    output_add_options(&request.output, context,
                       FORMAT_TUI | FORMAT_TEXT | FORMAT_JSON | FORMAT_CSV | FORMAT_HTML);
    g_auto(GStrv) arguments = options_parse(context, argv, 2, error);
    if (!arguments || !settle_sides(&request, arguments, error))
        return FALSE;

    if (request.symbol && request.output.format == FORMAT_HTML)
        return fail_usage(error, "--annotate has no HTML form; use text, json or csv");
    if (request.symbol)
        return annotate(request.symbol, &request, error);
    if (request.after->events && request.after->events[1])
        return fail_usage(error, "diff compares one event at a time");
    request.diff.keys = sort_keys_parse(request.sort ?: DEFAULT_KEYS, DEFAULT_KEYS, error);
    return request.diff.keys && compare(&request, error);
}

const struct command command_diff = {"diff", "Compare two recordings or two time ranges", run};
