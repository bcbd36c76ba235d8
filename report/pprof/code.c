#include "report/pprof/code.h"

#include "lib/base/numbers.h"
#include "lib/base/text.h"
#include "lib/model/table.h"
#include "report/debug/debug.h"
#include "report/debug/search.h"

#define PAGE_SIZE 4096

/* Three indexes of strings. */
struct function_key {
    int64_t name, mangled_name, file;
};

static const struct table_type function_type = {sizeof(struct function_key),
                                                sizeof(struct function_key)};

struct extent {
    object_id object;
    uint32_t locations;
    uint64_t first, last; /* offsets */
    gboolean is_program, has_lines;
};

struct code_writer {
    struct pprof_output *output;
    struct profile *profile;
    struct debug *debug;
    gboolean inlines;
    struct table functions;
    struct extent *extents; /* by object */
    GArray *lines;          /* Pprof__Line, of the location in hand */
};

static int64_t printable_string(struct code_writer *writer, const char *text)
{
    g_autofree char *printable = text_printable(text ? text : "");
    return pprof_output_string(writer->output, printable);
}

static uint64_t write_function(struct code_writer *writer, function_id id, const char *file)
{
    struct profile *profile = writer->profile;
    struct function_key key = {
        .name = pprof_output_string(writer->output, profile_function_name(profile, id)),
        .mangled_name = pprof_output_string(
            writer->output, profile_text(profile, profile->catalog->functions[id].name)),
        .file = printable_string(writer, file),
    };
    uint32_t known = writer->functions.count;
    Pprof__Function function = PPROF__FUNCTION__INIT, *functions = &function;
    function.id = table_intern(&writer->functions, function_type, &key);
    if (function.id < known)
        return function.id;

    function.name = key.name;
    function.mangled_name = key.mangled_name;
    function.file = key.file;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_functions = 1;
    part.functions = &functions;
    pprof_output_part(writer->output, &part);
    return function.id;
}

static void add_line(struct code_writer *writer, function_id function, struct source_location place)
{
    Pprof__Line line = PPROF__LINE__INIT;
    line.function = write_function(writer, function, place.file);
    line.line = place.line;
    g_array_append_val(writer->lines, line);
}

/* The function that holds the code keeps its symbol's name, so that totals are the report's. */
static gboolean find_lines(struct code_writer *writer, frame_id frame)
{
    struct catalog *catalog = writer->profile->catalog;
    function_id holder = catalog->frames[frame].function;
    const struct source_location *chain = NULL;
    guint depth = debug_locate(writer->debug, frame, &chain);

    g_array_set_size(writer->lines, 0);
    for (guint i = 0; writer->inlines && i + 1 < depth; i++) {
        struct function inlined = {
            .object = catalog->functions[holder].object,
            .name = catalog_add_string(catalog, chain[i].function),
            .offset = INLINED_OFFSET,
        };
        if (inlined.name)
            add_line(writer, catalog_add_function(catalog, &inlined), chain[i]);
    }
    add_line(writer, holder, depth ? chain[depth - 1] : (struct source_location){});
    return depth > 0;
}

static void write_location(struct code_writer *writer, frame_id frame)
{
    const struct catalog *catalog = writer->profile->catalog;
    object_id object = catalog_frame_function(catalog, frame)->object;
    uint64_t offset = catalog->frames[frame].offset;
    struct extent *extent = &writer->extents[object];
    extent->first = extent->locations++ ? MIN(extent->first, offset) : offset;
    extent->last = MAX(extent->last, offset);
    extent->object = object;
    const char *path = catalog->strings[catalog->objects[object].path];
    extent->is_program = g_path_is_absolute(path) && !strstr(strrchr(path, '/'), ".so");
    extent->has_lines |= find_lines(writer, frame);

    g_autofree Pprof__Line **lines = g_new(Pprof__Line *, writer->lines->len);
    for (guint i = 0; i < writer->lines->len; i++)
        lines[i] = &g_array_index(writer->lines, Pprof__Line, i);
    Pprof__Location location = PPROF__LOCATION__INIT, *locations = &location;
    location.id = frame;
    location.mapping = object;
    location.address = offset + catalog->objects[object].bias;
    location.n_lines = writer->lines->len;
    location.lines = lines;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_locations = 1;
    part.locations = &locations;
    pprof_output_part(writer->output, &part);
}

/* pprof takes a mapping's start for that of its segment. */
static uint64_t start_offset(struct code_writer *writer, const struct extent *extent)
{
    const struct object *object = &writer->profile->catalog->objects[extent->object];
    struct identity identity = identity_of_object(writer->profile->catalog, extent->object);
    g_autoptr(elf_file) file = object->kind == OBJECT_FILE
                                   ? search_lookalike(&identity, writer->profile->binary_dirs)
                                   : NULL;
    const struct elf_segment *segment =
        file ? elf_file_segment_at(file, extent->first + object->bias) : NULL;
    return segment ? segment->offset : extent->first - extent->first % PAGE_SIZE;
}

/* As if each file were loaded at its link-time address, which lets pprof disassemble it. */
static void write_mapping(struct code_writer *writer, const struct extent *extent)
{
    struct profile *profile = writer->profile;
    const struct object *object = &profile->catalog->objects[extent->object];
    uint64_t start = start_offset(writer, extent);

    Pprof__Mapping mapping = PPROF__MAPPING__INIT, *mappings = &mapping;
    mapping.id = extent->object;
    mapping.start = start + object->bias;
    mapping.limit = extent->last + object->bias + 1;
    mapping.file_offset = object->kind == OBJECT_FILE ? start : 0;
    mapping.path = pprof_output_string(writer->output, profile_text(profile, object->path));
    mapping.build_id = pprof_output_string(writer->output, profile_text(profile, object->build_id));
    mapping.has_functions = TRUE;
    mapping.has_files = mapping.has_lines = extent->has_lines;
    mapping.has_inline_frames = extent->has_lines && writer->inlines;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_mappings = 1;
    part.mappings = &mappings;
    pprof_output_part(writer->output, &part);
}

/* pprof takes the first mapping for the main program: a program, then, and the busiest. */
static int compare_extents(const void *a, const void *b)
{
    const struct extent *left = a, *right = b;
    if (left->is_program != right->is_program)
        return right->is_program - left->is_program;
    return COMPARE(right->locations, left->locations);
}

void pprof_write_code(struct pprof_output *output, struct profile *profile, const gboolean *used,
                      gboolean inlines)
{
    uint32_t n_frames = profile->catalog->n_frames, n_objects = profile->catalog->n_objects;
    g_autoptr(debug) debug = debug_new(profile->catalog, profile->binary_dirs);
    g_autofree struct extent *extents = g_new0(struct extent, n_objects);
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(Pprof__Line));
    struct code_writer writer = {
        .output = output,
        .profile = profile,
        .debug = debug,
        .inlines = inlines,
        .extents = extents,
        .lines = lines,
    };
    table_init(&writer.functions, function_type);
    for (frame_id frame = 1; frame < n_frames; frame++)
        if (used[frame])
            write_location(&writer, frame);
    qsort(extents, n_objects, sizeof *extents, compare_extents);
    for (uint32_t i = 0; i < n_objects; i++)
        if (extents[i].object)
            write_mapping(&writer, &extents[i]);
    table_clear(&writer.functions);
}
