#include "report/annotate/annotate.h"
#include "lib/base/error.h"
#include "report/command.h"
#include "report/output/options.h"

static const char examples[] =
    "  lookback annotate\n"
    "  lookback annotate parse_line --since 03:00 --until 03:30 -l --percent-limit 1\n"
    "  lookback annotate parse_line -e cpu-clock,page-faults -n -M intel --stdio\n"
    "  lookback annotate parse_line --source-map /build/app=$HOME/app --location full\n";

static gboolean run([[maybe_unused]] int argc, char **argv, GError **error)
{
    auto_annotate_options struct annotate_options options = {};
    g_autofree char *symbol = NULL;
    const GOptionEntry entries[] = {
        {"symbol", 's', 0, G_OPTION_ARG_FILENAME, &symbol, "The same as SYMBOL", "SYMBOL"},
        {},
    };
    g_autoptr(GOptionContext) context = options_new(
        "[SYMBOL]",
        "Show a function's source and instructions, with a column for each event. With no SYMBOL, "
        "show the hottest.",
        examples, entries);
    struct output output;

    annotate_options_add_display(&options, context);
    annotate_options_add(&options, context);
    g_autoptr(selection) selection = selection_new(context);
    output_add_options(&output, context, ANNOTATE_FORMATS);
    g_auto(GStrv) arguments = options_parse(context, argv, 1, error);
    if (!arguments)
        return FALSE;
    if (symbol && arguments[0])
        return fail_usage(error, "give the symbol once, not as both '%s' and '%s'", symbol,
                          arguments[0]);
    char *name = symbol ?: arguments[0];
    return annotate_symbol(selection, name ? g_strstrip(name) : NULL, &options, &output, error);
}

const struct command command_annotate = {"annotate", "Show a function's source and instructions",
                                         run};
