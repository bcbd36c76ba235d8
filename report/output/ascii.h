/*
 * For a terminal whose locale has another encoding than UTF-8. It would show each byte of a
 * character in a column of its own, and obey some as controls, so it is sent only ASCII.
 */
#pragma once

#include <glib.h>
#include <stdio.h>

/* FALSE in the C locale too, which is what sudo and containers leave on a UTF-8 terminal. */
gboolean locale_needs_ascii(void);

/* Appends `length` bytes of UTF-8, as ASCII of the same width. Leaves, and counts, a last part of a
 * character. */
size_t ascii_append(GString *ascii, const char *text, size_t length);

/* A stream that passes what is written on to `file`, as ASCII. It is never freed. */
FILE *ascii_stream_new(FILE *file);
