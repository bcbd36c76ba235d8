#include "report/input/time.h"

#include "lib/base/error.h"
#include "lib/base/units.h"
#include "lib/segment/format.h"

#define SECOND ((int64_t)NS_PER_S)
#define MAX_SECONDS (MAX_TIME_NS / SECOND)
#define MAX_TEXT_LENGTH 200
/* An end that is only a time of day may lie this far ahead before it is taken for yesterday's. */
#define END_LEAD_NS (3600 * SECOND)

#define FRACTION "(?:[.,](?<fraction>\\d+))?"
#define EPOCH_PATTERN "^@(?<seconds>\\d{1,10})" FRACTION "$"
#define CALENDAR_PATTERN                                                               \
    "^(?:(?<word>today|yesterday)|(?<year>\\d{4})-(?<month>\\d\\d?)-(?<day>\\d\\d?))?" \
    "(?:(?:^|T|\\s+)(?<hour>\\d\\d?):(?<minute>\\d\\d)(?::(?<second>\\d\\d)" FRACTION  \
    ")?)?(?<!^)\\s*(?:(?<utc>Z|UTC|GMT)|(?<zone>[+-]\\d\\d(?::?\\d\\d)?|[A-Z]+(?:/[\\w+-]+)+))?$"

/* A time on the clocks of some zone. */
struct clock_time {
    GTimeZone *zone;
    gboolean has_date, has_clock;
    int64_t day; /* from 1970-01-01 */
    int64_t second, fraction_ns;
};

static void clock_time_clear(struct clock_time *time)
{
    g_clear_pointer(&time->zone, g_time_zone_unref);
}

#define auto_clock_time __attribute__((cleanup(clock_time_clear)))
#define DAY_SECONDS 86400

static GMatchInfo *match_pattern(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_steal_pointer(&match) : NULL;
}

/* NULL if the group did not match. */
static char *group_text(const GMatchInfo *match, const char *name)
{
    g_autofree char *text = g_match_info_fetch_named(match, name);
    return text && *text ? g_steal_pointer(&text) : NULL;
}

static int64_t group_number(const GMatchInfo *match, const char *name, int64_t absent)
{
    g_autofree char *digits = group_text(match, name);
    return digits ? g_ascii_strtoll(digits, NULL, 10) : absent;
}

static int64_t fraction_ns(const GMatchInfo *match)
{
    g_autofree char *digits = group_text(match, "fraction");
    int64_t ns = 0, scale = SECOND;
    for (const char *digit = digits; digit && *digit; digit++)
        ns += (*digit - '0') * (scale /= 10);
    return ns;
}

static int64_t day_in_zone(GTimeZone *zone, int64_t ns)
{
    int64_t seconds = ns / SECOND;
    int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, seconds);
    return (seconds + g_time_zone_get_offset(zone, interval)) / DAY_SECONDS;
}

static gboolean read_date(const GMatchInfo *match, int64_t now_ns, struct clock_time *time)
{
    g_autofree char *word = group_text(match, "word");
    int year = (int)group_number(match, "year", -1);
    time->has_date = word || year >= 0;
    if (year < 0) {
        time->day = day_in_zone(time->zone, now_ns) - (word && g_ascii_tolower(*word) == 'y');
        return TRUE;
    }
    g_autoptr(GDateTime) midnight = g_date_time_new_utc(
        year, (int)group_number(match, "month", 0), (int)group_number(match, "day", 0), 0, 0, 0);
    time->day = midnight ? g_date_time_to_unix(midnight) / DAY_SECONDS : 0;
    return midnight != NULL;
}

static gboolean read_clock_time(const char *text, int64_t now_ns, struct clock_time *time)
{
    g_autoptr(GMatchInfo) match = match_pattern(CALENDAR_PATTERN, text);
    if (!match)
        return FALSE;
    g_autofree char *utc = group_text(match, "utc");
    g_autofree char *zone = group_text(match, "zone");
    time->zone = utc    ? g_time_zone_new_utc()
                 : zone ? g_time_zone_new_identifier(zone)
                        : g_time_zone_new_local();
    int64_t hour = group_number(match, "hour", -1), minute = group_number(match, "minute", 0);
    int64_t second = group_number(match, "second", 0);
    time->has_clock = hour >= 0;
    time->second = (MAX(hour, 0) * 60 + minute) * 60 + second;
    time->fraction_ns = fraction_ns(match);
    return time->zone && minute < 60 && second <= 60 && time->second <= DAY_SECONDS &&
           read_date(match, now_ns, time);
}

/*
 * Where clocks go back, a time occurs twice; a start takes the first and an end the second, so that
 * the range holds all that could be meant. Where they go forward, it is the moment of the change.
 */
static int64_t moment_of(const struct clock_time *time, int64_t day, gboolean is_end)
{
    int64_t moments[2];
    for (int summer = 0; summer < 2; summer++) {
        gint64 local = day * DAY_SECONDS + time->second;
        int interval = g_time_zone_adjust_time(
            time->zone, summer ? G_TIME_TYPE_DAYLIGHT : G_TIME_TYPE_STANDARD, &local);
        moments[summer] = local - g_time_zone_get_offset(time->zone, interval);
    }
    int64_t seconds = is_end ? MAX(moments[0], moments[1]) : MIN(moments[0], moments[1]);
    return CLAMP(seconds, -MAX_SECONDS, MAX_SECONDS) * SECOND + time->fraction_ns;
}

/* `anchor_ns` is the start, if this is an end and the start had a time of day. */
static int64_t place(const struct clock_time *time, int64_t now_ns, gboolean is_end,
                     const int64_t *anchor_ns)
{
    int64_t latest_ns = now_ns + (is_end ? END_LEAD_NS : 0), day = time->day;
    if (time->has_date)
        return moment_of(time, day, is_end);
    if (anchor_ns) {
        day = day_in_zone(time->zone, *anchor_ns);
        day +=
            moment_of(time, day, TRUE) < *anchor_ns && moment_of(time, day + 1, FALSE) <= latest_ns;
    } else {
        for (day++; moment_of(time, day, FALSE) > latest_ns;)
            day--;
    }
    return moment_of(time, day, is_end);
}

static gboolean read_relative_or_epoch(char *text, int64_t now_ns, int64_t *ns)
{
    if (*text == '@') {
        g_autoptr(GMatchInfo) match = match_pattern(EPOCH_PATTERN, text);
        if (match)
            *ns = MIN(group_number(match, "seconds", 0), MAX_SECONDS) * SECOND + fraction_ns(match);
        return match != NULL;
    }
    g_autofree char *lower = g_ascii_strdown(text + (*text == '-'), -1);
    if (g_str_has_suffix(lower, " ago"))
        lower[strlen(lower) - strlen(" ago")] = '\0';
    uint64_t before_ns = 0;
    if (!g_str_equal(lower, "now") && !duration_parse(lower, 0, &before_ns, NULL))
        return FALSE;
    *ns = now_ns - (int64_t)MIN(before_ns, MAX_TIME_NS);
    return TRUE;
}

struct parsed_time {
    int64_t ns;
    gboolean has_clock;
};

/* `since` is NULL when the start itself is parsed. */
static gboolean parse(const char *typed, int64_t now_ns, const struct parsed_time *since,
                      struct parsed_time *parsed)
{
    if (strlen(typed) > MAX_TEXT_LENGTH)
        return FALSE;
    g_autofree char *text = g_strstrip(g_strdup(typed));
    auto_clock_time struct clock_time time = {};
    if (read_relative_or_epoch(text, now_ns, &parsed->ns))
        return TRUE;
    if (!read_clock_time(text, now_ns, &time))
        return FALSE;
    parsed->ns = place(&time, now_ns, since != NULL, since && since->has_clock ? &since->ns : NULL);
    parsed->has_clock = time.has_clock;
    return TRUE;
}

static gboolean fail_time(GError **error, const char *prefix, const char *option, const char *text)
{
    return fail_usage(error,
                      "%s%s: '%.*s' is not a time. Write one as 90s, 1h30m, \"2 hours ago\", now, "
                      "yesterday, 03:00, \"2027-01-02 03:00\", 2027-01-02T03:00:00+01:00 or "
                      "@1798858800",
                      prefix, option, MAX_TEXT_LENGTH, text);
}

gboolean time_range_parse(struct time_range_text text, int64_t now_ns, int64_t *since_ns,
                          int64_t *until_ns, GError **error)
{
    struct parsed_time since = {INT64_MIN, FALSE}, until = {INT64_MAX, FALSE};
    if (text.since && !parse(text.since, now_ns, NULL, &since))
        return fail_time(error, text.option_prefix, "since", text.since);
    if (text.until && !parse(text.until, now_ns, &since, &until))
        return fail_time(error, text.option_prefix, "until", text.until);
    if (since.ns >= until.ns) {
        g_autofree char *start = time_format(since.ns, "%F %T %Z");
        g_autofree char *end = time_format(until.ns, "%F %T %Z");
        return fail_usage(error, "%ssince (%s) is not before %suntil (%s)", text.option_prefix,
                          start, text.option_prefix, end);
    }
    *since_ns = since.ns;
    *until_ns = until.ns;
    return TRUE;
}

char *time_format(int64_t ns, const char *format)
{
    g_autoptr(GDateTime) epoch = g_date_time_new_from_unix_utc(0);
    g_autoptr(GDateTime) utc = g_date_time_add(epoch, ns / (int64_t)NS_PER_US);
    g_autoptr(GDateTime) local = g_date_time_to_local(utc);
    return g_date_time_format(local, format);
}

char *time_format_span(int64_t start_ns, int64_t end_ns)
{
    g_autofree char *start_day = time_format(start_ns, "%F");
    g_autofree char *end_day = time_format(end_ns, "%F");
    g_autofree char *start_zone = time_format(start_ns, "%z");
    g_autofree char *end_zone = time_format(end_ns, "%z");
    g_autofree char *start =
        time_format(start_ns, g_str_equal(start_zone, end_zone) ? "%F %T" : "%F %T %Z");
    g_autofree char *end =
        time_format(end_ns, g_str_equal(start_day, end_day) ? "%T %Z" : "%F %T %Z");
    g_autofree char *length = duration_format((uint64_t)end_ns - start_ns);
    return g_strdup_printf("%s to %s (%s)", start, end, length);
}
