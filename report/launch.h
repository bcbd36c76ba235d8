/* `lookback agent` and `lookback record` are another program, the only one with privileges. */
#pragma once

#include <glib.h>

/* Becomes the lookback-agent that lies beside this executable. Returns only if that fails. */
gboolean launch_agent(int argc, char **argv, GError **error);
