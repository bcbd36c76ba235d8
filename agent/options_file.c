/*
 * The config file: a line "NAME = VALUE" for each option. GKeyFile would drop all but the last
 * `label`, and has no line numbers for messages.
 */
#include "agent/options_table.h"

#include "lib/base/error.h"
#include "lib/base/text_file.h"

#include <string.h>

#define MAX_CONFIG_BYTES (64 * 1024UL)
#define NO_BREAK_SPACE "\u00a0" /* as pasted from a web page */

static void setting_clear(void *data)
{
    struct setting *setting = data;
    g_free(setting->value);
    g_free(setting->place);
}

GArray *settings_new(void)
{
    GArray *settings = g_array_new(FALSE, FALSE, sizeof(struct setting));
    g_array_set_clear_func(settings, setting_clear);
    return settings;
}

void settings_add(GArray *settings, const struct option_row *row, const char *value, char *place)
{
    struct setting setting = {.row = row, .value = g_strdup(value)};
    setting.place = place;
    g_array_append_val(settings, setting);
}

/* Drops a trailing comment and the quotes around a value. NULL if a quote is not closed. */
static char *bare_value(char *value)
{
    if (*value == '"' || *value == '\'') {
        char *end = strchr(value + 1, *value);
        if (!end)
            return NULL;
        *end = '\0';
        const char *rest = g_strchug(end + 1);
        return !*rest || *rest == '#' ? value + 1 : NULL;
    }
    for (char *at = value; *at; at++) {
        if (*at == '#' && (at == value || g_ascii_isspace(at[-1]))) {
            *at = '\0';
            break;
        }
    }
    return g_strchomp(value);
}

static const struct option_row *find_key(const char *typed, GError **error)
{
    g_autofree char *key = g_strdelimit(g_ascii_strdown(typed + strspn(typed, "-"), -1), "_", '-');
    const struct option_row *row = option_row_find(key);
    if (row && row->set)
        return row;
    const char *suggestion = option_row_suggest(key);
    if (row)
        fail_usage(error, "'%s' is for the command line only", typed);
    else if (suggestion)
        fail_usage(error, "unknown option '%s'; did you mean '%s'?", typed, suggestion);
    else
        fail_usage(error, "unknown option '%s'; `lookback agent --help` lists them", typed);
    return NULL;
}

static gboolean read_line(GArray *settings, char *line, const char *place, GError **error)
{
    if (!*g_strstrip(line) || *line == '#' || *line == ';')
        return TRUE;
    size_t key_length = strcspn(line, "= \t");
    g_autofree char *key = g_strndup(line, key_length);
    const struct option_row *row = find_key(key, error);
    if (!row)
        return FALSE;
    char *rest = g_strchug(line + key_length);
    const char *value = bare_value(*rest == '=' ? g_strchug(rest + 1) : rest);
    if (!value)
        return fail_usage(error, "the quotes must enclose the whole value of '%s'", key);
    if (!*value && row->argument)
        return fail_usage(error, "write '%s = %s'", row->name, row->argument);
    settings_add(settings, row, *value ? value : "true",
                 g_strdup_printf("%s: %s", place, row->name));
    return TRUE;
}

gboolean settings_read_file(GArray *settings, const char *path, GError **error)
{
    g_autofree char *text = text_file_read(path, MAX_CONFIG_BYTES, error);
    if (!text)
        return FALSE;
    g_autoptr(GString) spaced = g_string_new(text);
    g_string_replace(spaced, NO_BREAK_SPACE, " ", 0);
    g_auto(GStrv) lines = g_strsplit(spaced->str, "\n", -1);
    for (int i = 0; lines[i]; i++) {
        g_autofree char *place = g_strdup_printf("%s:%d", path, i + 1);
        if (!read_line(settings, lines[i], place, error)) {
            g_prefix_error(error, "%s: ", place);
            return FALSE;
        }
    }
    return TRUE;
}
