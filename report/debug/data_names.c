#include "report/debug/data_names.h"

#include "lib/base/text.h"
#include "report/debug/symbol_lookup.h"
#include "report/input/names.h"

#include <dwarf.h>
#include <inttypes.h>

#define MAX_NESTING 64

/* The last segment that fits wins: .bss runs on over the offsets of whatever follows its file. */
static gboolean address_of_offset(const struct elf_file *binary, uint64_t offset, uint64_t *address)
{
    gboolean found = FALSE;
    GElf_Phdr segment;

    for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_memsz) {
            *address = offset - segment.p_offset + segment.p_vaddr;
            found = TRUE;
        }
    }
    return found;
}

/* A walk from a variable to its innermost part that holds one byte. */
struct descent {
    Dwarf_Die type;
    uint64_t start, size; /* of the part reached, within the variable */
    uint64_t wanted;
    GString *path;
};

static gboolean type_of(Dwarf_Die *die, Dwarf_Die *type, Dwarf_Word *size)
{
    Dwarf_Attribute attribute;

    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
           dwarf_peel_type(type, type) == 0 && dwarf_aggregate_size(type, size) == 0 && *size;
}

static Dwarf_Word number_or(Dwarf_Die *die, unsigned name, Dwarf_Word otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;

    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : otherwise;
}

static gboolean enter_element(struct descent *descent)
{
    Dwarf_Die element, dimension;
    Dwarf_Word size;

    if (!type_of(&descent->type, &element, &size) || dwarf_child(&descent->type, &dimension) != 0)
        return FALSE;
    do {
        Dwarf_Word count =
            number_or(&dimension, DW_AT_count, number_or(&dimension, DW_AT_upper_bound, -1) + 1);
        if (!count || descent->size / count < size)
            return FALSE;
        descent->size /= count;
        uint64_t index = (descent->wanted - descent->start) / descent->size;
        descent->start += index * descent->size;
        g_string_append_printf(descent->path, "[%" PRIu64 "]", index);
    } while (dwarf_siblingof(&dimension, &dimension) == 0);
    descent->type = element;
    return TRUE;
}

static gboolean enter_if_holds(struct descent *descent, Dwarf_Die *member)
{
    Dwarf_Die type;
    Dwarf_Word size;

    if (dwarf_hasattr(member, DW_AT_declaration) || !type_of(member, &type, &size))
        return FALSE;
    /* An empty base class has a size of 1 and no byte of its own. */
    if (dwarf_tag(member) == DW_TAG_inheritance && size == 1)
        return FALSE;
    Dwarf_Word start = number_or(member, DW_AT_data_member_location, 0);
    Dwarf_Word n_bits = number_or(member, DW_AT_bit_size, 0);
    if (n_bits) {
        /* The older DW_AT_bit_offset counts down from the top of the field's storage unit. */
        Dwarf_Word top = 8 * (start + number_or(member, DW_AT_byte_size, size));
        Dwarf_Word bit = number_or(member, DW_AT_data_bit_offset,
                                   top - number_or(member, DW_AT_bit_offset, 0) - n_bits);
        start = bit / 8;
        size = (bit % 8 + n_bits + 7) / 8;
    }
    if (descent->wanted - descent->start - start >= size)
        return FALSE;
    if (dwarf_diename(member))
        g_string_append_printf(descent->path, ".%s", dwarf_diename(member));
    *descent = (struct descent){type, descent->start + start, size, descent->wanted, descent->path};
    return TRUE;
}

static gboolean enter_member(struct descent *descent)
{
    Dwarf_Die member;

    if (dwarf_child(&descent->type, &member) != 0)
        return FALSE;
    do {
        int tag = dwarf_tag(&member);
        if ((tag == DW_TAG_member || tag == DW_TAG_inheritance) && enter_if_holds(descent, &member))
            return TRUE;
    } while (dwarf_siblingof(&member, &member) == 0);
    return FALSE;
}

/* The insides of a mutex or a std::atomic have reserved names, and would tell the user nothing. */
static gboolean is_reserved(const char *step)
{
    return g_str_has_prefix(step, ".__") || g_str_has_prefix(step, "._M_");
}

static void descend(struct descent *descent)
{
    for (int depth = 0; depth < MAX_NESTING; depth++) {
        struct descent before = *descent;
        size_t length = descent->path->len;
        int tag = dwarf_tag(&descent->type);
        if (!(tag == DW_TAG_array_type ? enter_element(descent) : enter_member(descent)))
            return;
        const char *step = descent->path->str + length;
        if (g_str_equal(step, "._M_elems")) { /* a std::array */
            g_string_truncate(descent->path, length);
        } else if (is_reserved(step)) {
            *descent = before;
            g_string_truncate(descent->path, length);
            return;
        }
    }
}

static void find_member(Dwarf_Die variable, struct data_name *name)
{
    struct descent descent = {.wanted = name->offset};

    if (!type_of(&variable, &descent.type, &descent.size) || name->offset >= descent.size)
        return;
    g_autoptr(GString) path = descent.path = g_string_new(dwarf_diename(&variable) ?: name->symbol);
    descend(&descent);
    name->member = text_printable(path->str);
    name->member_offset = descent.start;
    name->member_size = descent.size;
}

gboolean data_name_find(struct debug *debug, object_id object, uint64_t offset,
                        struct data_name *name)
{
    const struct elf_file *binary = debug_binary(debug, object, NULL);
    g_autoptr(GArray) matches = symbol_matches_new();
    uint64_t address = 0;

    *name = (struct data_name){};
    if (!binary || !address_of_offset(binary, offset, &address))
        return FALSE;
    symbol_matches_add(matches, address);
    symbol_matches_resolve(matches, debug, object);
    const struct symbol_match *match = symbol_matches_find(matches, address);
    if (!match)
        return FALSE;
    *name = (struct data_name){.symbol = symbol_display_name(match->name),
                               .address = match->start,
                               .size = match->size,
                               .offset = address - match->start};
    const Dwarf_Die *variable = debug_variable(debug, object, name->address);
    if (variable)
        find_member(*variable, name);
    return TRUE;
}

void data_name_clear(struct data_name *name)
{
    g_clear_pointer(&name->symbol, g_free);
    g_clear_pointer(&name->member, g_free);
}
