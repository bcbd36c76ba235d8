#include "lib/insn/recipe_solve.h"

/* A value in terms of what there is at the sample. */
struct solution {
    struct linear sum;
    struct mem_load loads[MEM_OPERAND_LOADS];
    unsigned n_loads;
    gboolean inexact;
};

static gboolean add_linear(const struct trail *trail, unsigned step, const struct linear *value,
                           uint64_t factor, struct solution *solution);

static gboolean pack_sum(const struct trail *trail, const struct linear *value, struct mem_sum *sum)
{
    int64_t displacement =
        (int64_t)(value->constant - value->factors[MEM_REGISTER_IP] * trail->offsets[0]);

    *sum = (struct mem_sum){(int32_t)displacement, MEM_REGISTER_ZERO, MEM_REGISTER_ZERO, 0};
    for (unsigned reg = 0; reg < G_N_ELEMENTS(value->factors); reg++) {
        uint64_t factor = value->factors[reg];
        if (factor == 1 && sum->base == MEM_REGISTER_ZERO) {
            sum->base = reg;
        } else if (factor) {
            if (sum->scale || factor > UINT16_MAX)
                return FALSE;
            sum->index = reg;
            sum->scale = factor;
        }
    }
    return sum->displacement == displacement;
}

static gboolean only_adds_constant(const struct effect *effect, unsigned reg)
{
    struct linear same = {.constant = effect->value.constant};

    same.factors[reg] = 1;
    return effect->result == RESULT_LINEAR && !memcmp(&same, &effect->value, sizeof same);
}

/* Succeeds if the register still holds, but for a constant, what it held before `step`. */
static gboolean add_surviving(const struct trail *trail, unsigned step, unsigned reg,
                              uint64_t factor, struct solution *solution)
{
    uint64_t added = 0;

    for (; step > 0; step--) {
        const struct effect *effect = &trail->steps[step];
        if (!(effect->written & 1U << reg))
            continue;
        if (!only_adds_constant(effect, reg))
            return FALSE;
        added += effect->value.constant;
    }
    solution->sum.factors[reg] += factor;
    solution->sum.constant -= factor * added;
    return TRUE;
}

static gboolean add_load(const struct trail *trail, unsigned step, uint64_t factor,
                         struct solution *solution)
{
    const struct effect *effect = &trail->steps[step];
    struct solution from = {};

    if (solution->n_loads == MEM_OPERAND_LOADS || factor > UINT16_MAX ||
        !add_linear(trail, step, &effect->address, 1, &from) || from.n_loads)
        return FALSE;

    struct mem_load *load = &solution->loads[solution->n_loads++];
    load->factor = factor;
    load->size = effect->size;
    solution->inexact |= from.inexact;
    return pack_sum(trail, &from.sum, &load->from);
}

/* Adds what the register held before `step` ran. */
static gboolean add_register(const struct trail *trail, unsigned step, unsigned reg,
                             uint64_t factor, struct solution *solution)
{
    if (add_surviving(trail, step, reg, factor, solution))
        return TRUE;
    do
        step++;
    while (step < trail->length && !(trail->steps[step].written & 1U << reg));
    if (step == trail->length)
        return FALSE;

    const struct effect *effect = &trail->steps[step];
    if (effect->result == RESULT_LOAD)
        return add_load(trail, step, factor, solution);
    solution->inexact |= effect->narrow;
    return effect->result == RESULT_LINEAR &&
           add_linear(trail, step, &effect->value, factor, solution);
}

static gboolean add_linear(const struct trail *trail, unsigned step, const struct linear *value,
                           uint64_t factor, struct solution *solution)
{
    solution->sum.constant += factor * value->constant;
    for (unsigned reg = 0; reg < G_N_ELEMENTS(value->factors); reg++)
        if (value->factors[reg] &&
            !add_register(trail, step, reg, factor * value->factors[reg], solution))
            return FALSE;
    return TRUE;
}

/*
 * A loop that follows pointers, as in `mov rax, [rax]`, loses each address as it uses it. The
 * registers do hold the next one, which is the same line if the chain stays on it.
 */
static gboolean add_next_round(const struct trail *trail, unsigned step, struct solution *solution)
{
    const struct linear *address = &trail->steps[step].address;
    uint32_t used = 0;

    for (unsigned reg = 0; reg < ARCH_REGISTERS; reg++)
        used |= (uint32_t)!!address->factors[reg] << reg;
    *solution = (struct solution){.sum = *address, .inexact = TRUE};
    for (unsigned other = 1; other < trail->length; other++) {
        if (other == step)
            continue;
        if (trail->offsets[other] == trail->offsets[step])
            return other > step;
        if (trail->steps[other].written & used)
            return FALSE;
    }
    return FALSE;
}

gboolean trail_solve(const struct trail *trail, unsigned step, struct mem_operand *operand)
{
    const struct effect *effect = &trail->steps[step];
    struct solution solution = {};

    if (!effect->op ||
        !(add_linear(trail, step, &effect->address, 1, &solution) ||
          add_next_round(trail, step, &solution)) ||
        solution.sum.factors[ARCH_SP])
        return FALSE;
    *operand = (struct mem_operand){
        .code_distance = (int32_t)(trail->offsets[step] - trail->offsets[0]),
        .op = effect->op,
        .size = effect->size,
        .certain = !solution.inexact,
    };
    memcpy(operand->loads, solution.loads, sizeof operand->loads);
    return pack_sum(trail, &solution.sum, &operand->sum);
}
