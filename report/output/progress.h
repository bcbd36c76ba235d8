/* A line on stderr for long work. It shows only on a terminal, and after half a second. */
#pragma once

#include <stdint.h>

/* Cheap enough to call for each chunk of work. `total` is 0 if unknown. Main thread only. */
void progress_update(const char *what, uint64_t done, uint64_t total);

/* Wipes the line. Starting output or the TUI does so too. */
void progress_end(void);

/* Sends progress to `function` in place of stderr, or with NULL to stderr again. */
void progress_show_with(void (*function)(const char *text));
