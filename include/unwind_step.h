/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * One step up a user stack, compiled both for BPF and for the host. Define this first:
 *
 *     bool unwind_read(struct unwind_cursor *cursor, __u64 address, __u64 *value);
 *         reads a word of the stack being unwound
 */
#pragma once

#include "include/unwind_cursor.h"

UNWIND_INLINE bool unwind_register(const struct unwind_cursor *cursor, __u32 number, __u64 *value)
{
    UNWIND_OPAQUE(number);
    if (number >= ARCH_REGISTERS || (cursor->lost_registers >> number & 1))
        return false;
    *value = cursor->registers[number];
    return true;
}

/* A save slot may lie below sp in an epilogue: the red zone keeps it, but a copy may lack it. */
UNWIND_INLINE void unwind_restore(struct unwind_cursor *cursor, __u32 number, __u64 slot)
{
    if (slot < cursor->registers[ARCH_SP] && slot + ARCH_RED_ZONE >= cursor->registers[ARCH_SP]) {
        unwind_read(cursor, slot, &cursor->registers[number]);
        return;
    }
    if (unwind_read(cursor, slot, &cursor->registers[number]))
        cursor->lost_registers &= ~(1U << number);
    else
        cursor->lost_registers |= 1U << number;
}

UNWIND_INLINE enum unwind_status unwind_return(struct unwind_cursor *cursor, __u64 cfa, __u64 pc)
{
    cursor->registers[ARCH_SP] = cfa;
    cursor->pc = pc;
    cursor->after_call = true;
    return UNWIND_MORE;
}

UNWIND_INLINE enum unwind_status unwind_signal_frame(struct unwind_cursor *cursor)
{
    const __u8 order[ARCH_REGISTERS] = ARCH_SIGNAL_REGISTER_ORDER;
    __u64 saved = cursor->registers[ARCH_SP] + ARCH_SIGNAL_REGISTERS_OFFSET;

    UNWIND_UNROLL
    for (int i = 0; i < ARCH_REGISTERS; i++, saved += ARCH_WORD)
        if (!unwind_read(cursor, saved, &cursor->registers[order[i]]))
            return UNWIND_BAD_MEMORY;
    if (!unwind_read(cursor, saved, &cursor->pc))
        return UNWIND_BAD_MEMORY;
    cursor->lost_registers = 0;
    cursor->after_call = false;
    return UNWIND_MORE;
}

UNWIND_INLINE enum unwind_status unwind_frame_pointer(struct unwind_cursor *cursor, bool trusted)
{
    __u64 bp, pc;

    if (!unwind_register(cursor, ARCH_BP, &bp))
        return UNWIND_NO_RULE;
    if (!bp && trusted)
        return UNWIND_DONE;
    if (bp % ARCH_WORD || (!trusted && bp < cursor->registers[ARCH_SP]))
        return UNWIND_NO_RULE;
    if (!unwind_read(cursor, bp, &cursor->registers[ARCH_BP]) ||
        !unwind_read(cursor, bp + ARCH_WORD, &pc) || cursor->registers[ARCH_BP] == bp)
        return UNWIND_NO_RULE;
    cursor->lost_registers = ~(1U << ARCH_BP | 1U << ARCH_SP);
    return unwind_return(cursor, bp + 2ULL * ARCH_WORD, pc);
}

UNWIND_INLINE enum unwind_status unwind_cfa(struct unwind_cursor *cursor,
                                            const struct unwind_rule *rule, __u64 *cfa)
{
    __u64 index = 0;

    if (!unwind_register(cursor, rule->cfa_register, cfa))
        return UNWIND_LOST_REGISTER;
    *cfa += rule->cfa_offset;
    if (rule->kind == UNWIND_PLT && cursor->pc % ARCH_PLT_ENTRY_SIZE >= rule->operand)
        *cfa += ARCH_WORD;
    if (rule->kind != UNWIND_CFA_DEREF)
        return UNWIND_MORE;
    if (rule->index_register != UNWIND_NO_REGISTER &&
        !unwind_register(cursor, rule->index_register, &index))
        return UNWIND_LOST_REGISTER;
    if (!unwind_read(cursor, *cfa + index * ARCH_WORD, cfa))
        return UNWIND_BAD_MEMORY;
    *cfa += rule->operand;
    return UNWIND_MORE;
}

/* Moves the cursor to the caller, by the rule found for unwind_cursor_address(). */
UNWIND_INLINE enum unwind_status unwind_step(struct unwind_cursor *cursor,
                                             const struct unwind_rule *rule)
{
    if (rule->kind <= UNWIND_FRAME_POINTER)
        return unwind_frame_pointer(cursor, rule->kind == UNWIND_FRAME_POINTER);
    if (rule->kind == UNWIND_SIGNAL)
        return unwind_signal_frame(cursor);
    if (rule->kind == UNWIND_OUTERMOST)
        return UNWIND_DONE;
    if (rule->kind >= UNWIND_UNSUPPORTED)
        return UNWIND_NO_RULE;

    __u64 cfa, pc;
    enum unwind_status status = unwind_cfa(cursor, rule, &cfa);
    if (status != UNWIND_MORE)
        return status;
    if (rule->return_register != UNWIND_NO_REGISTER) {
        if (!unwind_register(cursor, rule->return_register, &pc))
            return UNWIND_LOST_REGISTER;
    } else if (!unwind_read(cursor, cfa - ARCH_WORD, &pc)) {
        return UNWIND_BAD_MEMORY;
    }
    /* By the ABI a null return address marks the outermost frame, as coroutines use it. */
    if (!pc)
        return UNWIND_DONE;

    __u64 saves = rule->flags & UNWIND_SAVES_FROM_BP ? cursor->registers[ARCH_BP] : cfa;
    if (rule->flags & UNWIND_SAVES_BX)
        unwind_restore(cursor, ARCH_BX, saves + rule->bx_offset);
    if (rule->flags & UNWIND_SAVES_BP)
        unwind_restore(cursor, ARCH_BP, saves + rule->bp_offset);
    cursor->lost_registers |= rule->lost_registers;
    return unwind_return(cursor, cfa, pc);
}
