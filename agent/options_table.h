/* The options as data: one row serves the command line, the config file and --help. */
#pragma once

#include "agent/options.h"

struct option_row {
    const char *name;
    char letter;
    const char *argument; /* its name in --help; NULL for a switch, whose value is "true" */
    gboolean (*set)(void *field, const char *value, const struct option_row *row, GError **error);
    size_t field;               /* its offset in struct options */
    const char *agent_default;  /* NULL if it has none */
    const char *record_default; /* NULL if it is the agent's */
    uint64_t least, most;       /* for numbers; 0 is no limit */
    uint64_t bare_unit_ns;      /* for durations */
    const char *help;           /* NULL hides it */
};

/* Ends with a row that has no name. */
extern const struct option_row option_rows[];

const struct option_row *option_row_find(const char *name);
const char *option_row_default(const struct option_row *row, gboolean record);
gboolean option_row_apply(const struct option_row *row, struct options *options, const char *value,
                          GError **error);

/* The name that `typed` most resembles, or NULL if none is close. */
const char *option_row_suggest(const char *typed);

/* One use of an option. */
struct setting {
    const struct option_row *row;
    char *value;
    char *place; /* for messages: "--freq", or "agent.conf:3: freq" */
};

GArray *settings_new(void);
/* Takes `place`. */
void settings_add(GArray *settings, const struct option_row *row, const char *value, char *place);

/* Adds a setting for each line of a config file. */
gboolean settings_read_file(GArray *settings, const char *path, GError **error);
