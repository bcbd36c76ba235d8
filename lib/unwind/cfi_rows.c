/*
 * Runs each CFI program once (DWARF 5, section 6.4.2). libdw would run it again for every row, and
 * a new program's stacks are copied until its table is ready.
 */
#include "lib/unwind/cfi_rows.h"

#include "lib/unwind/cfi_state.h"

#include <dwarf.h>

#define MAX_REMEMBERED 32
#define PRIMARY_OPCODE 0xc0

struct machine {
    struct rows *rows;
    const struct cfi_common *common;
    struct byte_reader program;
    uint32_t offset, end;
    struct cfi_state state, initial;
    struct cfi_state remembered[MAX_REMEMBERED];
    unsigned n_remembered;
};

static void advance(struct machine *machine, uint64_t delta)
{
    uint64_t bytes = MIN(delta * machine->common->code_alignment, machine->end - machine->offset);
    struct unwind_rule rule = cfi_state_rule(&machine->state, machine->common->signal_frame);

    rows_add(machine->rows, machine->offset, machine->offset + bytes, &rule);
    machine->offset += bytes;
}

static void set_place(struct machine *machine, uint64_t column, enum place_kind kind, int64_t value)
{
    struct cfi_state *state = &machine->state;

    if (column >= CFI_COLUMNS)
        return;
    if (kind == PLACE_IN_REGISTER && (uint64_t)value == column)
        kind = PLACE_SAME;
    state->places[column] =
        (struct place){value == (int32_t)value ? kind : PLACE_OTHER, (int32_t)value};
    state->moved &= ~(1U << column);
    state->moved |= (uint32_t)(kind != PLACE_SAME) << column;
}

static void restore_place(struct machine *machine, uint64_t column)
{
    if (column < CFI_COLUMNS)
        set_place(machine, column, machine->initial.places[column].kind,
                  machine->initial.places[column].value);
}

static int64_t read_factored(struct machine *machine, bool is_signed)
{
    return (int64_t)(read_leb128(&machine->program, is_signed) * machine->common->data_alignment);
}

static struct byte_reader read_expression(struct machine *machine)
{
    return read_block(&machine->program, read_uleb128(&machine->program));
}

/* The instructions whose first operand is a register. Returns false for any other. */
static bool run_register_instruction(struct machine *machine, uint8_t opcode)
{
    uint64_t column = read_uleb128(&machine->program);
    struct place place;

    switch (opcode) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        set_place(machine, column, PLACE_AT_CFA,
                  read_factored(machine, opcode == DW_CFA_offset_extended_sf));
        return true;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        set_place(machine, column, PLACE_IS_CFA,
                  read_factored(machine, opcode == DW_CFA_val_offset_sf));
        return true;
    case DW_CFA_restore_extended:
        restore_place(machine, column);
        return true;
    case DW_CFA_undefined:
        set_place(machine, column, PLACE_UNDEFINED, 0);
        return true;
    case DW_CFA_same_value:
        set_place(machine, column, PLACE_SAME, 0);
        return true;
    case DW_CFA_register:
        set_place(machine, column, PLACE_IN_REGISTER, (int64_t)read_uleb128(&machine->program));
        return true;
    case DW_CFA_expression:
        place = place_from_expression(read_expression(machine));
        set_place(machine, column, place.kind, place.value);
        return true;
    case DW_CFA_val_expression:
        read_expression(machine);
        set_place(machine, column, PLACE_OTHER, 0);
        return true;
    default:
        return false;
    }
}

static void set_cfa_register(struct machine *machine)
{
    machine->state.cfa_register = read_uleb128(&machine->program);
    machine->state.cfa_expression.at = NULL;
}

static bool run_extended_instruction(struct machine *machine, uint8_t opcode)
{
    struct byte_reader *program = &machine->program;
    struct cfi_state *state = &machine->state;

    switch (opcode) {
    case DW_CFA_nop:
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        advance(machine, read_unsigned(program, 1U << (opcode - DW_CFA_advance_loc1)));
        return true;
    case DW_CFA_def_cfa:
        set_cfa_register(machine);
        [[fallthrough]];
    case DW_CFA_def_cfa_offset:
        state->cfa_offset = read_uleb128(program);
        return true;
    case DW_CFA_def_cfa_sf:
        set_cfa_register(machine);
        [[fallthrough]];
    case DW_CFA_def_cfa_offset_sf:
        state->cfa_offset = read_factored(machine, true);
        return true;
    case DW_CFA_def_cfa_register:
        set_cfa_register(machine);
        return true;
    case DW_CFA_def_cfa_expression:
        state->cfa_expression = read_expression(machine);
        return true;
    case DW_CFA_remember_state:
        if (machine->n_remembered == MAX_REMEMBERED)
            return false;
        machine->remembered[machine->n_remembered++] = *state;
        return true;
    case DW_CFA_restore_state:
        if (!machine->n_remembered)
            return false;
        *state = machine->remembered[--machine->n_remembered];
        return true;
    case DW_CFA_GNU_args_size:
        read_uleb128(program);
        return true;
    default:
        return run_register_instruction(machine, opcode);
    }
}

static bool run(struct machine *machine, struct byte_reader program)
{
    machine->program = program;
    machine->n_remembered = 0;
    while (read_left(&machine->program) && !machine->program.failed) {
        uint8_t opcode = *machine->program.at++, operand = opcode & ~PRIMARY_OPCODE;
        if ((opcode & PRIMARY_OPCODE) == DW_CFA_advance_loc)
            advance(machine, operand);
        else if ((opcode & PRIMARY_OPCODE) == DW_CFA_offset)
            set_place(machine, operand, PLACE_AT_CFA, read_factored(machine, false));
        else if ((opcode & PRIMARY_OPCODE) == DW_CFA_restore)
            restore_place(machine, operand);
        else if (!run_extended_instruction(machine, opcode))
            return false;
    }
    return !machine->program.failed;
}

static bool run_entry(struct machine *machine, const struct cfi_entry *entry)
{
    const struct cfi_common *common = entry->common;

    machine->common = common;
    machine->offset = entry->offset;
    machine->end = entry->offset + entry->size;
    machine->state = machine->initial = (struct cfi_state){.cfa_register = UNWIND_NO_REGISTER};
    if (common->return_column != CFI_RETURN_COLUMN || !run(machine, common->program))
        return false;
    machine->initial = machine->state;
    return run(machine, (struct byte_reader){entry->program, entry->program_end, false});
}

void rows_add_cfi(struct rows *rows, const struct cfi *cfi)
{
    struct machine machine = {.rows = rows};

    for (guint i = 0; i < cfi->entries->len; i++) {
        const struct cfi_entry *entry = &g_array_index(cfi->entries, struct cfi_entry, i);
        struct unwind_rule rest = run_entry(&machine, entry)
                                      ? cfi_state_rule(&machine.state, entry->common->signal_frame)
                                      : rule_of_kind(UNWIND_UNSUPPORTED);
        rows_add(rows, machine.offset, machine.end, &rest);
    }
    rows_end_pass(rows);
}
