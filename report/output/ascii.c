#include "report/output/ascii.h"

#include "report/output/width.h"

#include <langinfo.h>
#include <locale.h>

#define INCOMPLETE ((gunichar) - 2) /* from g_utf8_get_char_validated() */

/* What the views draw with, and in the same order its stand-ins. */
static const char drawn[] = "│┃─┌┐└┘├┤┬┴┼┏┗↑↓←→…▁▂▃▄▅▆▇█";
static const char stand_ins[] = "||-+++++++++++^v<>~__..::##";

gboolean locale_needs_ascii(void)
{
    locale_t locale = newlocale(LC_CTYPE_MASK, "", NULL);
    if (!locale)
        return FALSE;
    gboolean needs = !g_strv_contains((const char *[]){"UTF-8", "ANSI_X3.4-1968", NULL},
                                      nl_langinfo_l(CODESET, locale));
    freelocale(locale);
    return needs;
}

static void append_stand_in(GString *ascii, gunichar code, const char *character)
{
    const char *known = g_utf8_strchr(drawn, -1, code);
    if (known)
        g_string_append_c(ascii, stand_ins[g_utf8_pointer_to_offset(drawn, known)]);
    else
        g_string_append_len(ascii, "??", character_width(character));
}

size_t ascii_append(GString *ascii, const char *text, size_t length)
{
    const char *end = text + length;
    while (text < end) {
        gunichar code =
            *text & 0x80 ? g_utf8_get_char_validated(text, end - text) : (gunichar)*text;
        if (code == INCOMPLETE)
            break;
        if (code < 0x80 || !g_unichar_validate(code)) {
            g_string_append_c(ascii, code < 0x80 ? *text : '?');
            text++;
        } else {
            append_stand_in(ascii, code, text);
            text = g_utf8_next_char(text);
        }
    }
    return end - text;
}

struct stream {
    FILE *file;
    GString *pending;
};

static ssize_t write_ascii(void *cookie, const char *bytes, size_t size)
{
    struct stream *stream = cookie;
    GString *text = g_string_append_len(stream->pending, bytes, (gssize)size);
    g_autoptr(GString) ascii = g_string_new(NULL);
    g_string_erase(text, 0, (gssize)(text->len - ascii_append(ascii, text->str, text->len)));
    return fputs(ascii->str, stream->file) >= 0 && fflush(stream->file) == 0 ? (ssize_t)size : 0;
}

FILE *ascii_stream_new(FILE *file)
{
    struct stream *stream = g_new(struct stream, 1);
    *stream = (struct stream){file, g_string_new(NULL)};
    return fopencookie(stream, "w", (cookie_io_functions_t){.write = write_ascii});
}
