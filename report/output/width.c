#include "report/output/width.h"

#include <string.h>

int character_width(const char *character)
{
    if (!(*character & 0x80))
        return 1;
    gunichar code = g_utf8_get_char(character);
    if (g_unichar_iszerowidth(code))
        return 0;
    return g_unichar_iswide(code) ? 2 : 1;
}

int text_width(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

const char *text_skip_columns(const char *text, int columns)
{
    while (*text && (columns -= character_width(text)) >= 0)
        text = g_utf8_next_char(text);
    return text;
}

static void append_spaces(GString *line, int count)
{
    if (count <= 0)
        return;
    g_string_set_size(line, line->len + count);
    memset(line->str + line->len - count, ' ', count);
}

void text_append_padded(GString *line, const char *text, int columns)
{
    g_string_append(line, text);
    append_spaces(line, columns - text_width(text));
}

void text_append_fitted(GString *line, const char *text, int columns)
{
    if (columns <= 0)
        return;
    gsize start = line->len;
    if (*text_skip_columns(text, columns)) {
        g_string_append_len(line, text, text_skip_columns(text, columns - 1) - text);
        g_string_append(line, "…");
    } else {
        g_string_append(line, text);
    }
    append_spaces(line, columns - text_width(line->str + start));
}
