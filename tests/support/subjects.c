#include "tests/support/subjects.h"

#include "lib/elf/symbols.h"
#include "tests/support/scratch.h"

struct elf_file *subject_assemble(const char *path, const char *source, const char *options)
{
    g_autofree char *command =
        g_strdup_printf("gcc -nostdlib -Wl,--build-id %s subject.s -o %s", options, path);
    int status;

    scratch_write("subject.s", source);
    g_assert_true(g_spawn_command_line_sync(command, NULL, NULL, &status, NULL) && !status);
    return elf_file_open(path, NULL);
}

static void match_symbol(void *context, const struct elf_symbol *symbol)
{
    struct elf_symbol *wanted = context;

    if (g_str_equal(symbol->name, wanted->name))
        wanted->address = symbol->address;
}

uint64_t subject_offset(const struct elf_file *file, const char *name)
{
    struct elf_symbol wanted = {.name = name};
    uint64_t offset = 0;

    elf_symbols_walk(file, NULL, match_symbol, &wanted);
    g_assert_true(wanted.address && elf_file_offset_of(file, wanted.address, &offset));
    return offset;
}
