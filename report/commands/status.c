#include "lib/base/error.h"
#include "lib/model/folder.h"
#include "report/command.h"
#include "report/output/options.h"
#include "report/output/output.h"
#include "report/status/overview.h"

#define SUMMARY "Show whether the agent runs, what it has stored and what it costs"

static gboolean run([[maybe_unused]] int argc, char **argv, GError **error)
{
    g_autofree char *folder = NULL;
    gboolean check = FALSE;
    const GOptionEntry entries[] = {
        {"input", 'i', 0, G_OPTION_ARG_FILENAME, &folder,
         "The output folder [./" FOLDER_RECORD_DEFAULT ", else " FOLDER_AGENT_DEFAULT "]", "DIR"},
        {"check", 0, 0, G_OPTION_ARG_NONE, &check,
         "Fail unless the agent is running and storing its windows", NULL},
        {},
    };
    g_autoptr(GOptionContext) context = options_new(NULL, SUMMARY ".",
                                                    "  lookback status\n"
                                                    "  lookback status --check --format json\n",
                                                    entries);
    struct output output;
    output_add_options(&output, context, FORMAT_TEXT | FORMAT_JSON);
    g_auto(GStrv) arguments = options_parse(context, argv, 0, error);
    if (!arguments)
        return FALSE;
    if (!folder)
        folder =
            g_strdup(g_file_test(FOLDER_RECORD_DEFAULT, G_FILE_TEST_IS_DIR) ? FOLDER_RECORD_DEFAULT
                                                                            : FOLDER_AGENT_DEFAULT);
    g_autoptr(overview) overview = overview_load(folder, error);
    if (!overview)
        return FALSE;

    output.pager = FALSE;
    output_begin(&output);
    (output.format == FORMAT_JSON ? overview_print_json : overview_print_text)(overview);
    if (check && overview->state != AGENT_RUNNING)
        return fail(error, "the agent of %s is %s", overview->folder,
                    agent_state_name(overview->state));
    return TRUE;
}

const struct command command_status = {.name = "status", .summary = SUMMARY, .run = run};
