#include "report/command.h"
#include "report/output/options.h"

#include <stdio.h>

static gboolean run([[maybe_unused]] int argc, char **argv, GError **error)
{
    g_autoptr(GOptionContext) context =
        options_new(NULL, "Print Lookback's version.", "  lookback version\n", NULL);
    g_auto(GStrv) arguments = options_parse(context, argv, 0, error);
    if (arguments)
        puts("lookback " LOOKBACK_VERSION);
    return arguments != NULL;
}

const struct command command_version = {"version", "Print the version", run};
