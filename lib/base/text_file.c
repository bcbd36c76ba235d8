#include "lib/base/text_file.h"

#include "lib/base/error.h"
#include "lib/base/units.h"

#include <stdio.h>

static gboolean read_all(const char *path, GString *text, size_t max_bytes, GError **error)
{
    FILE *file = fopen(path, "re");
    char block[BUFSIZ];

    if (!file)
        return fail_errno(error, "cannot read %s", path);
    while (text->len <= max_bytes && !feof(file) && !ferror(file))
        g_string_append_len(text, block, (gssize)fread(block, 1, sizeof(block), file));
    gboolean done = !ferror(file) || fail_errno(error, "cannot read %s", path);
    fclose(file);
    return done;
}

/* In place and in one pass: g_string_replace() moves the rest of the text for each match. */
static void clean(char *text)
{
    const char *from = text;

    while (*from) {
        if (*from == *BYTE_ORDER_MARK && g_str_has_prefix(from, BYTE_ORDER_MARK)) {
            from += strlen(BYTE_ORDER_MARK);
        } else if (*from == '\r') {
            *text++ = '\n';
            from += from[1] == '\n' ? 2 : 1;
        } else {
            *text++ = *from++;
        }
    }
    *text = '\0';
}

char *text_file_read(const char *path, size_t max_bytes, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (!read_all(path, text, max_bytes, error))
        return NULL;
    if (text->len > max_bytes) {
        g_autofree char *limit = size_format(max_bytes);
        fail_usage(error, "%s: longer than the limit of %s", path, limit);
        return NULL;
    }
    if (!g_utf8_validate_len(text->str, text->len, NULL)) {
        fail_usage(error, "%s: not UTF-8 text; save it as UTF-8", path);
        return NULL;
    }
    clean(text->str);
    return g_string_free(g_steal_pointer(&text), FALSE);
}
