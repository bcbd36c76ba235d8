/* JSON on stdout. Build it with jansson, from printable names: it refuses invalid UTF-8. */
#pragma once

#include <glib.h>
#include <jansson.h>

/* Prints `document` and a newline, and takes the caller's reference. */
void json_print(json_t *document);

/*
 * For a document too large to build whole, whose brackets and commas the caller prints. Each takes
 * the caller's reference. The second leaves out the object's braces.
 */
void json_print_value(json_t *value);
void json_print_members(json_t *object);

/* Prints printable `text`, which has no control character to escape, as a string. */
void json_print_text(const char *text);

/* An array of the NULL-ended `strings`. */
json_t *json_strings(char **strings);
