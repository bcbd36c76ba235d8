/*
 * list_code FILE: what annotate makes of every function in a file, to hold against other tools.
 * Each line is an instruction: its address, its length, its text, and then FUNCTION, FILE and LINE
 * for each link of its inline chain, all separated by tabs.
 */
#include "lib/elf/symbols.h"
#include "lib/insn/decode.h"
#include "report/debug/debug.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>

struct lister {
    struct lines *lines;
    const struct elf_file *file;
    struct decoder *decoder;
    GHashTable *listed;
};

static void list_function(void *context, const struct elf_symbol *symbol)
{
    struct lister *lister = context;
    const struct source_location *chain;
    struct insn insn;
    size_t size;
    const uint8_t *bytes = elf_file_bytes_at(lister->file, symbol->address, &size);

    if (!symbol->is_code || symbol->flags & SYMBOL_UNSIZED ||
        !g_hash_table_add(lister->listed, GSIZE_TO_POINTER(symbol->address)))
        return;
    size = MIN(size, symbol->size);
    for (size_t at = 0; at < size; at += insn.length) {
        decoder_decode(lister->decoder, bytes + at, size - at, symbol->address + at, &insn);
        printf("%" PRIx64 "\t%u\t%s %s", insn.address, insn.length,
               insn.decoded ? insn.decoded->mnemonic : "?",
               insn.decoded ? insn.decoded->op_str : "");
        guint depth = lister->lines ? lines_find(lister->lines, insn.address, &chain) : 0;
        for (guint i = 0; i < depth; i++)
            printf("\t%s\t%s\t%u", chain[i].function ?: "??", chain[i].file ?: "??", chain[i].line);
        putchar('\n');
    }
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(elf_file) file = argc == 2 ? elf_file_open(argv[1], &error) : NULL;
    char content[CONTENT_ID_SIZE];

    if (!file)
        errx(1, "%s", error ? error->message : "usage: list_code FILE");
    content_id_compute(file->data, file->size, content);
    g_autoptr(catalog) catalog = catalog_new();
    g_autofree char *path = g_canonicalize_filename(argv[1], NULL);
    struct object object = {OBJECT_FILE, catalog_add_string(catalog, path),
                            catalog_add_string(catalog, file->build_id),
                            catalog_add_string(catalog, content), 0};
    g_autoptr(debug) debug = debug_new(catalog, NULL);
    g_autoptr(decoder) decoder = decoder_new(SYNTAX_ATT, NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    object_id id = catalog_add_object(catalog, &object);
    struct lister lister = {debug_lines(debug, id, NULL), file, decoder, listed};

    elf_symbols_walk(file, debug_symbol_file(debug, id), list_function, &lister);
    return 0;
}
