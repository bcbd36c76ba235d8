#include "lib/insn/recipe_effect.h"

#include "lib/model/access.h"

#define ALL_REGISTERS ((1U << ARCH_REGISTERS) - 1)
#define LEGACY(x) {X86_REG_R##x##X, X86_REG_E##x##X, X86_REG_##x##X, X86_REG_##x##L, X86_REG_##x##H}
#define POINTER(x) {X86_REG_R##x, X86_REG_E##x, X86_REG_##x, X86_REG_##x##L}
#define NUMBERED(x) {X86_REG_##x, X86_REG_##x##D, X86_REG_##x##W, X86_REG_##x##B}

/* The parts of each register, the whole one first. */
static const x86_reg register_parts[ARCH_REGISTERS][5] = {
    [ARCH_AX] = LEGACY(A),      [ARCH_BX] = LEGACY(B),      [ARCH_CX] = LEGACY(C),
    [ARCH_DX] = LEGACY(D),      [ARCH_SI] = POINTER(SI),    [ARCH_DI] = POINTER(DI),
    [ARCH_BP] = POINTER(BP),    [ARCH_SP] = POINTER(SP),    [ARCH_R8] = NUMBERED(R8),
    [ARCH_R9] = NUMBERED(R9),   [ARCH_R10] = NUMBERED(R10), [ARCH_R11] = NUMBERED(R11),
    [ARCH_R12] = NUMBERED(R12), [ARCH_R13] = NUMBERED(R13), [ARCH_R14] = NUMBERED(R14),
    [ARCH_R15] = NUMBERED(R15),
};

/* -1 if `part` is in no general register. */
static int register_of(unsigned part)
{
    for (int whole = 0; part != X86_REG_INVALID && whole < ARCH_REGISTERS; whole++)
        for (size_t i = 0; i < G_N_ELEMENTS(register_parts[whole]); i++)
            if (register_parts[whole][i] == part)
                return whole;
    return -1;
}

static uint32_t register_bit(unsigned part)
{
    int whole = register_of(part);

    return whole < 0 ? 0 : 1U << whole;
}

static gboolean add_register(struct linear *sum, unsigned part, uint64_t factor)
{
    int whole = register_of(part);

    if (whole >= 0)
        sum->factors[whole] += factor;
    return whole >= 0;
}

/* Fails for thread-local data, which is not shared, and for a vector of indexes. */
static gboolean address_of(const struct insn *insn, const x86_op_mem *memory, struct linear *sum)
{
    *sum = (struct linear){.constant = memory->disp};
    if (memory->segment == X86_REG_FS || memory->segment == X86_REG_GS ||
        insn->decoded->detail->x86.addr_size != ARCH_WORD)
        return FALSE;
    if (memory->base == X86_REG_RIP) {
        sum->factors[MEM_REGISTER_IP] = 1;
        sum->constant += insn->address + insn->length;
        return TRUE;
    }
    return (memory->base == X86_REG_INVALID || add_register(sum, memory->base, 1)) &&
           (memory->index == X86_REG_INVALID || add_register(sum, memory->index, memory->scale));
}

static gboolean starts_with_any(const char *name, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (g_str_has_prefix(name, *prefixes))
            return TRUE;
    return FALSE;
}

/* capstone's own access flags call many stores reads, so this goes by the instruction's name. */
static uint8_t op_of(const cs_insn *decoded, const char *name, unsigned position)
{
    static const char *const none[] = {"lea", "nop", "prefetch", "clflush", "clwb", NULL};
    static const char *const stores[] = {"mov",      "vmov",     "kmov",  "set",   "stos",
                                         "pop",      "fst",      "fist",  "pextr", "vpextr",
                                         "extractp", "vextract", "vpmov", "vmask", "vpmask",
                                         "stmx",     "vstmx",    "fnst",  NULL};
    static const char *const updates[] = {"add", "adc", "sub", "sbb", "and",  "or",      "xor",
                                          "inc", "dec", "neg", "not", "sh",   "sa",      "ro",
                                          "rc",  "bts", "btr", "btc", "xadd", "cmpxchg", NULL};

    if (decoded->id == X86_INS_XCHG || decoded->detail->x86.prefix[0] == X86_PREFIX_LOCK)
        return ACCESS_READ | ACCESS_WRITE | ACCESS_LOCKED;
    if (starts_with_any(name, none))
        return 0;
    if (position == 0 && starts_with_any(name, stores))
        return ACCESS_WRITE;
    if (position == 0 && starts_with_any(name, updates))
        return ACCESS_READ | ACCESS_WRITE;
    return ACCESS_READ;
}

static void find_access(csh handle, const struct insn *insn, struct effect *effect)
{
    const cs_x86 *x86 = &insn->decoded->detail->x86;

    for (unsigned i = 0; i < x86->op_count; i++) {
        const cs_x86_op *operand = &x86->operands[i];
        if (operand->type == X86_OP_MEM && address_of(insn, &operand->mem, &effect->address)) {
            effect->op = op_of(insn->decoded, cs_insn_name(handle, insn->decoded->id), i);
            effect->size = operand->size;
            return;
        }
    }
}

static uint32_t registers_written(csh handle, const cs_insn *decoded)
{
    const cs_x86 *x86 = &decoded->detail->x86;
    cs_regs read, written;
    uint8_t n_read, n_written;
    uint32_t bits = 0;

    if (cs_regs_access(handle, decoded, read, &n_read, written, &n_written) != CS_ERR_OK)
        return ALL_REGISTERS;
    for (unsigned i = 0; i < n_written; i++)
        bits |= register_bit(written[i]);

    /* capstone 4 has these wrong. */
    switch (decoded->id) {
    case X86_INS_TEST:
        return 0;
    case X86_INS_CMPXCHG8B:
    case X86_INS_CMPXCHG16B:
        return 1U << ARCH_AX | 1U << ARCH_DX;
    case X86_INS_CMPXCHG:
        bits |= 1U << ARCH_AX;
        return x86->operands[0].type == X86_OP_REG ? bits | register_bit(x86->operands[0].reg)
                                                   : bits;
    case X86_INS_XADD:
    case X86_INS_XCHG:
        for (unsigned i = 0; i < x86->op_count; i++)
            if (x86->operands[i].type == X86_OP_REG)
                bits |= register_bit(x86->operands[i].reg);
        return bits;
    default:
        return bits;
    }
}

static gboolean add_operand(struct linear *sum, const cs_x86_op *operand, uint64_t factor)
{
    if (operand->type == X86_OP_IMM) {
        sum->constant += factor * (operand->size == 4 ? (int32_t)operand->imm : operand->imm);
        return TRUE;
    }
    return operand->type == X86_OP_REG && add_register(sum, operand->reg, factor);
}

static gboolean linear_result(const struct insn *insn, struct linear *value)
{
    const cs_x86 *x86 = &insn->decoded->detail->x86;
    const cs_x86_op *first = &x86->operands[0], *second = &x86->operands[1];
    const cs_x86_op *last = &x86->operands[x86->op_count - 1];

    switch (insn->decoded->id) {
    case X86_INS_MOV:
    case X86_INS_MOVABS:
    case X86_INS_MOVSXD:
        return add_operand(value, second, 1);
    case X86_INS_LEA:
        return address_of(insn, &second->mem, value);
    case X86_INS_ADD:
        return add_operand(value, first, 1) && add_operand(value, second, 1);
    case X86_INS_SUB:
        return add_operand(value, first, 1) && add_operand(value, second, UINT64_MAX);
    case X86_INS_INC:
    case X86_INS_DEC:
        value->constant = insn->decoded->id == X86_INS_INC ? 1 : UINT64_MAX;
        return add_operand(value, first, 1);
    case X86_INS_SHL:
        return last->type == X86_OP_IMM && add_operand(value, first, 1ULL << (last->imm & 63));
    case X86_INS_IMUL:
        return last->type == X86_OP_IMM && add_operand(value, second, last->imm);
    default:
        return FALSE;
    }
}

static void find_result(const struct insn *insn, struct effect *effect)
{
    const cs_x86 *x86 = &insn->decoded->detail->x86;
    const cs_x86_op *first = &x86->operands[0];
    unsigned id = insn->decoded->id;

    if (id == X86_INS_CDQE) {
        effect->result = RESULT_LINEAR;
        effect->value.factors[ARCH_AX] = 1;
        effect->narrow = TRUE;
    } else if (!x86->op_count || first->type != X86_OP_REG || first->size < 4 ||
               effect->written != register_bit(first->reg)) {
        effect->result = RESULT_UNKNOWN;
    } else if ((id == X86_INS_MOV || id == X86_INS_MOVSXD) && effect->op == ACCESS_READ) {
        effect->result = RESULT_LOAD;
    } else if (linear_result(insn, &effect->value)) {
        effect->result = RESULT_LINEAR;
        effect->narrow = first->size < ARCH_WORD || id == X86_INS_MOVSXD;
    }
}

void effect_of(const struct decoder *decoder, const struct insn *insn, struct effect *effect)
{
    *effect = (struct effect){.written = ALL_REGISTERS};
    if (!insn->decoded || insn->flow == FLOW_SYSCALL)
        return;
    effect->written = registers_written(decoder_handle(decoder), insn->decoded);
    find_access(decoder_handle(decoder), insn, effect);
    find_result(insn, effect);
}
