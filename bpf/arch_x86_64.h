/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A thread's user registers on x86-64, as the kernel saved them on entry. */
#pragma once

#include "bpf/kernel.h"
#include "include/unwind_cursor.h"

#include <asm/ptrace.h>
#include <asm/unistd.h>

#define USER_CS_32 0x23

enum user_context {
    USER_NONE, /* a worker that the kernel started inside the process */
    USER_NATIVE,
    USER_32_BIT,
    USER_NEW_STACK, /* a new thread that has yet to run: its stack is empty */
};

INLINE bool arch_in_user_mode(const struct pt_regs *regs)
{
    return regs->cs & 3;
}

INLINE enum user_context arch_start_cursor(struct unwind_cursor *cursor, const struct pt_regs *regs,
                                           bool shares_memory)
{
    __u64 *to = cursor->registers;

    to[ARCH_AX] = regs->rax;
    to[ARCH_DX] = regs->rdx;
    to[ARCH_CX] = regs->rcx;
    to[ARCH_BX] = regs->rbx;
    to[ARCH_SI] = regs->rsi;
    to[ARCH_DI] = regs->rdi;
    to[ARCH_BP] = regs->rbp;
    to[ARCH_SP] = regs->rsp;
    to[ARCH_R8] = regs->r8;
    to[ARCH_R9] = regs->r9;
    to[ARCH_R10] = regs->r10;
    to[ARCH_R11] = regs->r11;
    to[ARCH_R12] = regs->r12;
    to[ARCH_R13] = regs->r13;
    to[ARCH_R14] = regs->r14;
    to[ARCH_R15] = regs->r15;
    cursor->pc = regs->rip;
    cursor->lost_registers = 0;
    /* orig_rax is a system call's number, and -1 after an interrupt or a fault. */
    cursor->after_call = ~regs->orig_rax >> 63;

    if (!regs->rip && !regs->rsp)
        return USER_NONE;
    if ((regs->cs & 0xffff) == USER_CS_32)
        return USER_32_BIT;
    if (regs->rax)
        return USER_NATIVE;
    if ((regs->orig_rax == __NR_clone && regs->rsi) ||
        (regs->orig_rax == __NR_clone3 && shares_memory))
        return USER_NEW_STACK;
    /* A call that ends in a signal's handler: its third argument is the ucontext, above sp. */
    if (regs->rdx == regs->rsp + ARCH_WORD)
        cursor->after_call = false;
    return USER_NATIVE;
}
