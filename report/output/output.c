#include "report/output/output.h"

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "report/output/ascii.h"
#include "report/output/options.h"
#include "report/output/progress.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* In the order of enum format's bits. */
static const char *const format_names[] = {"tui", "text", "json", "csv", "folded", "html"};

/* The state of the process's stdout. */
static FILE *pager;
static gboolean colored;

static gboolean has_terminal(void)
{
    return isatty(STDOUT_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static gboolean is_interactive(unsigned formats)
{
    return formats & FORMAT_TUI && has_terminal() && isatty(STDIN_FILENO);
}

static char **names_of(unsigned formats)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (guint i = 0; i < G_N_ELEMENTS(format_names); i++) {
        if (formats & 1U << i)
            g_strv_builder_add(names, format_names[i]);
    }
    return g_strv_builder_end(names);
}

static gboolean set_format(const char *option, const char *value, gpointer data, GError **error)
{
    struct output *output = data;
    if (!value)
        value = g_str_equal(option, "--tui") && is_interactive(output->formats) ? "tui" : "text";
    g_auto(GStrv) names = names_of(output->formats);
    if (options_choose(option, value, (const char *const *)names, error) < 0)
        return FALSE;
    /* --stdio only rules out the TUI: it leaves an earlier --format as it is. */
    if (g_str_equal(option, "--stdio") && output->format > FORMAT_TEXT)
        return TRUE;
    for (guint i = 0; i < G_N_ELEMENTS(format_names); i++) {
        if (g_str_equal(format_names[i], value))
            output->format = 1U << i;
    }
    return TRUE;
}

static gboolean set_color(const char *option, const char *value, gpointer data, GError **error)
{
    struct output *output = data;
    int choice =
        options_choose(option, value, (const char *[]){"never", "always", "auto", NULL}, error);
    output->color = choice == 2 ? has_terminal() && !style_color_refused() : choice == 1;
    return choice >= 0;
}

void output_add_options(struct output *output, GOptionContext *context, unsigned formats)
{
    *output = (struct output){
        .format = is_interactive(formats) ? FORMAT_TUI : FORMAT_TEXT,
        .formats = formats,
        .color = has_terminal() && !style_color_refused(),
        .pager = TRUE,
    };

    g_auto(GStrv) names = names_of(formats & ~FORMAT_TUI);
    g_autofree char *choices = g_strjoinv("|", names);
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_CALLBACK, set_format, "The form of the result",
         g_intern_string(choices)},
        {"stdio", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, set_format,
         "Print text, on a terminal too", NULL},
        {"tui", 0, G_OPTION_FLAG_NO_ARG | (formats & FORMAT_TUI ? 0 : G_OPTION_FLAG_HIDDEN),
         G_OPTION_ARG_CALLBACK, set_format, "Browse interactively (default on a terminal)", NULL},
        {"color", 0, 0, G_OPTION_ARG_CALLBACK, set_color,
         "Colour the text (default: on a terminal, unless NO_COLOR is set)", "auto|always|never"},
        {"stdio-color", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_CALLBACK, set_color, "", NULL},
        {"no-pager", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &output->pager,
         "Do not send text through $PAGER", NULL},
        {},
    };
    GOptionGroup *group =
        g_option_group_new("output", "Output Options:", "Show the output options", output, NULL);
    g_option_group_add_entries(group, entries);
    g_option_context_add_group(context, group);
}

static void start_pager(void)
{
    const char *command = g_getenv("PAGER") ?: "less";
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(command, NULL, &words, NULL))
        return;
    g_autofree char *program = g_find_program_in_path(words[0]);
    if (!program)
        return;

    /* Leave at once if the text fits, pass colours on, and cut long lines. */
    g_setenv("LESS", "FRSX", FALSE);
    g_setenv("LESSCHARSET", "utf-8", FALSE);
    pager = popen(command, "we"); // NOLINT(cert-env33-c): $PAGER is a shell command
    if (!pager)
        return;
    dup2(fileno(pager), STDOUT_FILENO);
    /* The pager owns the terminal: outlive it, or the shell's prompt would land on its screen. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGINT, SIG_IGN);
}

void output_begin(const struct output *output)
{
    static char buffer[1 << 16];
    progress_end();
    colored = output->color && output->format == FORMAT_TEXT;
    if (output->format == FORMAT_TEXT && isatty(STDOUT_FILENO) && locale_needs_ascii())
        stdout = ascii_stream_new(stdout);
    if (output->pager && output->format == FORMAT_TEXT && has_terminal())
        start_pager();
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
}

gboolean output_finish(GError **error)
{
    progress_end();
    gboolean written = fflush(stdout) == 0 && !ferror(stdout);
    if (pager) {
        close(STDOUT_FILENO);
        pclose(g_steal_pointer(&pager));
        return TRUE;
    }
    return written || errno == EPIPE || fail_errno(error, "cannot write the output");
}

void header_add(GStrvBuilder *lines, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *printable = text_printable(text);
    g_strv_builder_add(lines, printable);
}

void output_print_header(char **lines)
{
    for (char **line = lines; *line; line++) {
        output_styled(STYLE_DIM, "# %s", *line);
        putchar('\n');
    }
    output_styled(STYLE_DIM, "#");
    putchar('\n');
}

void output_print_notes(char **lines)
{
    for (char **line = lines; *line; line++)
        fprintf(stderr, "# %s\n", *line);
}

enum style style_of_percent(double percent)
{
    if (fabs(percent) >= 5)
        return STYLE_HOT;
    return fabs(percent) >= 0.5 ? STYLE_WARM : STYLE_PLAIN;
}

gboolean style_color_refused(void)
{
    const char *value = g_getenv("NO_COLOR");
    return value && *value;
}

void output_styled(enum style style, const char *format, ...)
{
    static const char *const codes[STYLE_COUNT] = {
        [STYLE_HOT] = "\033[31m",     [STYLE_WARM] = "\033[32m",   [STYLE_DIM] = "\033[2m",
        [STYLE_BOLD] = "\033[1m",     [STYLE_ACCENT] = "\033[36m", [STYLE_MARKED] = "\033[33m",
        [STYLE_SELECTED] = "\033[7m", [STYLE_BAR] = "\033[7m",
    };
    const char *code = colored ? codes[style] : NULL;
    if (code)
        fputs(code, stdout);
    va_list args;
    va_start(args, format);
    vprintf(format, args);
    va_end(args);
    if (code)
        fputs("\033[m", stdout);
}
