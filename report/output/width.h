/* Printable UTF-8 text, measured in a terminal's columns. */
#pragma once

#include <glib.h>

/* Of the first character: 0, 1 or 2. */
int character_width(const char *character);
int text_width(const char *text);

/* The end of the longest start of `text` that fits in `columns`. */
const char *text_skip_columns(const char *text, int columns);

/* Appends `text` and spaces up to `columns`. Longer text is appended whole. */
void text_append_padded(GString *line, const char *text, int columns);

/* Appends exactly `columns`: padded, or cut and ended with an ellipsis. */
void text_append_fitted(GString *line, const char *text, int columns);
