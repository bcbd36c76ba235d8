/* Small text files, as people and their editors save them. */
#pragma once

#include <glib.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/*
 * The file's text, without a byte-order mark and with "\n" for every kind of line end. It may be a
 * pipe. What is too long or not UTF-8 is a usage error. No error quotes the text.
 */
char *text_file_read(const char *path, size_t max_bytes, GError **error);
