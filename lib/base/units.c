#include "lib/base/units.h"

#include "lib/base/error.h"

#include <inttypes.h>
#include <string.h>

#define MAX_SPELLINGS 5

struct unit {
    uint64_t scale;
    const char *spellings[MAX_SPELLINGS];
};

static const struct unit time_units[] = {
    {1, {"ns", "nsec"}},
    {NS_PER_US, {"us", "usec", "µs"}},
    {NS_PER_MS, {"ms", "msec"}},
    {NS_PER_S, {"s", "sec", "secs", "second", "seconds"}},
    {NS_PER_MINUTE, {"m", "min", "mins", "minute", "minutes"}},
    {NS_PER_HOUR, {"h", "hr", "hrs", "hour", "hours"}},
    {NS_PER_DAY, {"d", "day", "days"}},
    {7 * NS_PER_DAY, {"w", "week", "weeks"}},
    {},
};

static const struct unit size_units[] = {
    {1, {"", "b", "bytes"}},
    {1ULL << 10, {"k", "kb", "ki", "kib"}},
    {1ULL << 20, {"m", "mb", "mi", "mib"}},
    {1ULL << 30, {"g", "gb", "gi", "gib"}},
    {1ULL << 40, {"t", "tb", "ti", "tib"}},
    {},
};

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t");
}

static uint64_t unit_scale(const struct unit *units, const char *name, size_t length)
{
    for (; units->scale; units++)
        for (int i = 0; i < MAX_SPELLINGS && units->spellings[i]; i++)
            if (strlen(units->spellings[i]) == length &&
                g_ascii_strncasecmp(units->spellings[i], name, length) == 0)
                return units->scale;
    return 0;
}

/* Reads a decimal number and its unit, and leaves `cursor` at what follows them. */
static gboolean read_term(const char **cursor, const struct unit *units, uint64_t bare_scale,
                          long double *value)
{
    const char *at = *cursor;
    long double digits = 0, divisor = 1;
    gboolean any_digit = FALSE, in_fraction = FALSE;
    for (; g_ascii_isdigit(*at) || (*at == '.' && !in_fraction); at++) {
        if (*at == '.') {
            in_fraction = TRUE;
            continue;
        }
        digits = digits * 10 + (*at - '0');
        divisor *= in_fraction ? 10 : 1;
        any_digit = TRUE;
    }
    at = skip_spaces(at);
    size_t length = strcspn(at, "0123456789. \t");
    if (units == time_units && length == 1 && *at == 'M')
        return FALSE; /* months to some, minutes to others */
    gboolean bare = bare_scale && !*at;
    uint64_t scale = bare ? bare_scale : unit_scale(units, at, length);
    *value = digits * scale / divisor;
    *cursor = skip_spaces(at + length);
    return any_digit && scale;
}

gboolean duration_parse(const char *text, uint64_t bare_unit_ns, uint64_t *ns, GError **error)
{
    const char *cursor = skip_spaces(text);
    long double total = 0;
    do {
        long double term;
        if (!read_term(&cursor, time_units, bare_unit_ns, &term))
            return fail_usage(error, "'%s' is not a duration; write one as 250us, 90s, 1h30m or 7d",
                              text);
        total += term;
        bare_unit_ns = 0; /* "1h30" could mean minutes or seconds */
    } while (*cursor);
    if (!(total <= INT64_MAX))
        return fail_usage(error, "'%s' is too long; the limit is 292 years", text);
    *ns = (uint64_t)total;
    return TRUE;
}

static char *format_pair(uint64_t ns, uint64_t major, char major_name, uint64_t minor,
                         char minor_name)
{
    uint64_t rest = ns % major / minor;
    if (!rest)
        return g_strdup_printf("%" PRIu64 "%c", ns / major, major_name);
    return g_strdup_printf("%" PRIu64 "%c%" PRIu64 "%c", ns / major, major_name, rest, minor_name);
}

/* Three significant digits, with a point in every locale. */
static char *format_scaled(double value, const char *unit)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(digits, sizeof(digits), value < 999.5 ? "%.3g" : "%.0f", value);
    return g_strconcat(digits, unit, NULL);
}

char *duration_format(uint64_t ns)
{
    if (ns >= NS_PER_DAY)
        return format_pair(ns, NS_PER_DAY, 'd', NS_PER_HOUR, 'h');
    if (ns >= NS_PER_HOUR)
        return format_pair(ns, NS_PER_HOUR, 'h', NS_PER_MINUTE, 'm');
    if (ns >= NS_PER_MINUTE)
        return format_pair(ns, NS_PER_MINUTE, 'm', NS_PER_S, 's');
    if (ns >= NS_PER_S || ns == 0)
        return format_scaled((double)ns / NS_PER_S, "s");
    if (ns >= NS_PER_MS)
        return format_scaled((double)ns / NS_PER_MS, "ms");
    if (ns >= NS_PER_US)
        return format_scaled((double)ns / NS_PER_US, "us");
    return format_scaled((double)ns, "ns");
}

gboolean size_parse(const char *text, uint64_t *bytes, GError **error)
{
    const char *cursor = skip_spaces(text);
    long double value;
    if (!read_term(&cursor, size_units, 0, &value) || *cursor)
        return fail_usage(error, "'%s' is not a size; write one as 4096, 512K, 100M or 1.5G", text);
    if (!(value <= INT64_MAX))
        return fail_usage(error, "'%s' is too large", text);
    *bytes = (uint64_t)value;
    return TRUE;
}

char *size_format(uint64_t bytes)
{
    static const char *const names[] = {"B", "K", "M", "G", "T"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1024 && unit + 1 < G_N_ELEMENTS(names); unit++)
        value /= 1024;
    return format_scaled(value, names[unit]);
}
