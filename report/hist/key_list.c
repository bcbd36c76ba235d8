/* Lists of sort keys, as -s takes them. */
#include "report/hist/keys.h"

#include "lib/base/error.h"
#include "lib/base/text.h"

char *sort_keys_help(void)
{
    GString *help = g_string_new("Sort Keys:");
    for (const struct sort_key *known = sort_key_table; known->name; known++)
        g_string_append_printf(help, "\n  %-14s %s", known->name, known->help);
    return g_string_free(help, FALSE);
}

static void refuse_key(const char *word, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const struct sort_key *known = sort_key_table; known->name; known++)
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", known->name);
    fail_usage(error, "unknown sort key '%s'; the keys are %s", word, names->str);
}

/* As in perf, the start of a name will do: "sym" is the first key that begins so. */
static gboolean parse_key(const char *word, struct sort_key *key, GError **error)
{
    if (g_str_has_prefix(word, LABEL_PREFIX) && word[strlen(LABEL_PREFIX)]) {
        g_autofree char *name = text_printable(word);
        *key = *sort_key_named(LABEL_PREFIX "KEY");
        key->name = g_intern_string(name);
        key->title = key->name + strlen(LABEL_PREFIX);
        return TRUE;
    }
    for (const struct sort_key *known = sort_key_table; known->name; known++) {
        if (!g_str_has_prefix(known->name, LABEL_PREFIX) &&
            !g_ascii_strncasecmp(known->name, word, strlen(word))) {
            *key = *known;
            return TRUE;
        }
    }
    refuse_key(word, error);
    return FALSE;
}

GArray *sort_keys_parse(const char *list, const char *defaults, GError **error)
{
    g_autofree char *whole = *list == '+' ? g_strjoin(",", defaults, list + 1, NULL) : NULL;
    g_auto(GStrv) words = g_strsplit_set(whole ?: list, ", \t\r\n", -1);
    g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(struct sort_key));
    for (char **word = words; *word; word++) {
        /* perf takes "overhead" for the order that rows have anyway. */
        if (!**word || g_str_equal(*word, "overhead"))
            continue;
        struct sort_key key;
        if (!parse_key(*word, &key, error))
            return NULL;
        if (sort_keys_find(keys, key.name) < 0)
            g_array_append_val(keys, key);
    }
    if (keys->len)
        return g_steal_pointer(&keys);
    refuse_key(list, error);
    return NULL;
}

int sort_keys_find(const GArray *keys, const char *name)
{
    for (guint i = 0; i < keys->len; i++) {
        if (g_str_equal(g_array_index(keys, struct sort_key, i).name, name))
            return (int)i;
    }
    return -1;
}

gboolean sort_keys_name_code(const GArray *keys)
{
    for (guint i = 0; i < keys->len; i++) {
        if (g_array_index(keys, struct sort_key, i).scope == SCOPE_FRAME)
            return TRUE;
    }
    return FALSE;
}

unsigned sort_keys_needs(const GArray *keys)
{
    unsigned needs = 0;
    for (guint i = 0; i < keys->len; i++)
        needs |= g_array_index(keys, struct sort_key, i).needs;
    return needs;
}
