#include "report/debug/lines.h"

#include "report/debug/line_table.h"
#include "report/debug/range_map.h"

#include <dwarf.h>

#define MAX_NESTING 256

/* A unit, a function or an inlined call. What lies inside it is read at first need. */
struct scope {
    Dwarf_Die die;
    GArray *inner;            /* range map of struct scope */
    struct line_table *table; /* a unit's */
    gboolean searched_fully;
    gboolean described;
    const char *name;
    struct source_location call; /* where it was inlined; `function` is not set */
};

struct lines {
    Dwarf *dwarf;
    struct line_sections sections;
    GArray *listed_units; /* range map of unit offsets, from .debug_aranges */
    GArray *all_units;    /* the same, from the units themselves */
    GHashTable *units;    /* unit offset -> struct scope */
    GPtrArray *scopes;
    GHashTable *paths; /* struct line_file -> the full path */
    GStringChunk *strings;
    GArray *chain;
};

static void scope_free(void *data)
{
    struct scope *scope = data;

    g_clear_pointer(&scope->inner, g_array_unref);
    g_clear_pointer(&scope->table, line_table_free);
    g_free(scope);
}

static struct scope *scope_new(struct lines *lines, const Dwarf_Die *die)
{
    struct scope *scope = g_new0(struct scope, 1);

    scope->die = *die;
    g_ptr_array_add(lines->scopes, scope);
    return scope;
}

static struct byte_reader debug_section(const struct elf_file *file, const char *name)
{
    g_autofree char *plain = g_strconcat(".debug_", name, NULL);
    g_autofree char *old_style = g_strconcat(".zdebug_", name, NULL); /* libdw has inflated it */
    size_t size;
    const uint8_t *bytes = elf_file_section_bytes(file, plain, &size)
                               ?: elf_file_section_bytes(file, old_style, &size);

    return byte_reader_at(bytes, size, 0);
}

struct lines *lines_new(const struct elf_file *file, Dwarf *dwarf)
{
    struct lines *lines = g_new0(struct lines, 1);

    lines->dwarf = dwarf;
    lines->sections = (struct line_sections){
        debug_section(file, "line"), debug_section(file, "line_str"), debug_section(file, "str")};
    lines->units = g_hash_table_new(NULL, NULL);
    lines->scopes = g_ptr_array_new_with_free_func(scope_free);
    lines->paths = g_hash_table_new(NULL, NULL);
    lines->strings = g_string_chunk_new(4096);
    lines->chain = g_array_new(FALSE, FALSE, sizeof(struct source_location));
    return lines;
}

void lines_free(struct lines *lines)
{
    g_clear_pointer(&lines->listed_units, g_array_unref);
    g_clear_pointer(&lines->all_units, g_array_unref);
    g_hash_table_unref(lines->units);
    g_ptr_array_unref(lines->scopes);
    g_hash_table_unref(lines->paths);
    g_string_chunk_free(lines->strings);
    g_array_unref(lines->chain);
    g_free(lines);
}

/* Linkers leave the ranges of discarded code at address 0, from where they may reach real code. */
static void add_range(GArray *map, uint64_t start, uint64_t end, void *value)
{
    if (start)
        range_map_add(map, start, end, value);
}

static void add_ranges(GArray *map, Dwarf_Die *die, void *value)
{
    Dwarf_Addr base, start, end;

    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        add_range(map, start, end, value);
}

static GArray *read_listed_units(Dwarf *dwarf)
{
    GArray *map = range_map_new();
    Dwarf_Aranges *aranges;
    size_t count;

    if (dwarf_getaranges(dwarf, &aranges, &count) != 0)
        return map;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Addr start;
        Dwarf_Word length;
        Dwarf_Off offset;
        if (dwarf_getarangeinfo(dwarf_onearange(aranges, i), &start, &length, &offset) == 0)
            add_range(map, start, start + length, GSIZE_TO_POINTER(offset));
    }
    range_map_sort(map);
    return map;
}

static GArray *read_all_units(Dwarf *dwarf)
{
    GArray *map = range_map_new();
    Dwarf_Die die;

    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &die, NULL) == 0;)
        if (die.addr)
            add_ranges(map, &die, GSIZE_TO_POINTER(dwarf_dieoffset(&die)));
    range_map_sort(map);
    return map;
}

static struct scope *find_unit(struct lines *lines, uint64_t address)
{
    if (!lines->listed_units)
        lines->listed_units = read_listed_units(lines->dwarf);
    void *offset = range_map_find(lines->listed_units, address);
    if (!offset) {
        /* clang lists no units, and one program may hold the work of several compilers. */
        if (!lines->all_units)
            lines->all_units = read_all_units(lines->dwarf);
        offset = range_map_find(lines->all_units, address);
    }

    struct scope *unit = g_hash_table_lookup(lines->units, offset);
    Dwarf_Die die;
    if (!unit && offset && dwarf_offdie(lines->dwarf, GPOINTER_TO_SIZE(offset), &die)) {
        unit = scope_new(lines, &die);
        g_hash_table_insert(lines->units, offset, unit);
    }
    return unit;
}

static gboolean has_code(Dwarf_Die *die)
{
    return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

/* Adds the scopes of kind `wanted` below `parent`. Types and functions are entered if `fully`. */
static void collect(struct lines *lines, GArray *map, Dwarf_Die *parent, int wanted, gboolean fully,
                    int depth)
{
    Dwarf_Die die;

    if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == wanted && has_code(&die))
            add_ranges(map, &die, scope_new(lines, &die));
        if (fully
                ? tag != DW_TAG_inlined_subroutine
                : tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_lexical_block ||
                      tag == DW_TAG_try_block || tag == DW_TAG_catch_block)
            collect(lines, map, &die, wanted, fully, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static void read_inner(struct lines *lines, struct scope *scope, Dwarf_Die *root, int wanted)
{
    g_clear_pointer(&scope->inner, g_array_unref);
    scope->inner = range_map_new();
    collect(lines, scope->inner, root, wanted, scope->searched_fully, 0);
    range_map_sort(scope->inner);
}

/* With -gsplit-dwarf the unit is a skeleton, and its entries are in a .dwo file. */
static Dwarf_Die unit_contents(struct scope *unit)
{
    Dwarf_Die split;
    uint8_t type;

    if (dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
        type == DW_UT_skeleton && split.addr)
        return split;
    return unit->die;
}

static struct scope *find_function(struct lines *lines, struct scope *unit, uint64_t address)
{
    struct scope *function = unit->inner ? range_map_find(unit->inner, address) : NULL;

    /* Most functions are at the top; lambdas and some methods take a walk over everything. */
    while (!function && !unit->searched_fully) {
        Dwarf_Die root = unit_contents(unit);
        unit->searched_fully = unit->inner != NULL;
        read_inner(lines, unit, &root, DW_TAG_subprogram);
        function = range_map_find(unit->inner, address);
    }
    return function;
}

static struct scope *find_inlined(struct lines *lines, struct scope *scope, uint64_t address)
{
    if (!scope->inner)
        read_inner(lines, scope, &scope->die, DW_TAG_inlined_subroutine);
    return range_map_find(scope->inner, address);
}

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;

    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static gboolean number_attribute(Dwarf_Die *die, unsigned name, Dwarf_Word *value)
{
    Dwarf_Attribute attribute;

    return dwarf_formudata(dwarf_attr(die, name, &attribute), value) == 0;
}

static struct line_table *table_of(struct lines *lines, struct scope *unit)
{
    Dwarf_Word offset = UINT64_MAX;

    if (!unit->table) {
        number_attribute(&unit->die, DW_AT_stmt_list, &offset);
        unit->table =
            line_table_new(&lines->sections, offset, string_attribute(&unit->die, DW_AT_comp_dir));
    }
    return unit->table;
}

/* One pointer for each path, so that callers can compare files as pointers. */
static void set_file(struct lines *lines, struct scope *unit, uint64_t index,
                     struct source_location *location)
{
    const struct line_file *file = line_table_file(table_of(lines, unit), index);

    if (!file || !file->name)
        return;
    location->digest = file->digest;
    location->file = g_hash_table_lookup(lines->paths, file);
    if (!location->file) {
        g_autofree char *path = line_table_path(unit->table, file);
        location->file = g_string_chunk_insert_const(lines->strings, path);
        g_hash_table_insert(lines->paths, (void *)file, (void *)location->file);
    }
}

static void describe(struct lines *lines, struct scope *unit, struct scope *scope)
{
    static const unsigned names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    Dwarf_Word file, line, column;

    if (scope->described)
        return;
    scope->described = TRUE;
    for (size_t i = 0; i < G_N_ELEMENTS(names) && !scope->name; i++)
        scope->name = string_attribute(&scope->die, names[i]);
    if (number_attribute(&scope->die, DW_AT_call_line, &line))
        scope->call.line = line;
    if (number_attribute(&scope->die, DW_AT_call_column, &column))
        scope->call.column = column;
    if (number_attribute(&scope->die, DW_AT_call_file, &file))
        set_file(lines, unit, file, &scope->call);
}

static struct source_location own_position(struct lines *lines, struct scope *unit,
                                           uint64_t address)
{
    const struct line_row *row = line_table_find(table_of(lines, unit), address);

    if (!row)
        return (struct source_location){};
    struct source_location location = {.line = row->line, .column = row->column};
    set_file(lines, unit, row->file, &location);
    return location;
}

guint lines_find(struct lines *lines, uint64_t address, const struct source_location **chain)
{
    struct scope *unit = find_unit(lines, address);
    struct scope *path[MAX_NESTING];
    guint depth = 0;

    if (!unit)
        return 0;
    for (struct scope *scope = find_function(lines, unit, address); scope && depth < MAX_NESTING;
         scope = find_inlined(lines, scope, address))
        path[depth++] = scope;

    struct source_location location = own_position(lines, unit, address);
    g_array_set_size(lines->chain, 0);
    if (!depth && location.file)
        g_array_append_val(lines->chain, location);
    while (depth--) {
        describe(lines, unit, path[depth]);
        location.function = path[depth]->name;
        g_array_append_val(lines->chain, location);
        location = path[depth]->call;
    }
    *chain = (const struct source_location *)lines->chain->data;
    return lines->chain->len;
}

uint32_t lines_function_start(struct lines *lines, uint64_t address)
{
    struct scope *unit = find_unit(lines, address);
    struct scope *function = unit ? find_function(lines, unit, address) : NULL;
    int line;

    return function && dwarf_decl_line(&function->die, &line) == 0 ? line : 0;
}
