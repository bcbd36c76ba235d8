#include "report/annotate/options.h"

#include "lib/base/error.h"
#include "report/output/options.h"

static gboolean parse_syntax(const char *option, const char *value, void *data, GError **error)
{
    static const char *const names[] = {"att", "intel", NULL};
    int choice = options_choose(option, value, names, error);

    ((struct annotate_options *)data)->syntax = choice == 1 ? SYNTAX_INTEL : SYNTAX_ATT;
    return choice >= 0;
}

static gboolean parse_location(const char *option, const char *value, void *data, GError **error)
{
    static const char *const names[] = {
        [LOCATION_LINE] = "line", [LOCATION_FULL] = "full", [LOCATION_NONE] = "none", NULL};
    int choice = options_choose(option, value, names, error);

    ((struct annotate_options *)data)->location = MAX(choice, 0);
    return choice >= 0;
}

static gboolean parse_percent_type(const char *option, const char *value, void *data,
                                   GError **error)
{
    static const char *const names[] = {
        "local", "global", "local-period", "global-period", "local-hits", "global-hits", NULL};
    struct annotate_options *options = data;
    int choice = options_choose(option, value, names, error);

    options->global = choice % 2 == 1;
    options->by_samples = choice >= 4;
    return choice >= 0;
}

static gboolean parse_limit(const char *option, const char *value, void *data, GError **error)
{
    return options_percent(option, value, &((struct annotate_options *)data)->percent_limit, error);
}

static gboolean check(GOptionContext *, GOptionGroup *, void *data, GError **error)
{
    const struct annotate_options *options = data;

    for (char **map = options->source_maps; map && *map; map++)
        if (!strchr(*map, '='))
            return fail_usage(error, "--source-map takes OLD=NEW, not '%s'", *map);
    return options->candidate >= 0 || fail_usage(error, "--candidate counts from 1");
}

void annotate_options_add(struct annotate_options *options, GOptionContext *context)
{
    const GOptionEntry entries[] = {
        {"disassembler-style", 'M', 0, G_OPTION_ARG_CALLBACK, parse_syntax,
         "The syntax of instructions (default: att)", "att|intel"},
        {"no-source", 0, 0, G_OPTION_ARG_NONE, &options->no_source, "Leave out the source text",
         NULL},
        {"source", 0, G_OPTION_FLAG_REVERSE | G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE,
         &options->no_source, NULL, NULL},
        {"source-map", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->source_maps,
         "Sources that were built under OLD are now under NEW; repeatable", "OLD=NEW"},
        {"vmlinux", 'k', 0, G_OPTION_ARG_FILENAME, &options->vmlinux,
         "The sampled kernel's uncompressed image", "FILE"},
        {"candidate", 0, 0, G_OPTION_ARG_INT, &options->candidate,
         "Which of the functions that an ambiguous name lists", "N"},
        {},
    };
    GOptionGroup *group = g_option_group_new(
        "code", "Code and source:", "Show the options for code and source", options, NULL);

    g_option_group_add_entries(group, entries);
    g_option_group_set_parse_hooks(group, NULL, check);
    g_option_context_add_group(context, group);
}

void annotate_options_add_display(struct annotate_options *options, GOptionContext *context)
{
    const GOptionEntry entries[] = {
        {"show-nr-samples", 'n', 0, G_OPTION_ARG_NONE, &options->show_samples,
         "Show samples in place of percentages", NULL},
        {"show-total-period", 0, 0, G_OPTION_ARG_NONE, &options->show_period,
         "Show periods in place of percentages", NULL},
        {"percent-type", 0, 0, G_OPTION_ARG_CALLBACK, parse_percent_type,
         "Of the symbol or of the whole event (default: local); add -hits to count samples",
         "local|global"},
        {"percent-limit", 0, 0, G_OPTION_ARG_CALLBACK, parse_limit,
         "Fold the stretches in which no instruction reaches this", "PERCENT"},
        {"print-line", 'l', 0, G_OPTION_ARG_NONE, &options->line_summary,
         "Start with the hottest source lines", NULL},
        {"location", 0, 0, G_OPTION_ARG_CALLBACK, parse_location,
         "No line numbers, line numbers (default), or also FILE:LINE", "none|line|full"},
        {"asm-raw", 0, 0, G_OPTION_ARG_NONE, &options->raw,
         "Show each instruction's bytes, and targets as addresses", NULL},
        {},
    };
    GOptionGroup *group = g_option_group_new(
        "listing", "Listing:", "Show the options for the listing", options, NULL);

    g_option_group_add_entries(group, entries);
    g_option_context_add_group(context, group);
}

gboolean annotate_options_toggle(struct annotate_options *options, int key)
{
    gboolean in_percent = !options->show_period && !options->show_samples;

    switch (key) {
    case 't':
        options->show_samples = options->show_period;
        options->show_period = in_percent;
        return TRUE;
    case 'p':
    case 'b':
        options->global ^= key == 'p';
        options->by_samples ^= key == 'b';
        options->show_samples = options->show_period = FALSE;
        return TRUE;
    case 'k':
        options->location = (options->location + 1) % LOCATION_COUNT;
        return TRUE;
    case 'M':
        options->syntax = options->syntax == SYNTAX_ATT ? SYNTAX_INTEL : SYNTAX_ATT;
        return TRUE;
    default:
        options->no_source ^= key == 's';
        options->line_summary ^= key == 'l';
        options->raw ^= key == 'o';
        return key == 's' || key == 'l' || key == 'o';
    }
}

void annotate_options_clear(struct annotate_options *options)
{
    g_clear_pointer(&options->source_maps, g_strfreev);
    g_clear_pointer(&options->vmlinux, g_free);
}
