/* URLs and credentials. Nothing here connects. */
#include "lib/base/error.h"
#include "lib/base/file_bytes.h"
#include "report/fleet/address.h"
#include "report/fleet/tables.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static int clear_environment(void **)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        if (g_str_has_prefix(*name, "LOOKBACK_CLICKHOUSE_"))
            g_unsetenv(*name);
    }
    return 0;
}

static void urls_give_endpoints(void **)
{
    const char *const cases[][3] = {
        {"clickhouse://db.invalid/a", "http://db.invalid:8123/", "a"},
        {"clickhouses://db.invalid/A_1/", "https://db.invalid:8443/", "A_1"},
        {"clickhouse://[::1]:9/a", "http://[::1]:9/", "a"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(address) address = address_parse(cases[i][0], NULL, NULL);
        assert_string_equal(address->endpoint, cases[i][1]);
        assert_string_equal(address->database, cases[i][2]);
    }
}

static void bad_urls_are_refused_unquoted(void **)
{
    const char *const urls[] = {
        "http://secret/a",           "clickhouse://secret",         "clickhouse://secret/",
        "clickhouse:///secret",      "clickhouse://h:secret/a",     "clickhouse://u:secret@h/a",
        "clickhouse://u:secret/@h/", "clickhouse://h/a?key=secret", "clickhouse://h/secret'--",
        "clickhouse://h/secret%26x", "clickhouse://h/secret/b",     "clickhouse://secret:99999/a",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(urls); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(address_parse(urls[i], NULL, &error));
        assert_int_equal(error_exit_status(error), 2);
        assert_null(strstr(error->message, "secret"));
    }
}

static gboolean accepts(const char *url)
{
    g_autoptr(address) address = address_parse(url, NULL, NULL);
    return address != NULL;
}

static void password_needs_tls_or_loopback(void **)
{
    g_setenv("LOOKBACK_CLICKHOUSE_PASSWORD", "secret", TRUE);
    assert_false(accepts("clickhouse://db.invalid/a"));
    assert_false(accepts("clickhouse://127.0.0.1.invalid/a"));
    assert_true(accepts("clickhouses://db.invalid/a"));
    assert_true(accepts("clickhouse://127.0.0.2/a"));
    assert_true(accepts("clickhouse://localhost/a"));
    g_setenv("LOOKBACK_CLICKHOUSE_ALLOW_PLAINTEXT", "true", TRUE);
    assert_true(accepts("clickhouse://db.invalid/a"));
}

static struct address *parse_with_file(const char *text, size_t size, GError **error)
{
    auto_fd int fd = memory_file_new(text, size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    return address_parse("clickhouses://db.invalid/a", path, error);
}

static void environment_wins_over_the_file(void **)
{
    const char text[] = "user = a\nPassword = \" b=\\#\"\r\nca-file=c";
    g_setenv("LOOKBACK_CLICKHOUSE_USER", "z", TRUE);
    g_autoptr(address) address = parse_with_file(text, strlen(text), NULL);
    assert_string_equal(address->user, "z");
    assert_string_equal(address->password, " b=\\#");
    assert_string_equal(address->ca_file, "c");
}

static void the_file_as_people_save_it(void **)
{
    const char *const forms[] = {"\ufeffuser=a\r\npassword=b\r\n", "user = a\rpassword = b\r",
                                 "\n\tUSER = a \n\n password\t= 'b'"};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(address) address = parse_with_file(forms[i], strlen(forms[i]), NULL);
        assert_string_equal(address->user, "a");
        assert_string_equal(address->password, "b");
    }
    const char utf16_without_mark[] = "u\0s\0e\0r\0=\0a";
    g_autoptr(GError) error = NULL;
    assert_null(parse_with_file(utf16_without_mark, sizeof(utf16_without_mark), &error));
    assert_non_null(strstr(error->message, "save it as UTF-8"));
    assert_null(address_parse("clickhouses://db.invalid/a", "/dev/zero", NULL));
}

static void weeks_begin_on_monday(void **)
{
    for (int64_t day = 4; day < 30000; day += 11) {
        uint16_t week = week_of((day * 86400 + 86399) * (int64_t)NS_PER_S);
        g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc(week * 86400L);
        assert_int_equal(g_date_time_get_day_of_week(start), G_DATE_MONDAY);
        assert_in_range(day - week, 0, 6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(urls_give_endpoints, clear_environment),
        cmocka_unit_test_setup(bad_urls_are_refused_unquoted, clear_environment),
        cmocka_unit_test_setup(password_needs_tls_or_loopback, clear_environment),
        cmocka_unit_test_setup(environment_wins_over_the_file, clear_environment),
        cmocka_unit_test_setup(the_file_as_people_save_it, clear_environment),
        cmocka_unit_test(weeks_begin_on_monday),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
