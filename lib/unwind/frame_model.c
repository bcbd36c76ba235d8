#include "lib/unwind/frame_model.h"

#include "lib/insn/recipe_effect.h"
#include "lib/unwind/rows.h"

#include <string.h>

#define CALLEE_SAVED                                                                   \
    (ARCH_BIT(ARCH_BX) | ARCH_BIT(ARCH_BP) | ARCH_BIT(ARCH_R12) | ARCH_BIT(ARCH_R13) | \
     ARCH_BIT(ARCH_R14) | ARCH_BIT(ARCH_R15))
#define MAX_FRAME_BYTES (1 << 30)

static const struct {
    enum arch_register number;
    x86_reg name;
} kept[KEPT_REGISTERS] = {
    [KEPT_BP] = {ARCH_BP, X86_REG_RBP},
    [KEPT_BX] = {ARCH_BX, X86_REG_RBX},
};

struct frame_model frame_model_at_entry(void)
{
    return (struct frame_model){.sp = -ARCH_WORD,
                                .points_to = {PLACE_UNKNOWN, PLACE_UNKNOWN},
                                .saved_at = {PLACE_UNKNOWN, PLACE_UNKNOWN},
                                .return_register = UNWIND_NO_REGISTER};
}

static int32_t moved(int32_t place, uint64_t distance)
{
    uint64_t sum = place + distance;
    return place != PLACE_UNKNOWN && sum + MAX_FRAME_BYTES < 2ULL * MAX_FRAME_BYTES ? (int32_t)sum
                                                                                    : PLACE_UNKNOWN;
}

static int32_t place_in(const struct frame_model *frame, unsigned number)
{
    for (int i = 0; i < KEPT_REGISTERS; i++)
        if (number == kept[i].number)
            return frame->points_to[i];
    return number == ARCH_SP ? frame->sp : PLACE_UNKNOWN;
}

/* Known only for one register that points into the frame, plus a constant. */
static int32_t place_of(const struct frame_model *frame, const struct linear *sum)
{
    int32_t place = PLACE_UNKNOWN;
    unsigned terms = 0;

    for (unsigned i = 0; i < G_N_ELEMENTS(sum->factors); i++) {
        terms += sum->factors[i] != 0;
        if (sum->factors[i] == 1)
            place = moved(place_in(frame, i), sum->constant);
    }
    return terms == 1 ? place : PLACE_UNKNOWN;
}

static bool is_register(const cs_x86_op *operand, x86_reg name)
{
    return operand->type == X86_OP_REG && operand->reg == name;
}

static void store(struct frame_model *frame, int32_t place, const cs_x86_op *source)
{
    for (int i = 0; i < KEPT_REGISTERS; i++)
        if (is_register(source, kept[i].name) && !(frame->changed & ARCH_BIT(kept[i].number)) &&
            frame->saved_at[i] == PLACE_UNKNOWN && place == (int16_t)place)
            frame->saved_at[i] = place;
}

/* The registers get the address `place`, or what is stored at `loaded_from`, or something else. */
static void assign(struct frame_model *frame, uint32_t registers, int32_t place,
                   int32_t loaded_from)
{
    frame->changed |= registers & ~ARCH_BIT(ARCH_SP);
    if (registers & ARCH_BIT(ARCH_SP))
        frame->sp = place;
    for (int i = 0; i < KEPT_REGISTERS; i++) {
        if (!(registers & ARCH_BIT(kept[i].number)))
            continue;
        frame->points_to[i] = place;
        if (loaded_from != PLACE_UNKNOWN && loaded_from == frame->saved_at[i])
            frame->changed &= ~ARCH_BIT(kept[i].number);
    }
}

/* vfork() takes its return address off the stack, which its child is about to use. */
static void pop(struct frame_model *frame, uint32_t registers)
{
    int32_t place = frame->sp;

    assign(frame, registers, PLACE_UNKNOWN, place);
    frame->sp = moved(place, ARCH_WORD);
    if (!frame->sp && registers)
        frame->return_register = __builtin_ctz(registers);
}

static void push(struct frame_model *frame, const cs_x86_op *source)
{
    frame->sp = moved(frame->sp, -ARCH_WORD);
    frame->return_register = UNWIND_NO_REGISTER;
    store(frame, frame->sp, source);
}

/* The ABI has a new thread or process clear bp. No function may do so without saving it first. */
static bool marks_outermost(const struct frame_model *frame, const cs_insn *decoded)
{
    const cs_x86_op *operands = decoded->detail->x86.operands;

    return decoded->id == X86_INS_XOR && frame->saved_at[KEPT_BP] == PLACE_UNKNOWN &&
           !(frame->changed & ARCH_BIT(ARCH_BP)) && is_register(&operands[1], operands[0].reg) &&
           (is_register(&operands[0], X86_REG_EBP) || is_register(&operands[0], X86_REG_RBP));
}

static void apply_plain(struct frame_model *frame, const cs_insn *decoded,
                        const struct effect *effect)
{
    const cs_x86_op *operands = decoded->detail->x86.operands;
    bool is_move = decoded->id == X86_INS_MOV && effect->op && effect->size == ARCH_WORD;
    int32_t memory = is_move ? place_of(frame, &effect->address) : PLACE_UNKNOWN;
    bool is_sum = effect->result == RESULT_LINEAR && !effect->narrow;

    if (is_move)
        store(frame, memory, &operands[1]);
    assign(frame, effect->written, is_sum ? place_of(frame, &effect->value) : PLACE_UNKNOWN,
           memory);
}

static bool finds_caller(const struct frame_model *frame)
{
    if (frame->sp == PLACE_UNKNOWN)
        return frame->points_to[KEPT_BP] != PLACE_UNKNOWN ||
               frame->points_to[KEPT_BX] != PLACE_UNKNOWN;
    return frame->sp <= -ARCH_WORD || (!frame->sp && frame->return_register != UNWIND_NO_REGISTER);
}

static void apply_decoded(struct frame_model *frame, const struct insn *insn,
                          const struct effect *effect)
{
    const cs_insn *decoded = insn->decoded;

    switch (decoded->id) {
    case X86_INS_PUSH:
    case X86_INS_PUSHFQ:
        push(frame, &decoded->detail->x86.operands[0]);
        break;
    case X86_INS_POP:
    case X86_INS_POPFQ:
        pop(frame, effect->written & ~ARCH_BIT(ARCH_SP));
        break;
    case X86_INS_LEAVE:
        frame->sp = frame->points_to[KEPT_BP];
        pop(frame, ARCH_BIT(ARCH_BP));
        break;
    case X86_INS_CALL:
        frame->changed |= ~(CALLEE_SAVED | ARCH_BIT(ARCH_SP));
        break;
    case X86_INS_SYSCALL:
        frame->changed |= ARCH_BIT(ARCH_AX) | ARCH_BIT(ARCH_CX) | ARCH_BIT(ARCH_R11);
        break;
    default:
        if (insn->flow == FLOW_NEXT)
            apply_plain(frame, decoded, effect);
    }
}

bool frame_model_apply(struct frame_model *frame, const struct decoder *decoder,
                       const struct insn *insn)
{
    struct effect effect;

    /* What capstone lacks is vector code, which leaves sp alone, and rarely writes a register. */
    if (frame->outermost || !insn->decoded)
        return true;
    frame->outermost = marks_outermost(frame, insn->decoded);
    effect_of(decoder, insn, &effect);
    apply_decoded(frame, insn, &effect);
    /* A slot that was restored and given up is free to be used again. */
    for (int i = 0; i < KEPT_REGISTERS && effect.written & ARCH_BIT(ARCH_SP); i++)
        if (frame->saved_at[i] < frame->sp && !(frame->changed & ARCH_BIT(kept[i].number)))
            frame->saved_at[i] = PLACE_UNKNOWN;
    return finds_caller(frame);
}

static int32_t if_equal(int32_t one, int32_t other)
{
    return one == other ? one : PLACE_UNKNOWN;
}

enum frame_meeting frame_model_meet(struct frame_model *known, const struct frame_model *other)
{
    struct frame_model both = *known;

    if (known->outermost || other->outermost)
        return known->outermost == other->outermost ? FRAME_SAME : FRAME_CONTRADICTED;
    both.sp = if_equal(known->sp, other->sp);
    both.changed |= other->changed;
    for (int i = 0; i < KEPT_REGISTERS; i++) {
        both.points_to[i] = if_equal(known->points_to[i], other->points_to[i]);
        both.saved_at[i] = if_equal(known->saved_at[i], other->saved_at[i]);
    }
    if (!finds_caller(&both) || known->return_register != other->return_register)
        return FRAME_CONTRADICTED;
    if (!memcmp(&both, known, sizeof(both)))
        return FRAME_SAME;
    *known = both;
    return FRAME_WEAKENED;
}

struct unwind_rule frame_model_rule(const struct frame_model *frame)
{
    static const unsigned flags[KEPT_REGISTERS] = {UNWIND_SAVES_BP, UNWIND_SAVES_BX};
    struct unwind_rule rule = rule_of_kind(UNWIND_CFA);
    __s16 *offsets[KEPT_REGISTERS] = {&rule.bp_offset, &rule.bx_offset};

    if (frame->outermost)
        return rule_of_kind(UNWIND_OUTERMOST);
    if (frame->sp == PLACE_UNKNOWN)
        rule.cfa_register = frame->points_to[KEPT_BP] != PLACE_UNKNOWN ? ARCH_BP : ARCH_BX;
    rule.cfa_offset = -place_in(frame, rule.cfa_register);
    rule.return_register = frame->return_register;
    rule.lost_registers = frame->changed & CALLEE_SAVED;
    for (int i = 0; i < KEPT_REGISTERS; i++) {
        if (!(frame->changed & ARCH_BIT(kept[i].number)) || frame->saved_at[i] == PLACE_UNKNOWN)
            continue;
        rule.flags |= flags[i];
        rule.lost_registers &= ~ARCH_BIT(kept[i].number);
        *offsets[i] = (__s16)frame->saved_at[i];
    }
    return rule;
}
