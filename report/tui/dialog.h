/* Small questions and answers over a view. The view draws itself again afterwards. */
#pragma once

#include <glib.h>

/* Reads a line on the bottom row, starting from `initial` or NULL. Escape gives NULL. */
char *tui_prompt(const char *label, const char *initial);

/* Asks for a percent limit; no text means 0. FALSE after Escape, or after showing an error. */
gboolean tui_ask_limit(double *percent);

/* Shows any text, wrapped and scrolling, until a key that does not scroll: help, or an error. */
void tui_show(const char *title, const char *text);

/* Shows a view's NULL-ended header lines. */
void tui_show_header(char **lines);

/* Shows `help` if `key` asks for it, and tells whether it did. */
gboolean tui_help_key(int key, const char *help);

/* The index that the user picks among the NULL-ended, printable `choices`, or -1. */
int tui_menu(const char *title, const char *const *choices, int initial);

/* Shows `text` on the bottom row at once, before slow work. */
void tui_busy(const char *text);
