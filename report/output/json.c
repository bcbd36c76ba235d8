#include "report/output/json.h"

#include <stdio.h>
#include <string.h>

static int write_piece(const char *piece, size_t size, void *)
{
    return fwrite_unlocked(piece, 1, size, stdout) == size ? 0 : -1;
}

static void dump(json_t *value, size_t flags)
{
    json_dump_callback(value, write_piece, NULL, JSON_REAL_PRECISION(15) | flags);
    json_decref(value);
}

void json_print(json_t *document)
{
    dump(document, 0);
    putchar('\n');
}

void json_print_value(json_t *value)
{
    dump(value, JSON_ENCODE_ANY);
}

void json_print_members(json_t *object)
{
    dump(object, JSON_EMBED);
}

/* jansson allocates for each value that it prints, which a long report would feel.
 */
void json_print_text(const char *text)
{
    putchar_unlocked('"');
    for (;;) {
        size_t plain = strcspn(text, "\"\\");
        fwrite_unlocked(text, 1, plain, stdout);
        text += plain;
        if (!*text)
            break;
        putchar_unlocked('\\');
        putchar_unlocked(*text++);
    }
    putchar_unlocked('"');
}

json_t *json_strings(char **strings)
{
    json_t *array = json_array();
    for (char **string = strings; *string; string++)
        json_array_append_new(array, json_string(*string));
    return array;
}
