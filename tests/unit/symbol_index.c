#include "lib/elf/debug_file.h"
#include "lib/elf/symbol_list.h"
#include "lib/names/kallsyms.h"
#include "tests/support/scratch.h"
#include "tests/support/subjects.h"

#include <setjmp.h>

#include <cmocka.h>

static const char source[] =
    ".macro function name, size; .type \\name, @function; .size \\name, \\size; \\name:\n.endm\n"
    ".text; .globl _start, __two, _one, short, longer_name; .weak weak\n"
    "function _start, 4; .fill 8, 1, 0x90\n"
    "function local, 8; function weak, 8; function __two, 8; function _one, 8; .fill 8, 1, 0x90\n"
    "function short, 8; function longer_name, 8; unsized_alias: .fill 8, 1, 0x90\n"
    "function outer, 12; nop; label: .fill 3, 1, 0x90; function inner, 4; .fill 8, 1, 0x90\n"
    "unsized: .fill 4, 1, 0x90\n"
    ".cfi_startproc; .fill 4, 1, 0x90; .cfi_endproc; .fill 4, 1, 0x90\n"
    ".size \"versioned@V1\", 4; \"versioned@V1\": .fill 4, 1, 0x90\n";

static const char *name_at(const struct symbol_index *index, uint64_t offset)
{
    struct symbol symbol;

    if (!symbol_index_find(index, offset, &symbol))
        return "none";
    assert_in_range(offset, symbol.offset, symbol.offset + symbol.size - 1);
    return symbol.name ?: "unnamed";
}

static void test_each_byte_gets_the_function_that_holds_it(void **)
{
    static const char *const linkers[] = {"-shared -e _start", "-shared -e _start -fuse-ld=lld",
                                          "-shared -e _start -fuse-ld=mold"};
    static const char *const by_four_bytes[] = {
        "_start", "none",  "_one",    "_one",    "longer_name", "longer_name", "outer",
        "inner",  "outer", "unsized", "unnamed", "none",        "versioned",   "none"};

    for (size_t i = 0; i < G_N_ELEMENTS(linkers); i++) {
        g_autoptr(elf_file) file = subject_assemble("program", source, linkers[i]);
        g_autoptr(GBytes) bytes = symbol_index_build(file, NULL);
        g_autoptr(symbol_index) index = symbol_index_new(bytes, NULL);
        uint64_t start = subject_offset(file, "_start");
        for (size_t at = 0; at < 4 * G_N_ELEMENTS(by_four_bytes); at++)
            assert_string_equal(name_at(index, start + at), by_four_bytes[at / 4]);
        assert_int_equal(start + symbol_index_bias(index, start), file->header.e_entry);
        assert_string_equal(symbol_index_build_id(index), file->build_id);
        assert_true(strlen(file->build_id) >= 16);
    }
}

/* Where functions overlap, the one that began last wins. */
static void test_overlapping_functions(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);

    for (int round = 0; round < 200; round++) {
        g_autoptr(symbol_list) list = symbol_list_new();
        char model[300] = {};
        for (int start = 1, name = 'a'; name < 'm';
             name++, start += g_rand_int_range(random, 1, 16)) {
            struct symbol symbol = {(char[]){(char)name, 0}, start,
                                    g_rand_int_range(random, 1, 50)};
            symbol_list_add(list, &symbol, 0);
            memset(model + start, name, symbol.size);
        }
        g_autoptr(GBytes) bytes = symbol_list_encode(list, NULL);
        g_autoptr(symbol_index) index = symbol_index_new(bytes, NULL);
        for (size_t at = 0; at < sizeof(model); at++)
            assert_string_equal(name_at(index, at), model[at] ? ((char[]){model[at], 0}) : "none");
        g_autoptr(GBytes) cut = g_bytes_new_from_bytes(bytes, 0, round % g_bytes_get_size(bytes));
        assert_null(symbol_index_new(cut, NULL));
    }
}

static void test_debug_file_paths(void **)
{
    g_auto(GStrv) paths = debug_link_paths(&(struct debug_link){"abcdef", "p.dbg"}, "/opt/p");
    g_autofree char *joined = g_strjoinv(" ", paths);

    assert_string_equal(joined, "/usr/lib/debug/.build-id/ab/cdef.debug /opt/p.dbg "
                                "/opt/.debug/p.dbg /usr/lib/debug/opt/p.dbg");
    assert_false(debug_link_is_sound(&(struct debug_link){"../../x", ""}));
    assert_false(debug_link_is_sound(&(struct debug_link){"", "../x"}));
}

static void test_kallsyms(void **)
{
    struct symbol symbol;

    scratch_write("kallsyms", "ffffffff81000000 T first\r\n"
                              "ffffffff81000010 t switch.cold\n"
                              "ffffffff81000020 t switch.isra.0\n"
                              "ffffffff81000030 D data\n"
                              "ffffffffc0000000 t in_module\t[ext4]\n");
    g_autoptr(symbol_index) index = kallsyms_load("kallsyms", NULL);
    g_autofree char *variant = kallsyms_find_variant("kallsyms", "switch");
    assert_string_equal(variant, "switch.isra.0");
    assert_string_equal(name_at(index, 0xffffffff8100000f), "first");
    assert_string_equal(name_at(index, 0xffffffff81000030), "none");
    assert_true(symbol_index_find(index, 0xffffffffc0000100, &symbol));
    assert_string_equal(symbol.module, "ext4");
    scratch_write("hidden", "0000000000000000 T first\n");
    assert_null(kallsyms_load("hidden", NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_each_byte_gets_the_function_that_holds_it),
        cmocka_unit_test(test_overlapping_functions),
        cmocka_unit_test(test_debug_file_paths),
        scratch_test(test_kallsyms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
