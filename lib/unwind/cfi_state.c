#include "lib/unwind/cfi_state.h"

#include "lib/unwind/rows.h"

#include <dwarf.h>

/* Reads DW_OP_bregN and its offset. */
static bool read_register_offset(struct byte_reader *expression, __u8 *number, int32_t *offset)
{
    if (!read_left(expression) || *expression->at < DW_OP_breg0 ||
        *expression->at >= DW_OP_breg0 + ARCH_REGISTERS)
        return false;
    *number = read_unsigned(expression, 1) - DW_OP_breg0;
    int64_t value = read_sleb128(expression);
    *offset = (int32_t)value;
    expression->failed |= *offset != value;
    return true;
}

static bool is_finished(const struct byte_reader *expression)
{
    return !expression->failed && !read_left(expression);
}

struct place place_from_expression(struct byte_reader expression)
{
    __u8 number;
    int32_t offset;

    if (read_register_offset(&expression, &number, &offset) && number == ARCH_BP &&
        is_finished(&expression))
        return (struct place){PLACE_AT_BP, offset};
    return (struct place){PLACE_OTHER, 0};
}

/*
 * Three shapes occur: the linker's, for a PLT, "sp + 8 + ((pc & 15) >= N) << 3"; the compiler's,
 * for a realigned stack, "*(bp - N)"; and OpenSSL's "*(sp + N [+ 8 * index]) + 8".
 */
static bool set_cfa_from_expression(struct byte_reader expression, struct unwind_rule *rule)
{
    int32_t index_offset;

    if (!read_register_offset(&expression, &rule->cfa_register, &rule->cfa_offset))
        return false;
    if (READ_BYTES(&expression, DW_OP_breg0 + CFI_RETURN_COLUMN, 0, DW_OP_lit15, DW_OP_and)) {
        rule->kind = UNWIND_PLT;
        rule->operand = read_unsigned(&expression, 1) - DW_OP_lit0;
        return rule->operand < ARCH_PLT_ENTRY_SIZE &&
               READ_BYTES(&expression, DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus) &&
               is_finished(&expression);
    }
    if (is_finished(&expression))
        return true;
    if (read_register_offset(&expression, &rule->index_register, &index_offset) &&
        (index_offset || !READ_BYTES(&expression, DW_OP_lit8, DW_OP_mul, DW_OP_plus)))
        return false;
    if (!read_if(&expression, DW_OP_deref))
        return false;
    uint64_t addend = read_if(&expression, DW_OP_plus_uconst) ? read_uleb128(&expression) : 0;
    rule->kind = UNWIND_CFA_DEREF;
    rule->operand = addend;
    return addend <= UINT8_MAX && is_finished(&expression);
}

static bool set_cfa(const struct cfi_state *state, struct unwind_rule *rule)
{
    if (state->cfa_expression.at)
        return set_cfa_from_expression(state->cfa_expression, rule);
    rule->cfa_register = state->cfa_register;
    rule->cfa_offset = (int32_t)state->cfa_offset;
    return state->cfa_register < ARCH_REGISTERS && rule->cfa_offset == (int64_t)state->cfa_offset;
}

static bool is_in_register(struct place place)
{
    return place.kind == PLACE_IN_REGISTER && (uint32_t)place.value < ARCH_REGISTERS;
}

static bool set_return_address(struct place place, struct unwind_rule *rule)
{
    if (is_in_register(place)) {
        rule->return_register = place.value;
        return true;
    }
    return place.kind == PLACE_AT_CFA && place.value == -ARCH_WORD;
}

/* A rule has one base for both slots. Returns false if the register cannot be restored. */
static bool set_slot(struct place place, enum place_kind base, __s16 *offset)
{
    if (place.kind != base || place.value != (__s16)place.value)
        return false;
    *offset = (__s16)place.value;
    return true;
}

static void set_saved_registers(const struct cfi_state *state, struct unwind_rule *rule)
{
    enum place_kind base = state->places[ARCH_BP].kind == PLACE_AT_BP ? PLACE_AT_BP : PLACE_AT_CFA;
    uint32_t lost = state->moved & ~(ARCH_BIT(ARCH_SP) | ARCH_BIT(CFI_RETURN_COLUMN));

    if (base == PLACE_AT_BP) {
        /* GCC leaves these in force at the return, when all is restored and bp is the caller's. */
        if (rule->kind == UNWIND_CFA && rule->cfa_register == ARCH_SP &&
            rule->cfa_offset == ARCH_WORD)
            return;
        rule->flags |= UNWIND_SAVES_FROM_BP;
    }
    if (set_slot(state->places[ARCH_BP], base, &rule->bp_offset)) {
        rule->flags |= UNWIND_SAVES_BP;
        lost &= ~ARCH_BIT(ARCH_BP);
    }
    if (set_slot(state->places[ARCH_BX], base, &rule->bx_offset)) {
        rule->flags |= UNWIND_SAVES_BX;
        lost &= ~ARCH_BIT(ARCH_BX);
    }
    rule->lost_registers = lost;
}

/* longjmp() holds the whole frame that it goes to in registers. */
static struct unwind_rule rule_for_moved_sp(const struct cfi_state *state)
{
    struct unwind_rule rule = rule_of_kind(UNWIND_CFA);

    if (!is_in_register(state->places[ARCH_SP]) ||
        !is_in_register(state->places[CFI_RETURN_COLUMN]))
        return rule_of_kind(UNWIND_UNSUPPORTED);
    rule.cfa_register = state->places[ARCH_SP].value;
    rule.cfa_offset = 0;
    rule.return_register = state->places[CFI_RETURN_COLUMN].value;
    rule.lost_registers = state->moved & ~ARCH_BIT(ARCH_SP);
    return rule;
}

static bool is_signal_trampoline(const struct unwind_rule *rule)
{
    return rule->kind == UNWIND_CFA_DEREF && rule->cfa_register == ARCH_SP &&
           rule->cfa_offset == ARCH_SIGNAL_SP_OFFSET;
}

struct unwind_rule cfi_state_rule(const struct cfi_state *state, bool signal_frame)
{
    struct unwind_rule rule = rule_of_kind(UNWIND_CFA);
    struct place sp = state->places[ARCH_SP];

    if (state->places[CFI_RETURN_COLUMN].kind == PLACE_UNDEFINED)
        return rule_of_kind(UNWIND_OUTERMOST);
    if (!set_cfa(state, &rule))
        return rule_of_kind(UNWIND_UNSUPPORTED);
    if (signal_frame && is_signal_trampoline(&rule))
        return rule_of_kind(UNWIND_SIGNAL);
    if (sp.kind != PLACE_SAME && (sp.kind != PLACE_IS_CFA || sp.value))
        return rule_for_moved_sp(state);
    if (!set_return_address(state->places[CFI_RETURN_COLUMN], &rule))
        return rule_of_kind(UNWIND_UNSUPPORTED);
    set_saved_registers(state, &rule);
    return rule;
}
