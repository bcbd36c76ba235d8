#include "agent/options_table.h"

#include "lib/base/error.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

#define HELP_INDENT 26
#define FIRST_LONG_CODE 256
/* A larger machine runs more programs. */
#define UNWIND_BYTES_PER_CPU (1ULL << 20)
#define MOST_DEFAULT_UNWIND_BYTES (128ULL << 20)

static const char agent_help[] =
    "Usage: lookback agent [OPTION...]\n\n"
    "Profiles the whole host, or a part of it, until it is stopped.\n\n"
    "  lookback agent                                  everything, for a week\n"
    "  lookback agent --max-size 5G --max-age 30d      a longer memory\n"
    "  lookback agent -o web -G system.slice/nginx.service\n"
    "  lookback report --since 03:00 --until 03:30     read it, at any time\n";

static const char record_help[] =
    "Usage: lookback record [OPTION...] [--] COMMAND...\n\n"
    "Profiles a command and its descendants. An earlier recording moves to DIR.old.\n\n"
    "  lookback record -- make -j8\n"
    "  lookback record -p 1234 --duration 30s          a running process\n"
    "  lookback record -a -- sleep 10                  the whole host\n"
    "  lookback report                                 read it\n";

static void print_row_help(const struct option_row *row, gboolean record)
{
    char letter[] = {'-', row->letter, ',', '\0'};
    g_autofree char *usage = g_strdup_printf("  %3s --%s %s", row->letter ? letter : "", row->name,
                                             row->argument ? row->argument : "");
    g_auto(GStrv) lines = g_strsplit(row->help, "\n", -1);
    printf("%-*s %s", HELP_INDENT, usage, lines[0]);
    for (char **line = lines + 1; *line; line++)
        printf("\n%*s %s", HELP_INDENT, "", *line);
    const char *value = option_row_default(row, record);
    if (value)
        printf(" [%s]", value);
    putchar('\n');
}

G_NORETURN static void exit_with_help(gboolean record)
{
    printf("%s\nOptions [defaults]:\n", record ? record_help : agent_help);
    for (const struct option_row *row = option_rows; row->name; row++)
        if (row->help)
            print_row_help(row, record);
    puts("\nTIME is 90s, 1h30m or 7d; SIZE is 512K, 100M or 1G. See also lookback-agent(8).");
    exit(EXIT_SUCCESS);
}

static int row_code(const struct option_row *row)
{
    return row->letter ? row->letter : FIRST_LONG_CODE + (int)(row - option_rows);
}

static const struct option_row *row_of_code(int code)
{
    for (const struct option_row *row = option_rows; row->name; row++)
        if (row_code(row) == code)
            return row;
    return NULL;
}

static gboolean fail_option(int code, const char *word, GError **error)
{
    const struct option_row *row = row_of_code(optopt);
    if (row)
        return fail_usage(error, "--%s %s", row->name,
                          code == ':' ? "needs a value" : "takes no value");
    if (optopt)
        return fail_usage(error, "unknown option -%c; see --help", optopt);
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    const char *suggestion = option_row_suggest(name + strspn(name, "-"));
    if (suggestion)
        return fail_usage(error, "unknown option %s; did you mean --%s?", name, suggestion);
    return fail_usage(error, "unknown option %s; see --help", name);
}

/* getopt rather than GOption, which does not take perf's `-F99`. Leaves optind at the command. */
static gboolean read_arguments(GArray *settings, int argc, char **argv, GError **error)
{
    g_autoptr(GString) letters = g_string_new("+:");
    g_autoptr(GArray) words = g_array_new(TRUE, TRUE, sizeof(struct option));
    for (const struct option_row *row = option_rows; row->name; row++) {
        struct option word = {row->name, row->argument ? required_argument : no_argument, NULL,
                              row_code(row)};
        g_array_append_val(words, word);
        if (row->letter)
            g_string_append_printf(letters, "%c%s", row->letter, row->argument ? ":" : "");
    }
    optind = 0;
    for (int code;
         (code = getopt_long(argc, argv, letters->str, (void *)words->data, NULL)) >= 0;) {
        const struct option_row *row = row_of_code(code);
        if (!row)
            return fail_option(code, argv[optind - 1], error);
        settings_add(settings, row, row->argument ? optarg : "true",
                     g_strconcat("--", row->name, NULL));
    }
    return TRUE;
}

static const struct setting *find_setting(const GArray *settings, const char *name)
{
    for (guint i = settings->len; i-- > 0;)
        if (g_str_equal(g_array_index(settings, struct setting, i).row->name, name))
            return &g_array_index(settings, struct setting, i);
    return NULL;
}

static gboolean apply_settings(struct options *options, const GArray *settings, GError **error)
{
    /* A list replaces that of an earlier source. Labels merge by key. */
    if (find_setting(settings, "event"))
        g_clear_pointer(&options->events, g_strfreev);
    if (find_setting(settings, "pid"))
        g_array_set_size(options->pids, 0);
    for (guint i = 0; i < settings->len; i++) {
        const struct setting *setting = &g_array_index(settings, struct setting, i);
        if (!option_row_apply(setting->row, options, setting->value, error)) {
            g_prefix_error(error, "%s: ", setting->place);
            return FALSE;
        }
    }
    return TRUE;
}

static char *default_cache_dir(void)
{
    const char *chosen = g_getenv("LOOKBACK_CACHE_DIR");
    if (chosen && *chosen)
        return g_strdup(chosen);
    return g_build_filename(geteuid() == 0 ? "/var/cache" : g_get_user_cache_dir(), "lookback",
                            NULL);
}

static struct options *options_new(gboolean record)
{
    struct options *options = g_new0(struct options, 1);
    options->record = record;
    options->labels = g_strdup("");
    options->pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    options->host_name = g_strdup(g_get_host_name());
    options->cache_dir = default_cache_dir();
    for (const struct option_row *row = option_rows; row->name; row++)
        if (option_row_default(row, record))
            option_row_apply(row, options, option_row_default(row, record), NULL);
    options->unwind_memory_bytes = CLAMP(get_nprocs() * UNWIND_BYTES_PER_CPU,
                                         options->unwind_memory_bytes, MOST_DEFAULT_UNWIND_BYTES);
    return options;
}

static gboolean check_scope(const struct options *options, GError **error)
{
    gboolean scoped = options->pids->len || options->cgroup;
    if (!options->record && options->command)
        return fail_usage(error, "unexpected argument '%s'; `lookback record` runs commands",
                          options->command[0]);
    if (options->record && !options->command && !scoped && !options->all_cpus)
        return fail_usage(error, "nothing to record; give a command, --pid, --cgroup or -a");
    if (options->all_cpus && options->pids->len)
        return fail_usage(error, "-a is the whole host, and cannot go with --pid");
    return TRUE;
}

struct options *options_from_arguments(int argc, char **argv, GError **error)
{
    gboolean record = argc > 1 && g_str_equal(argv[1], "record");
    int skipped = record || (argc > 1 && g_str_equal(argv[1], "agent"));
    g_autoptr(GArray) arguments = settings_new();
    if (!read_arguments(arguments, argc - skipped, argv + skipped, error))
        return NULL;
    if (find_setting(arguments, "help"))
        exit_with_help(record);

    g_autoptr(options) options = options_new(record);
    if (optind + skipped < argc)
        options->command = g_strdupv(argv + optind + skipped);
    g_autoptr(GArray) lines = settings_new();
    const struct setting *config = find_setting(arguments, "config");
    if (config && !settings_read_file(lines, config->value, error))
        return NULL;
    if (!apply_settings(options, lines, error) || !apply_settings(options, arguments, error) ||
        !check_scope(options, error))
        return NULL;
    return g_steal_pointer(&options);
}

void options_free(struct options *options)
{
    g_strfreev(options->command);
    g_free(options->output);
    g_free(options->cache_dir);
    g_free(options->metrics_file);
    g_free(options->host_root);
    g_free(options->host_name);
    g_free(options->labels);
    g_strfreev(options->events);
    g_array_unref(options->pids);
    g_free(options->cgroup);
    g_free(options);
}
