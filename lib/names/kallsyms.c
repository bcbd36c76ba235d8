#include "lib/names/kallsyms.h"

#include "lib/base/error.h"
#include "lib/base/numbers.h"
#include "lib/elf/symbol_list.h"

#include <stdio.h>
#include <string.h>

#define PAGE_BYTES 4096
#define LINE_BYTES 1024 /* KSYM_NAME_LEN is 512 */

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

struct line {
    char text[LINE_BYTES];
    uint64_t address;
    char type;
    const char *name, *module;
};

/* "ADDRESS TYPE NAME", and a tab and "[MODULE]" outside the core. Other lines are skipped. */
static gboolean next_line(FILE *file, struct line *line)
{
    while (file && fgets(line->text, sizeof(line->text), file)) {
        char *rest;
        line->address = g_ascii_strtoull(line->text, &rest, 16);
        if (rest == line->text || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
            continue;
        line->type = rest[1];
        line->name = strtok_r(rest + 3, " \t\r\n", &rest);
        line->module = strtok_r(NULL, " \t\r\n[]", &rest);
        if (line->name)
            return TRUE;
    }
    return FALSE;
}

static gboolean is_code(const struct line *line)
{
    return strchr("tTwW", line->type) && line->name[0] != '$';
}

static int compare_symbols(const void *a, const void *b)
{
    const struct symbol *left = a, *right = b;
    return COMPARE(left->offset, right->offset);
}

/* A function ends at the next symbol. The last of a module gets the rest of a page and one more. */
static uint64_t size_of(const struct symbol *symbol, gboolean is_last)
{
    uint64_t to_next = is_last ? UINT64_MAX : symbol[1].offset - symbol->offset;

    if (!is_last && symbol->module == symbol[1].module)
        return to_next;
    return MIN(to_next, 2ULL * PAGE_BYTES - symbol->offset % PAGE_BYTES);
}

/* Of several names for an address only the last has a size, so it is the one shown, as in perf. */
static struct symbol_index *make_index(GArray *symbols, GError **error)
{
    g_autoptr(symbol_list) list = symbol_list_new();

    g_array_sort(symbols, compare_symbols);
    for (guint i = 0; i < symbols->len; i++) {
        struct symbol *symbol = &g_array_index(symbols, struct symbol, i);
        symbol->size = size_of(symbol, i + 1 == symbols->len);
        if (symbol->name)
            symbol_list_add(list, symbol, 0);
    }
    g_autoptr(GBytes) bytes = symbol_list_encode(list, NULL);
    return symbol_index_new(bytes, error);
}

struct symbol_index *kallsyms_load(const char *path, GError **error)
{
    g_autoptr(FILE) file = fopen(path, "re");

    if (!file) {
        fail_errno(error, "cannot open %s", path);
        return NULL;
    }
    g_autoptr(GArray) symbols = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 16);
    struct line line;
    while (next_line(file, &line)) {
        struct symbol symbol = {
            .name = is_code(&line) ? g_string_chunk_insert(strings, line.name) : NULL,
            .offset = line.address,
            .module = line.module ? g_string_chunk_insert_const(strings, line.module) : NULL,
        };
        if (line.address)
            g_array_append_val(symbols, symbol);
    }
    if (!symbols->len) {
        fail(error, "%s shows no addresses; see the sysctl kernel.kptr_restrict", path);
        return NULL;
    }
    return make_index(symbols, error);
}

uint64_t kallsyms_address(const char *path, const char *name)
{
    g_autoptr(FILE) file = fopen(path, "re");
    struct line line;

    while (next_line(file, &line))
        if (!line.module && !strcmp(line.name, name))
            return line.address;
    return 0;
}

char *kallsyms_find_variant(const char *path, const char *name)
{
    g_autoptr(FILE) file = fopen(path, "re");
    struct line line;

    while (next_line(file, &line)) {
        if (!is_code(&line) || !g_str_has_prefix(line.name, name))
            continue;
        const char *suffix = line.name + strlen(name);
        /* These two are pieces of the function, not its entry. */
        if (!*suffix || (*suffix == '.' && !strstr(suffix, ".cold") && !strstr(suffix, ".part")))
            return g_strdup(line.name);
    }
    return NULL;
}
