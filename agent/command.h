/* The command that `lookback record` runs. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Fails if `name` is no program, so that a typing mistake is told before anything is loaded. */
gboolean command_check(const char *name, GError **error);

/* Starts the command, which first stores its own pid in *announce unless that is NULL. */
gboolean command_start(char **argv, volatile uint32_t *announce, GPid *pid, GError **error);

/* As a shell gives it: 128 plus the number of a fatal signal. */
int command_exit_status(int wait_status);

/* The agent needs a descriptor for each CPU and event. Commands keep the limit as it was. */
void raise_descriptor_limit(void);
