/* A binary with debug data, which may be compressed: its code, its lines and its variables. */
#include "lib/insn/decode.h"
#include "report/debug/data_names.h"

#include <sys/mman.h>

#define FIRST_PAGE 0x1000
#define SAMPLED_BYTES 0x800

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    auto_fd int fd = memfd_create("binary", 0);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(catalog) catalog = catalog_new();
    g_autoptr(debug) debug = debug_new(catalog, NULL);
    g_autoptr(decoder) decoder = decoder_new(SYNTAX_ATT, NULL);
    const struct source_location *chain;
    char content[CONTENT_ID_SIZE];
    struct data_name name;
    struct insn insn;

    if (write(fd, data, size) <= 0)
        return 0;
    content_id_compute(data, size, content);
    object_id object = catalog_add_object(
        catalog, &(struct object){.kind = OBJECT_FILE,
                                  .path = catalog_add_string(catalog, path),
                                  .content = catalog_add_string(catalog, content)});
    struct lines *lines = debug_lines(debug, object, NULL);
    for (size_t at = 0; at < MIN(size, SAMPLED_BYTES); at += insn.length + 16) {
        decoder_decode(decoder, data + at, size - at, at, &insn);
        if (lines)
            lines_find(lines, FIRST_PAGE + at, &chain);
        if (data_name_find(debug, object, at, &name))
            data_name_clear(&name);
    }
    return 0;
}
