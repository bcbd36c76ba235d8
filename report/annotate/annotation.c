#include "report/annotate/annotation.h"

#include "lib/base/numbers.h"
#include "report/annotate/counts.h"
#include "report/annotate/places.h"
#include "report/debug/symbol_lookup.h"
#include "report/input/names.h"

#include <inttypes.h>

/* In a program with fixed addresses, smaller numbers are surely just numbers. */
#define LOWEST_FIXED_ADDRESS 0x10000

const char *annotation_keep(const struct annotation *annotation, char *text)
{
    const char *kept = g_string_chunk_insert_const(annotation->strings, text);

    g_free(text);
    return kept;
}

static uint64_t find_reference(const struct code *code, const struct insn *insn)
{
    const cs_x86 *x86 = &insn->decoded->detail->x86;
    gboolean fixed = !code->file || code->file->header.e_type == ET_EXEC;
    uint64_t found = 0;

    for (unsigned i = 0; i < x86->op_count && !insn->target; i++) {
        const cs_x86_op *operand = &x86->operands[i];
        if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
            return insn->reference;
        uint64_t number = operand->type == X86_OP_MEM   ? operand->mem.disp
                          : operand->type == X86_OP_IMM ? operand->imm
                                                        : 0;
        if (fixed && number >= LOWEST_FIXED_ADDRESS)
            found = number;
    }
    return found;
}

static void decode_part(struct annotation *annotation, guint index, struct decoder *decoder)
{
    const struct code_part *part = &g_array_index(annotation->code->parts, struct code_part, index);
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(part->bytes, &size);
    struct insn insn;

    for (size_t at = 0; at < size; at += insn.length) {
        decoder_decode(decoder, bytes + at, size - at, part->address + at, &insn);
        struct instruction instruction = {.address = insn.address,
                                          .bytes = bytes + at,
                                          .length = insn.length,
                                          .flow = insn.flow,
                                          .part = index,
                                          .target = insn.target,
                                          .jumps_to = NO_INSTRUCTION};
        if (insn.decoded) {
            instruction.mnemonic =
                g_string_chunk_insert_const(annotation->strings, insn.decoded->mnemonic);
            instruction.operands = g_string_chunk_insert(annotation->strings, insn.decoded->op_str);
            instruction.reference = find_reference(annotation->code, &insn);
        }
        g_array_append_val(annotation->instructions, instruction);
    }
}

static gboolean comes_after(const struct instruction *instruction, guint part, uint64_t address)
{
    return instruction->part != part ? instruction->part > part : instruction->address > address;
}

guint annotation_find(const struct annotation *annotation, uint64_t address)
{
    const GArray *parts = annotation->code->parts;
    guint part = 0;

    for (; part < parts->len; part++) {
        const struct code_part *each = &g_array_index(parts, struct code_part, part);
        if (address - each->address < g_bytes_get_size(each->bytes))
            break;
    }
    if (part == parts->len)
        return NO_INSTRUCTION;
    return FIRST_WHERE(i, 0, annotation->instructions->len,
                       comes_after(annotation_at(annotation, i), part, address)) -
           1;
}

uint64_t annotation_frame_address(const struct annotation *annotation,
                                  const struct catalog *catalog, frame_id id)
{
    const struct frame *frame = &catalog->frames[id];
    const struct code_part *part = code_part_of(annotation->code, catalog, frame->function);

    return part ? part->address + frame->offset - catalog->functions[frame->function].offset : 0;
}

static void add_labels(struct annotation *annotation)
{
    for (guint i = 0; i < annotation->instructions->len; i++) {
        struct instruction *jump = annotation_at(annotation, i);
        guint to = jump->target && jump->flow != FLOW_CALL
                       ? annotation_find(annotation, jump->target)
                       : NO_INSTRUCTION;
        if (to != NO_INSTRUCTION && annotation_at(annotation, to)->address == jump->target) {
            jump->jumps_to = to;
            annotation_at(annotation, to)->label = 1;
        }
    }
    for (guint i = 0; i < annotation->instructions->len; i++)
        if (annotation_at(annotation, i)->label)
            annotation_at(annotation, i)->label = ++annotation->n_labels;
}

static char *name_of_match(const struct symbol_match *match)
{
    g_autofree char *name = symbol_display_name(match->name);

    if (match->address == match->start)
        return g_steal_pointer(&name);
    return g_strdup_printf("%s+%#" PRIx64, name, match->address - match->start);
}

static void add_names(struct annotation *annotation, struct annotator *annotator)
{
    g_autoptr(GArray) matches = symbol_matches_new();

    for (guint i = 0; i < annotation->instructions->len; i++) {
        const struct instruction *instruction = annotation_at(annotation, i);
        if (instruction->jumps_to == NO_INSTRUCTION &&
            (instruction->target || instruction->reference))
            symbol_matches_add(matches, instruction->target ?: instruction->reference);
    }
    code_resolve(annotation->code, annotator, matches);
    for (guint i = 0; i < annotation->instructions->len; i++) {
        struct instruction *instruction = annotation_at(annotation, i);
        const struct symbol_match *match =
            symbol_matches_find(matches, instruction->target ?: instruction->reference);
        gboolean guessed = instruction->reference && !strstr(instruction->operands, "rip");
        /* A number that falls in the middle of a function is most likely no address at all. */
        if (match && !(guessed && match->is_code && match->address != match->start))
            instruction->name = annotation_keep(annotation, name_of_match(match));
        else if (guessed)
            instruction->reference = 0;
    }
}

static void note_decoding(struct annotation *annotation, const struct catalog *catalog)
{
    guint undecoded = 0;

    for (guint i = 0; i < annotation->instructions->len; i++)
        undecoded += !annotation_at(annotation, i)->mnemonic;
    if (undecoded)
        g_ptr_array_add(annotation->notes,
                        g_strdup_printf("Undecoded: %u instructions that capstone lacks are shown "
                                        "as bytes, with their own counts",
                                        undecoded));
    if (catalog->objects[annotation->code->object].kind == OBJECT_KERNEL)
        g_ptr_array_add(annotation->notes,
                        g_strdup(annotation->code->from_kcore
                                     ? "Code: from /proc/kcore, as it is now"
                                     : "Code: from vmlinux, without the patches made at boot"));
}

const char *annotation_part_name(const struct annotation *annotation, guint part)
{
    const char *name = g_array_index(annotation->code->parts, struct code_part, part).name;

    return name ? annotation_keep(annotation, symbol_display_name(name)) : annotation->symbol;
}

struct annotation *annotation_new(struct annotator *annotator, function_id function, GError **error)
{
    const char *symbol = profile_function_name(annotator->profile, function);
    g_autoptr(decoder) decoder = decoder_new(annotator->options.syntax, error);
    struct code *code = decoder ? code_load(annotator, function, error) : NULL;

    if (!code) {
        g_prefix_error(error, "cannot annotate %s: ", symbol);
        return NULL;
    }
    struct annotation *annotation = g_new(struct annotation, 1);
    *annotation = (struct annotation){
        .function = function,
        .symbol = symbol,
        .object = profile_text(annotator->profile, annotator->catalog->objects[code->object].path),
        .code = code,
        .instructions = g_array_new(FALSE, FALSE, sizeof(struct instruction)),
        .notes = g_ptr_array_new_with_free_func(g_free),
        .strings = g_string_chunk_new(4096),
    };
    for (guint part = 0; part < code->parts->len; part++)
        decode_part(annotation, part, decoder);
    add_labels(annotation);
    add_names(annotation, annotator);
    note_decoding(annotation, annotator->catalog);
    places_add(annotation, annotator);
    counts_add(annotation, annotator);
    return annotation;
}

void annotation_free(struct annotation *annotation)
{
    g_string_chunk_free(annotation->strings);
    g_hash_table_unref(annotation->places);
    g_ptr_array_unref(annotation->notes);
    g_free(annotation->weights);
    g_array_unref(annotation->columns);
    g_array_unref(annotation->instructions);
    code_free(annotation->code);
    g_free(annotation);
}

void annotation_add_weights(const struct annotation *annotation, guint index, struct weight *sums)
{
    const struct weight *weights = annotation_weights(annotation, index);

    for (guint i = 0; i < annotation->columns->len; i++)
        weight_add(&sums[i], weights[i]);
}

struct weight annotation_part_weight(const struct annotation *annotation, guint part, guint column)
{
    struct weight sum = {};

    for (guint i = 0; i < annotation->instructions->len; i++)
        if (annotation_at(annotation, i)->part == part)
            weight_add(&sum, annotation_weights(annotation, i)[column]);
    return sum;
}

char *instruction_text(const struct instruction *instruction)
{
    GString *text = g_string_new(instruction->mnemonic ?: "(undecoded)");

    for (unsigned i = 0; !instruction->mnemonic && i < instruction->length; i++)
        g_string_append_printf(text, " %02x", instruction->bytes[i]);
    if (instruction->mnemonic && *instruction->operands)
        g_string_append_printf(text, " %s", instruction->operands);
    if (instruction->reference)
        g_string_append_printf(text, " # %#" PRIx64, instruction->reference);
    if (instruction->name)
        g_string_append_printf(text, " <%s>", instruction->name);
    return g_string_free(text, FALSE);
}

const struct place *place_outermost(const struct place *place)
{
    while (place && place->inlined_at)
        place = place->inlined_at;
    return place;
}
