#include "report/output/options.h"

#include "lib/base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

GOptionContext *options_new(const char *arguments, const char *summary, const char *examples,
                            const GOptionEntry *entries)
{
    GOptionContext *context = g_option_context_new(arguments);
    g_autofree char *description = g_strconcat("Examples:\n", examples, NULL);
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, g_strchomp(description));
    if (entries)
        g_option_context_add_main_entries(context, entries, NULL);
    return context;
}

void options_add_callbacks(GOptionContext *context, const GOptionEntry *entries, gpointer data)
{
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, data, NULL);
    g_option_group_add_entries(group, entries);
    g_option_context_set_main_group(context, group);
}

/* GOption's own --help hides every group but the main one, and its --help-all puts that last. */
static void print_help(GOptionContext *context)
{
    g_autofree char *help = g_option_context_get_help(context, FALSE, NULL);
    char *groups = strstr(help, "Options:\n");
    char *own = strstr(help, "\nApplication Options:\n");
    char *examples = strstr(help, "\nExamples:\n");
    while (groups && groups[-1] != '\n')
        groups--;
    if (groups && own && examples && groups < own) {
        char *entries = strchr(own + 1, '\n');
        printf("%.*sOptions:%.*s\n%.*s%s", (int)(groups - help), help, (int)(examples - entries),
               entries, (int)(own - groups), groups, examples);
    } else {
        fputs(help, stdout);
    }
}

char **options_parse(GOptionContext *context, char **argv, guint max_arguments, GError **error)
{
    g_option_context_set_help_enabled(context, FALSE);
    for (char **word = argv + 1; *word && !g_str_equal(*word, "--"); word++) {
        if (g_str_equal(*word, "--help") || g_str_equal(*word, "-h")) {
            print_help(context);
            exit(0);
        }
    }
    g_auto(GStrv) words = g_strdupv(argv);
    if (!g_option_context_parse_strv(context, &words, error))
        return NULL;

    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    guint count = 0;
    for (char **word = words + 1; *word; word++) {
        if (g_str_equal(*word, "--"))
            continue;
        if (++count > max_arguments) {
            g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, "unexpected argument '%s'",
                        *word);
            return NULL;
        }
        g_strv_builder_add(arguments, *word);
    }
    return g_strv_builder_end(arguments);
}

int options_choose(const char *option, const char *value, const char *const *choices,
                   GError **error)
{
    for (int i = 0; choices[i]; i++) {
        if (g_str_equal(choices[i], value))
            return i;
    }
    g_autofree char *valid = g_strjoinv(", ", (char **)choices);
    fail_usage(error, "%s: '%s' is not one of %s", option, value, valid);
    return -1;
}

gboolean options_percent(const char *option, const char *value, double *percent, GError **error)
{
    char *end;
    *percent = g_ascii_strtod(value, &end);
    if (end != value && end[strspn(end, "% ")] == '\0' && *percent >= 0 && *percent <= 100)
        return TRUE;
    return fail_usage(error, "%s: '%s' is not a percentage from 0 to 100, such as 0.5", option,
                      value);
}
