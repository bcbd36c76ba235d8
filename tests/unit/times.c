#include "report/input/time.h"

#include <setjmp.h>

#include <cmocka.h>

static int64_t utc(const char *text)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, zone);
    return (g_date_time_to_unix(time) * 1000000 + g_date_time_get_microsecond(time)) * 1000;
}

/* What is expected is in UTC; NULL is an open end. */
struct example {
    const char *since, *until, *expected_since, *expected_until;
};

static void check(const char *zone, const char *now, const struct example *examples)
{
    g_setenv("TZ", zone, TRUE);
    for (const struct example *e = examples; e->since || e->until; e++) {
        int64_t since_ns = 0, until_ns = 0;
        time_range_parse((struct time_range_text){e->since, e->until, "--"}, utc(now), &since_ns,
                         &until_ns, NULL);
        if (since_ns != (e->expected_since ? utc(e->expected_since) : INT64_MIN) ||
            until_ns != (e->expected_until ? utc(e->expected_until) : INT64_MAX))
            fail_msg("'%s' to '%s' gave %ld to %ld", e->since, e->until, since_ns, until_ns);
    }
}

static void every_form(void **state)
{
    (void)state;
    check("Asia/Kolkata", "2027-01-02T09:00:00",
          (const struct example[]){
              {"1h", "90s", "2027-01-02T08:00:00", "2027-01-02T08:58:30"},
              {"1h30m", "now", "2027-01-02T07:30:00", "2027-01-02T09:00:00"},
              {" 2 hours ago\r\n", "-5m", "2027-01-02T07:00:00", "2027-01-02T08:55:00"},
              {"yesterday", "Today", "2026-12-31T18:30:00", "2027-01-01T18:30:00"},
              {"yesterday 3:00", NULL, "2026-12-31T21:30:00", NULL},
              {"03:00", "03:30:15", "2027-01-01T21:30:00", "2027-01-01T22:00:15"},
              {"2027-01-02 03:00", "2027-01-03", "2027-01-01T21:30:00", "2027-01-02T18:30:00"},
              {"2027-01-02T03:00:00Z", "2027-01-02t03:00:00.25-08:00", "2027-01-02T03:00:00",
               "2027-01-02T11:00:00.25"},
              {"03:00 UTC", "2027-01-02 06:00 Europe/Berlin", "2027-01-02T03:00:00",
               "2027-01-02T05:00:00"},
              {"@1798858800", "@1798858800.5", "2027-01-02T03:00:00", "2027-01-02T03:00:00.5"},
              {}});
}

static void a_time_of_day_finds_its_day(void **state)
{
    (void)state;
    check("UTC", "2027-01-02T03:15:00",
          (const struct example[]){
              {"23:00", "01:00", "2027-01-01T23:00:00", "2027-01-02T01:00:00"},
              {"03:00", "03:30", "2027-01-02T03:00:00", "2027-01-02T03:30:00"},
              {"03:00", "09:00", "2027-01-02T03:00:00", "2027-01-02T09:00:00"},
              {"14:00", "24:00", "2027-01-01T14:00:00", "2027-01-02T00:00:00"},
              {"2026-12-24 03:00", "03:30", "2026-12-24T03:00:00", "2026-12-24T03:30:00"},
              {"3d", "03:00", "2026-12-30T03:15:00", "2027-01-02T03:00:00"},
              {NULL, "23:00", NULL, "2027-01-01T23:00:00"},
              {NULL, "03:16", NULL, "2027-01-02T03:16:00"},
              {}});
}

static void daylight_saving_time(void **state)
{
    (void)state;
    check("Europe/Berlin", "2026-10-25T08:00:00",
          (const struct example[]){
              {"02:15", "02:45", "2026-10-25T00:15:00", "2026-10-25T01:45:00"},
              {"01:00", "04:00", "2026-10-24T23:00:00", "2026-10-25T03:00:00"},
              {"yesterday", "1d", "2026-10-23T22:00:00", "2026-10-24T08:00:00"},
              {"2026-03-29 02:30", "04:00", "2026-03-29T01:00:00", "2026-03-29T02:00:00"},
              {}});
    g_autofree char *span =
        time_format_span(utc("2026-10-25T00:30:00"), utc("2026-10-25T01:30:00"));
    assert_string_equal(span, "2026-10-25 02:30:00 CEST to 02:30:00 CET (1h)");
}

static char *refusal(const char *since, const char *until)
{
    int64_t ns;
    g_autoptr(GError) error = NULL;
    if (time_range_parse((struct time_range_text){since, until, "--base-"},
                         utc("2027-01-02T09:00:00"), &ns, &ns, &error))
        fail_msg("'%s' was taken for a time", since);
    return g_strdup(error->message);
}

static void bad_times_name_themselves(void **state)
{
    (void)state;
    g_setenv("TZ", "UTC", TRUE);
    const char *bad[] = {"",       "5", "1h30", "2027-02-30", "25:00", "03:60",           "UTC",
                         "+01:00", "@", "@1e9", "03:00 pm",   "ago",   "03:00 Mars/Base", "\xff"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_autofree char *message = refusal(bad[i], NULL);
        g_autofree char *start = g_strdup_printf("--base-since: '%s' is not a time", bad[i]);
        assert_true(g_str_has_prefix(message, start));
    }
    g_autofree char *reversed = refusal("03:30", "03:00");
    assert_string_equal(reversed, "--base-since (2027-01-02 03:30:00 UTC) is not before "
                                  "--base-until (2027-01-02 03:00:00 UTC)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form),
        cmocka_unit_test(a_time_of_day_finds_its_day),
        cmocka_unit_test(daylight_saving_time),
        cmocka_unit_test(bad_times_name_themselves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
