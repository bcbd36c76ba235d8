/* Sort keys. Each is one row of the table in keys.c. */
#pragma once

#include "report/hist/dataset.h"

#define LABEL_PREFIX "label:"
#define KEY_TEXT_NONE "[none]"
#define KEY_TEXT_OTHER "[other]"

/* What a key's value depends on, and so how seldom it must be worked out. */
enum key_scope {
    SCOPE_TASK,
    SCOPE_SAMPLE,
    SCOPE_FRAME, /* the leaf frame or, for children, a caller */
    SCOPE_COUNT,
};

/* One frame of one sample. */
struct point {
    const struct sample *sample;
    frame_id frame;
};

struct key_query {
    struct dataset *dataset;
    const struct sort_key *key;
    struct point point;
};

struct sort_key {
    const char *name, *title;
    enum key_scope scope;
    unsigned needs;
    const char *(*text)(const struct key_query *query);
    /* For a key whose text is costly: a number that tells its values apart. */
    uint64_t (*identity)(const struct key_query *query);
    const char *help;
};

/* Ended by a key with no name. */
extern const struct sort_key sort_key_table[];

/* Parses "comm,dso" or, to add to `defaults`, "+dso". Returns an array of struct sort_key. */
GArray *sort_keys_parse(const char *list, const char *defaults, GError **error);

/* A key of the table; `name` must be one. */
const struct sort_key *sort_key_named(const char *name);

/* "FUNCTION FILE:LINE", for call graphs. It is not in the table. */
extern const struct sort_key sort_key_call_site;

/* A section for --help. */
char *sort_keys_help(void);

/* The place of the key called `name` in an array of keys, or -1. */
int sort_keys_find(const GArray *keys, const char *name);
unsigned sort_keys_needs(const GArray *keys);
/* Whether any of them depends on the frame. */
gboolean sort_keys_name_code(const GArray *keys);

/* Printable, and owned by the dataset. */
const char *sort_key_text(const struct sort_key *key, struct dataset *dataset, struct point point);
uint64_t sort_key_identity(const struct sort_key *key, struct dataset *dataset, struct point point);

/* What goes before the text in a table: "[k] " or "[.] " for a symbol, else "". */
const char *sort_key_tag(const struct sort_key *key, struct dataset *dataset, struct point point);
