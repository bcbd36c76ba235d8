#include "lib/unwind/go_rows.h"

#include "lib/elf/go_table.h"
#include "lib/unwind/code_rows.h"

#define RUNTIME "runtime."

/* By name too, since tables before Go 1.17 have no flags. */
static enum unwind_kind kind_of(const struct go_function *function)
{
    /* The last two leave their goroutine for the scheduler, which may never resume it here. */
    static const char *const outermost[] = {"goexit", "mstart",    "rt0_go",
                                            "mcall",  "morestack", NULL};
    static const char *const switching[] = {"systemstack", "asmcgocall", "nanotime1", "walltime1",
                                            NULL};
    const char *name =
        g_str_has_prefix(function->name, RUNTIME) ? function->name + strlen(RUNTIME) : "";

    if (!strcmp(name, "sigreturn") || !strcmp(name, "sigreturn__sigaction"))
        return UNWIND_SIGNAL;
    /* Go's own traceback ends at a signal handler, but the kernel's frame leads on. */
    if (g_strv_contains(outermost, name) ||
        (function->flags & GO_OUTERMOST && strcmp(name, "sigtramp") != 0))
        return UNWIND_OUTERMOST;
    if (function->flags & GO_WRITES_SP || g_strv_contains(switching, name))
        return UNWIND_FRAME_POINTER;
    return UNWIND_CFA;
}

/* Before Go 1.21 a function first makes its frame, and then saves bp by this instruction. */
static uint32_t length_of_bp_save(const struct elf_file *file, uint32_t offset)
{
    struct byte_reader code = byte_reader_at(file->data, file->size, offset);

    if (READ_BYTES(&code, 0x48, 0x89, 0x2c, 0x24))
        return 4;
    if (READ_BYTES(&code, 0x48, 0x89, 0x6c, 0x24))
        return 5;
    return READ_BYTES(&code, 0x48, 0x89, 0xac, 0x24) ? 8 : 0;
}

/* Around vfork the return address is in r12. */
static bool follows_pop_of_r12(const struct elf_file *file, uint32_t offset)
{
    struct byte_reader code = byte_reader_at(file->data, offset, offset - 2ULL);

    return READ_BYTES(&code, 0x41, 0x5c);
}

/* A Go function keeps no register for its caller but bp, which is just below the return address. */
static void add_frames(struct rows *rows, const struct elf_file *file, struct go_function *function,
                       uint32_t start)
{
    struct go_sp_range range = {};
    bool had_frame = false;

    while (go_function_next_range(function, &range) && range.depth >= -ARCH_WORD &&
           range.depth < INT32_MAX - ARCH_WORD) {
        struct unwind_rule rule = rule_of_kind(UNWIND_CFA);
        uint32_t from = start + range.start, to = start + range.end;
        rule.cfa_offset += (int32_t)range.depth;
        rule.lost_registers = (__u16) ~(1U << ARCH_SP | 1U << ARCH_BP);
        if (range.depth < 0) {
            rule.kind = follows_pop_of_r12(file, from) ? UNWIND_CFA : UNWIND_UNSUPPORTED;
            rule.return_register = ARCH_R12;
        }
        if (range.depth > 0 && !had_frame)
            rows_add(rows, from, MIN(from + length_of_bp_save(file, from), to), &rule);
        had_frame = range.depth > 0;
        rule.flags = had_frame ? UNWIND_SAVES_BP : 0;
        rule.bp_offset = had_frame ? -2 * ARCH_WORD : 0;
        rows_add(rows, from, to, &rule);
    }
}

void rows_add_go(struct rows *rows, const struct elf_file *file)
{
    struct go_table table;
    struct go_function function;
    uint64_t start, done = 0;

    if (!go_table_open(file, &table))
        return;
    for (uint64_t i = 0; go_table_function(&table, i, &function); i++) {
        if (!elf_file_offset_of(file, function.address, &start) || start < done ||
            function.size > file->size - start)
            continue;
        done = start + function.size;
        struct unwind_rule rule = rule_of_kind(kind_of(&function));
        if (rule.kind == UNWIND_SIGNAL)
            rows_add_signal_returns(rows, file, (struct code_range){start, done});
        else if (rule.kind == UNWIND_CFA)
            add_frames(rows, file, &function, start);
        else
            rows_add(rows, start, done, &rule);
    }
    rows_end_pass(rows);
}
