#include "lib/elf/cfi.h"
#include "lib/unwind/code_rows.h"
#include "lib/unwind/table.h"
#include "lib/unwind/tracer.h"
#include "tests/support/one_step.h"
#include "tests/support/scratch.h"
#include "tests/support/subjects.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <setjmp.h>

#include <cmocka.h>

#define STACK 0x7000

/* libdw gives a slot as DW_OP_call_frame_cfa, DW_OP_plus_uconst. */
static void check_slot(Dwarf_Frame *frame, int number, const struct unwind_rule *rule, int flag,
                       int offset)
{
    Dwarf_Op memory[3], *ops;
    size_t count;

    assert_int_equal(dwarf_frame_register(frame, number, memory, &ops, &count), 0);
    if (count == 2 && ops[1].atom == DW_OP_plus_uconst) {
        assert_true(rule->flags & flag);
        assert_int_equal(offset, ops[1].number);
    } else if (!count) {
        assert_false(rule->flags & flag || rule->lost_registers & 1U << number);
    }
}

static void check_row(Dwarf_Frame *frame, const struct unwind_rule *rule)
{
    Dwarf_Op *ops;
    size_t count;

    assert_int_equal(dwarf_frame_cfa(frame, &ops, &count), 0);
    if (count == 1 && ops->atom == DW_OP_bregx) {
        /* The few others are those of longjmp, setcontext and the entry points. */
        if (rule->kind != UNWIND_CFA || rule->return_register != UNWIND_NO_REGISTER)
            return;
        assert_int_equal(rule->cfa_register, ops->number);
        assert_int_equal(rule->cfa_offset, ops->number2);
        check_slot(frame, ARCH_BP, rule, UNWIND_SAVES_BP, rule->bp_offset);
        check_slot(frame, ARCH_BX, rule, UNWIND_SAVES_BX, rule->bx_offset);
    } else if (rule->kind != UNWIND_SIGNAL) {
        assert_int_equal(rule->kind, count == 9 ? UNWIND_PLT : UNWIND_CFA_DEREF);
        assert_int_equal(rule->cfa_register, ops->atom - DW_OP_breg0);
        assert_int_equal(rule->cfa_offset, ops->number);
    }
}

/* Counts the rows of each kind. */
static void compare_with_libdw(const char *path, unsigned kinds[UNWIND_UNSUPPORTED + 1])
{
    g_autoptr(elf_file) file = elf_file_open(path, NULL);
    g_autoptr(GBytes) table = unwind_table_build(file);
    g_autoptr(cfi) cfi = cfi_read(file);
    Dwarf_CFI *oracle = dwarf_getcfi_elf(file->elf);

    assert_true(unwind_table_check(table, NULL));
    for (guint i = 0; i < cfi->entries->len; i++) {
        const struct cfi_entry *entry = &g_array_index(cfi->entries, struct cfi_entry, i);
        uint64_t address, start, end;
        assert_true(elf_file_address_of(file, entry->offset, &address));
        for (uint64_t at = address, bias = address - entry->offset; at < address + entry->size;
             at = end) {
            g_autofree Dwarf_Frame *frame = NULL;
            assert_int_equal(dwarf_cfi_addrframe(oracle, at, &frame), 0);
            dwarf_frame_info(frame, &start, &end, NULL);
            const struct unwind_rule *rule = unwind_table_find(table, at - bias);
            assert_ptr_equal(rule,
                             unwind_table_find(table, MIN(end, address + entry->size) - 1 - bias));
            check_row(frame, rule);
            kinds[rule->kind]++;
        }
    }
    dwarf_cfi_end(oracle);
}

static void test_real_libraries_agree_with_libdw(void **)
{
    unsigned kinds[UNWIND_UNSUPPORTED + 1] = {};

    compare_with_libdw(LIBRARY_FOLDER "libc.so.6", kinds);
    compare_with_libdw(LIBRARY_FOLDER "ld-linux-x86-64.so.2", kinds);
    compare_with_libdw(LIBRARY_FOLDER "libcrypto.so.3", kinds);
    assert_true(kinds[UNWIND_CFA] > 50000 && kinds[UNWIND_CFA_DEREF] > 20 &&
                kinds[UNWIND_PLT] >= 2);
    assert_in_range(kinds[UNWIND_SIGNAL], 1, 2);
    assert_int_equal(kinds[UNWIND_NO_CFI], 0);
    assert_in_range(kinds[UNWIND_OUTERMOST], 2, 5);
    assert_in_range(kinds[UNWIND_UNSUPPORTED], 0, 2);
}

static void test_tracing_agrees_with_the_compilers_cfi(void **)
{
    g_autoptr(elf_file) file = elf_file_open(LIBRARY_FOLDER "libz.so.1", NULL);
    g_autoptr(GBytes) table = unwind_table_build(file);
    g_autoptr(rows) rows = rows_new();
    const GElf_Shdr *text = &elf_file_section(file, ".text")->header;
    uint32_t end = text->sh_offset + text->sh_size, total = 0, compared = 0;

    rows_add_from_code(rows, file);
    for (uint32_t at = text->sh_offset; (at = skip_padding(file, at, end)) < end; total++) {
        const struct unwind_rule *traced = rows_find(rows, at),
                                 *told = unwind_table_find(table, at);
        at += MAX(insn_length(file->data + at, end - at), 1);
        if (!traced || traced->cfa_register != told->cfa_register)
            continue;
        compared++;
        assert_int_equal(traced->cfa_offset, told->cfa_offset);
        if (traced->flags & told->flags & UNWIND_SAVES_BP)
            assert_int_equal(traced->bp_offset, told->bp_offset);
    }
    assert_true(compared > total / 100 * 98);
}

static const char cases[] =
    ".text; .globl _start; _start: xor %ebp, %ebp; call one; entry_return: hlt\n"
    /* The call never returns, so what follows is another function. */
    "one: push %rbx; mov $1, %ebx; saved_bx: call two; .p2align 4\n"
    "unreferenced: sub $40, %rsp; in_unreferenced: add $40, %rsp; ret\n"
    "two: push %rbp; mov %rsp, %rbp; and $-64, %rsp; realigned: call cases; leave; ret\n"
    "cases: sub $24, %rsp; jmp *%rax; .p2align 4; in_case: add $24, %rsp; ret\n"
    "unbalanced: pop %rax; pop %rax; ret\n"
    "switches: mov %rdi, %rsp; switched: ret\n"
    "indexed: .cfi_startproc; .cfi_escape 0x0f,10,0x77,8,0x79,0,0x38,0x1e,0x22,6,0x23,8\n"
    "  nop; .cfi_endproc\n"
    "drap: .cfi_startproc; .cfi_escape 0x0f,3,0x76,0x78,6, 0x10,6,2,0x76,0, 0x10,3,2,0x76,0x70\n"
    "  nop; .cfi_endproc\n"
    "in_r10: .cfi_startproc; .cfi_def_cfa %r10, 0; nop; .cfi_endproc\n"
    "vfork: .cfi_startproc; .cfi_def_cfa_offset 0; .cfi_register %rip, %rdi; nop; .cfi_endproc\n"
    "strange: .cfi_startproc; .cfi_escape 0x0f,1,0x30; nop; .cfi_endproc\n";

/* Word N of the stack holds STACK + 8 * (N + 20). Only the registers below matter. */
static void test_rules_find_the_caller(void **)
{
    static const struct {
        const char *label;
        enum unwind_status status;
        uint64_t sp, pc, bp, bx; /* in words from STACK */
    } expected[] = {
        {"entry_return", UNWIND_DONE},
        {"saved_bx", UNWIND_MORE, 2, 21, 10, 20},
        {"unreferenced", UNWIND_MORE, 1, 20, 10, 11},
        {"in_unreferenced", UNWIND_MORE, 6, 25, 10, 11},
        {"realigned", UNWIND_MORE, 12, 31, 30, 11},
        {"in_case", UNWIND_MORE, 4, 23, 10, 11},
        {"indexed", UNWIND_MORE, 24, 43, 10, 11},
        {"drap", UNWIND_MORE, 29, 48, 30, 28},
        {"in_r10", UNWIND_MORE, 7, 26, 10, 11},
        {"vfork", UNWIND_MORE, 0, 5, 10, 11},
        {"strange", UNWIND_NO_RULE},
    };
    g_autoptr(elf_file) file = subject_assemble("cases", cases, "-static");
    g_autoptr(GBytes) table = unwind_table_build(file);
    uint64_t words[64];

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        words[i] = STACK + 8 * (i + 20);
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        struct unwind_cursor cursor = {.registers = {[ARCH_SP] = STACK,
                                                     [ARCH_BP] = STACK + 80,
                                                     [ARCH_BX] = STACK + 88,
                                                     [ARCH_R9] = 2,
                                                     [ARCH_R10] = STACK + 56,
                                                     [ARCH_DI] = STACK + 40}};
        const struct unwind_rule *rule =
            unwind_table_find(table, subject_offset(file, expected[i].label));
        assert_int_equal(
            step_once(&cursor, rule, (struct stack_copy){STACK, words, sizeof(words), 0, NULL}),
            expected[i].status);
        if (expected[i].status != UNWIND_MORE)
            continue;
        assert_int_equal(cursor.registers[ARCH_SP], STACK + 8 * expected[i].sp);
        assert_int_equal(cursor.pc, STACK + 8 * expected[i].pc);
        assert_int_equal(cursor.registers[ARCH_BP], STACK + 8 * expected[i].bp);
        assert_int_equal(cursor.registers[ARCH_BX], STACK + 8 * expected[i].bx);
    }
    assert_int_equal(unwind_table_find(table, subject_offset(file, "unbalanced"))->kind,
                     UNWIND_NO_CFI);
    assert_int_equal(unwind_table_find(table, subject_offset(file, "switches"))->kind,
                     UNWIND_NO_CFI);
}

static void test_a_file_without_section_headers(void **)
{
    g_autoptr(elf_file) file = subject_assemble("cases", cases, "-static -Wl,--eh-frame-hdr");
    Elf64_Ehdr *header = g_memdup2(file->data, file->size);
    g_autoptr(GBytes) bytes = g_bytes_new_take(header, file->size);

    header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
    g_autoptr(elf_file) bare = elf_file_from_bytes(bytes, NULL);
    g_autoptr(GBytes) table = unwind_table_build(bare);
    assert_int_equal(unwind_table_find(table, subject_offset(file, "in_r10"))->cfa_register,
                     ARCH_R10);
    assert_int_equal(unwind_table_find(table, subject_offset(file, "in_case"))->cfa_offset, 32);
}

/* Each pass fills only what the earlier ones left. A byte array is the model. */
static GBytes *random_table(GRand *random, uint8_t *model, int size)
{
    g_autoptr(rows) rows = rows_new();

    for (int pass = 0; pass < 3; pass++, rows_end_pass(rows)) {
        int longest = 1 << g_rand_int_range(random, 1, 12);
        for (int at = g_rand_int_range(random, 0, size), end; at < size; at = end) {
            struct unwind_rule rule = rule_of_kind(UNWIND_CFA);
            end = at + g_rand_int_range(random, 1, longest);
            end = MIN(end, size);
            rule.cfa_offset = g_rand_int_range(random, 0, 4);
            if (rule.cfa_offset)
                rows_add(rows, at, end, &rule);
            for (int i = at; i < end; i++)
                model[i] = model[i] ?: rule.cfa_offset;
        }
    }
    return rows_encode(rows);
}

static void test_every_offset_finds_its_row(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 30; round++) {
        uint8_t model[8192] = {};
        g_autoptr(GBytes) table = random_table(random, model, 6000);
        assert_true(!table || unwind_table_check(table, NULL));
        for (size_t at = 0; at < sizeof(model); at++)
            assert_int_equal(unwind_table_find(table, at)->cfa_offset, model[at]);
    }
}

static void test_the_checker_passes_only_tables_that_can_be_searched(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    uint8_t model[3000] = {};
    g_autoptr(GBytes) table = random_table(random, model, sizeof(model));
    size_t size = g_bytes_get_size(table);
    g_autoptr(GBytes) cut = g_bytes_new_from_bytes(table, 0, size - 4);

    assert_false(unwind_table_check(cut, NULL));
    for (size_t word = 1; word < size / 4; word++) {
        uint32_t *words = g_memdup2(g_bytes_get_data(table, NULL), size);
        g_autoptr(GBytes) damaged = g_bytes_new_take(words, size);
        gboolean in_rules = word >= 4 && word < 4 + 4 * words[2];
        words[word] = 0x7f7f7f7f;
        /* Of a rule, only the second word has values that are out of range. */
        assert_int_equal(unwind_table_check(damaged, NULL), in_rules && word % 4 != 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_real_libraries_agree_with_libdw),
        cmocka_unit_test(test_tracing_agrees_with_the_compilers_cfi),
        scratch_test(test_rules_find_the_caller),
        scratch_test(test_a_file_without_section_headers),
        cmocka_unit_test(test_every_offset_finds_its_row),
        cmocka_unit_test(test_the_checker_passes_only_tables_that_can_be_searched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
