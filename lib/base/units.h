/* Durations and sizes, as users type and read them. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL
#define NS_PER_MINUTE (60 * NS_PER_S)
#define NS_PER_HOUR (60 * NS_PER_MINUTE)
#define NS_PER_DAY (24 * NS_PER_HOUR)

/* "250us", "90s", "1h30m", "7d". A bare number counts in `bare_unit_ns`; 0 refuses one. */
gboolean duration_parse(const char *text, uint64_t bare_unit_ns, uint64_t *ns, GError **error);
char *duration_format(uint64_t ns);

/* "4096", "512K", "1G", in powers of 1024. */
gboolean size_parse(const char *text, uint64_t *bytes, GError **error);
char *size_format(uint64_t bytes);
