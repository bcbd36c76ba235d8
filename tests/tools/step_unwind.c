/*
 * step_unwind COMMAND...: runs a command one instruction at a time, and checks at each that the
 * unwind table gives the caller that the calls seen so far imply. Prints each place where it does
 * not, and then "steps N".
 */
#include "lib/insn/decode.h"
#include "lib/names/running_kernel.h"
#include "lib/unwind/table.h"
#include "tests/support/one_step.h"

#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#define STACK_COPY_BYTES 16384

struct mapping {
    uint64_t start, end, offset;
    char path[256];
    struct elf_file *file;
    GBytes *table;
};

struct subject {
    pid_t pid;
    GArray *mappings;
    GArray *callers; /* struct unwind_cursor, the innermost last */
};

static void add_mapping(struct subject *subject, uint64_t address)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", subject->pid);
    FILE *maps = fopen(path, "re");
    struct mapping found = {};
    char line[512];

    while (address >= found.end && fgets(line, sizeof(line), maps))
        sscanf(line, "%lx-%lx %*s %lx %*s %*s %255s", &found.start, &found.end, &found.offset,
               found.path);
    fclose(maps);
    found.file = *found.path == '[' ? elf_file_from_fd(running_kernel_open_vdso(), NULL)
                                    : elf_file_open(found.path, NULL);
    g_assert_nonnull(found.file);
    found.table = unwind_table_build(found.file);
    g_array_append_val(subject->mappings, found);
}

static const struct mapping *find_mapping(struct subject *subject, uint64_t address)
{
    for (guint i = 0;; i++) {
        if (i == subject->mappings->len)
            add_mapping(subject, address);
        const struct mapping *mapping = &g_array_index(subject->mappings, struct mapping, i);
        if (mapping->start <= address && address < mapping->end)
            return mapping;
    }
}

static struct unwind_cursor read_registers(pid_t pid)
{
    struct user_regs_struct r;

    ptrace(PTRACE_GETREGS, pid, NULL, &r);
    return (struct unwind_cursor){.registers = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp,
                                                r.rsp, r.r8, r.r9, r.r10, r.r11, r.r12, r.r13,
                                                r.r14, r.r15},
                                  .pc = r.rip};
}

static enum unwind_status unwind_once(struct subject *subject, struct unwind_cursor *cursor)
{
    static char bytes[STACK_COPY_BYTES];
    uint64_t address = unwind_cursor_address(cursor);
    const struct mapping *mapping = find_mapping(subject, address);
    struct stack_copy stack = {.address = cursor->registers[ARCH_SP] - ARCH_RED_ZONE,
                               .bytes = bytes};

    stack.size =
        process_vm_readv(subject->pid, &(struct iovec){bytes, sizeof(bytes)}, 1,
                         &(struct iovec){GSIZE_TO_POINTER(stack.address), sizeof(bytes)}, 1, 0);
    return step_once(cursor,
                     unwind_table_find(mapping->table, address - mapping->start + mapping->offset),
                     stack);
}

static const struct unwind_cursor *innermost_caller(const struct subject *subject)
{
    guint count = subject->callers->len;
    return count ? &g_array_index(subject->callers, struct unwind_cursor, count - 1) : NULL;
}

/* What is wrong with the step from `cursor`, or NULL. */
static const char *check(struct subject *subject, struct unwind_cursor cursor)
{
    const struct unwind_cursor *caller = innermost_caller(subject);
    enum unwind_status status = unwind_once(subject, &cursor);

    if (!caller)
        return status == UNWIND_DONE ? NULL : "not-outermost";
    /* A signal handler's caller is the trampoline, and beyond that lies the interrupted code. */
    if (status == UNWIND_MORE && !caller->after_call && cursor.after_call)
        status = unwind_once(subject, &cursor);
    if (status != UNWIND_MORE)
        return "stopped";
    if (cursor.pc != caller->pc || cursor.registers[ARCH_SP] != caller->registers[ARCH_SP])
        return "wrong-caller";
    if (cursor.lost_registers & (ARCH_BIT(ARCH_BP) | ARCH_BIT(ARCH_BX)))
        return "lost-register";
    return cursor.registers[ARCH_BP] != caller->registers[ARCH_BP] ||
                   cursor.registers[ARCH_BX] != caller->registers[ARCH_BX]
               ? "wrong-register"
               : NULL;
}

/* Checks the instruction at `cursor`, and notes its callee's caller if it is a call. */
static void examine(struct subject *subject, struct decoder *decoder, struct unwind_cursor cursor)
{
    const char *fault = check(subject, cursor);
    const struct mapping *mapping = find_mapping(subject, cursor.pc);
    uint64_t offset = cursor.pc - mapping->start + mapping->offset;
    struct insn insn;

    if (fault)
        printf("%s %s+0x%lx\n", fault, mapping->path, offset);
    decoder_decode(decoder, mapping->file->data + offset, mapping->file->size - offset, 0, &insn);
    cursor.pc += insn.length;
    cursor.after_call = true;
    if (insn.flow == FLOW_CALL)
        g_array_append_val(subject->callers, cursor);
}

int main([[maybe_unused]] int argc, char **argv)
{
    struct subject subject = {fork(), g_array_new(FALSE, FALSE, sizeof(struct mapping)),
                              g_array_new(FALSE, FALSE, sizeof(struct unwind_cursor))};
    struct decoder *decoder = decoder_new(SYNTAX_INTEL, NULL);
    long steps = 0;
    int status;

    if (!subject.pid) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execvp(argv[1], argv + 1);
        _exit(127);
    }
    for (; waitpid(subject.pid, &status, 0) > 0 && WIFSTOPPED(status); steps++) {
        struct unwind_cursor cursor = read_registers(subject.pid);
        const struct unwind_cursor *caller = innermost_caller(&subject);
        int signal = WSTOPSIG(status) == SIGUSR1 ? SIGUSR1 : 0;
        if (caller && cursor.pc == caller->pc &&
            cursor.registers[ARCH_SP] == caller->registers[ARCH_SP] && !signal)
            g_array_set_size(subject.callers, subject.callers->len - 1);
        if (signal)
            g_array_append_val(subject.callers, cursor);
        else if (WSTOPSIG(status) == SIGTRAP)
            examine(&subject, decoder, cursor);
        ptrace(PTRACE_SINGLESTEP, subject.pid, NULL, GINT_TO_POINTER(signal));
    }
    printf("steps %ld\n", steps);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
