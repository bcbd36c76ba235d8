#include "report/output/width.h"

#include <setjmp.h>

#include <cmocka.h>

static void wide_and_combining_characters(void **)
{
    assert_int_equal(text_width("a名e\u0301"), 4);
    assert_string_equal(text_skip_columns("a名b", 2), "名b");
    assert_string_equal(text_skip_columns("e\u0301b", 1), "b");
}

static void fitted_text_has_exactly_its_width(void **)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (int columns = 0; columns < 12; columns++) {
        text_append_fitted(g_string_truncate(line, 0), "a名前e\u0301", columns);
        assert_int_equal(text_width(line->str), columns);
        assert_int_equal(strstr(line->str, "…") != NULL, columns > 0 && columns < 6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wide_and_combining_characters),
        cmocka_unit_test(fitted_text_has_exactly_its_width),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
