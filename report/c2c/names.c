#include "report/c2c/names.h"

#include "lib/base/text.h"
#include "lib/insn/decode.h"
#include "report/debug/data_names.h"

#include <inttypes.h>

#define auto_data_name __attribute__((cleanup(data_name_clear)))

/*
 * All that the recorder knows of .bss is that it is anonymous memory right after a file's data, and
 * the heap may begin there too.
 */
static gboolean is_past_file(struct debug *debug, const struct access *access)
{
    const struct elf_file *file = debug_binary(debug, access->object, NULL);
    size_t count;

    if (!file || elf_getphdrnum(file->elf, &count))
        return FALSE;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (gelf_getphdr(file->elf, (int)i, &header) && header.p_type == PT_LOAD &&
            access->data_offset < header.p_offset + header.p_memsz)
            return FALSE;
    }
    return TRUE;
}

static const char *region_name(struct profile *profile, struct debug *debug,
                               const struct access *access)
{
    if (access->region == REGION_HEAP ||
        (access->region == REGION_FILE && access->object && is_past_file(debug, access)))
        return "[heap]";
    if (access->region == REGION_STACK)
        return "[stack]";
    if (access->region == REGION_KERNEL)
        return "[kernel]";
    return access->object ? profile_object_name(profile, access->object) : MARKER_UNKNOWN;
}

static gboolean find_global(struct debug *debug, const struct access *access, uint64_t back,
                            struct data_name *name)
{
    return access->region == REGION_FILE && access->object &&
           data_name_find(debug, access->object, access->data_offset - back, name);
}

static char *name_before(struct profile *profile, struct debug *debug, const struct access *access,
                         uint64_t back)
{
    auto_data_name struct data_name name = {};

    if (find_global(debug, access, back, &name))
        return g_strdup_printf("%s+0x%" PRIx64, name.symbol, name.offset);
    return g_strdup_printf(
        "%s%s0x%" PRIx64, region_name(profile, debug, access),
        access->region == REGION_SHARED ? "+" : " ",
        (access->region == REGION_SHARED ? access->data_offset : access->address) - back);
}

char *access_data_name(struct profile *profile, struct debug *debug, const struct access *access)
{
    return name_before(profile, debug, access, 0);
}

char *access_line_name(struct profile *profile, struct debug *debug, const struct access *access)
{
    return name_before(profile, debug, access, access->position % CACHE_LINE);
}

static const char *keep(struct c2c *c2c, char *text)
{
    const char *kept = g_string_chunk_insert_const(c2c->text, text);

    g_free(text);
    return kept;
}

static void fill_data(struct c2c *c2c, struct c2c_row *row)
{
    auto_data_name struct data_name name = {};
    gboolean global = find_global(c2c->debug, row->first, 0, &name);

    row->data_symbol = global ? keep(c2c, g_strdup(name.symbol))
                              : region_name(c2c->profile, c2c->debug, row->first);
    if (global && name.member)
        row->data = keep(c2c, g_strdup(name.member));
    else if (global ? name.offset != 0 : row->first->region == REGION_SHARED)
        row->data = keep(c2c, access_data_name(c2c->profile, c2c->debug, row->first));
    else
        row->data = row->data_symbol;
}

/* A watchpoint fires after its instruction, and so its frame is that instruction's last byte. */
static frame_id instruction_start(struct c2c *c2c, frame_id id)
{
    struct catalog *catalog = c2c->profile->catalog;
    struct frame frame = catalog->frames[id];
    const struct function *function = &catalog->functions[frame.function];
    const struct elf_file *file =
        function->size ? debug_binary(c2c->debug, function->object, NULL) : NULL;

    if (!file || frame.offset >= file->size)
        return id;
    for (uint64_t at = function->offset, length; at <= frame.offset; at += length) {
        length = insn_length(file->data + at, file->size - at);
        if (!length)
            break;
        if (at + length > frame.offset)
            return catalog_add_frame(catalog, frame.function, at);
    }
    return id;
}

static void fill_code(struct c2c *c2c, struct c2c_row *row)
{
    const struct catalog *catalog = c2c->profile->catalog;

    row->frame = row->first->source == ACCESS_WATCHPOINT ? instruction_start(c2c, row->first->frame)
                                                         : row->first->frame;

    struct frame frame = catalog->frames[row->frame];
    struct source_location location = debug_frame_location(c2c->debug, row->frame);
    row->code_address = debug_address(c2c->debug, frame.function, frame.offset);
    row->symbol = profile_function_name(c2c->profile, frame.function);
    row->dso = profile_object_name(c2c->profile, catalog->functions[frame.function].object);
    row->srcline = "";
    if (location.file) {
        g_autofree char *base = g_path_get_basename(location.file);
        g_autofree char *printable = text_printable(base);
        row->srcline = keep(c2c, g_strdup_printf("%s:%u", printable, location.line));
    }
}

void names_fill_row(struct c2c *c2c, struct c2c_row *row)
{
    row->comm = profile_text(c2c->profile, c2c->profile->catalog->tasks[row->first->task].comm);
    fill_data(c2c, row);
    fill_code(c2c, row);
}
