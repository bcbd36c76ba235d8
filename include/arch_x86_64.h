/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What unwinding needs to know of x86-64. */
#pragma once

/* DWARF's numbers (System V ABI, AMD64 supplement, "DWARF Register Number Mapping"). */
enum arch_register {
    ARCH_AX,
    ARCH_DX,
    ARCH_CX,
    ARCH_BX,
    ARCH_SI,
    ARCH_DI,
    ARCH_BP,
    ARCH_SP,
    ARCH_R8,
    ARCH_R9,
    ARCH_R10,
    ARCH_R11,
    ARCH_R12,
    ARCH_R13,
    ARCH_R14,
    ARCH_R15,
    ARCH_REGISTERS,
};

/* A register's place in a set of them. */
#define ARCH_BIT(number) (1U << (number))

#define ARCH_WORD 8
#define ARCH_RED_ZONE 128
#define ARCH_PLT_ENTRY_SIZE 16

/* In a signal's return trampoline, sp points to a ucontext; its saved registers start here. */
#define ARCH_SIGNAL_REGISTERS_OFFSET 40
#define ARCH_SIGNAL_SP_OFFSET (ARCH_SIGNAL_REGISTERS_OFFSET + (ARCH_REGISTERS - 1) * ARCH_WORD)
/* Before them, after a null word, lies the address of the thread's alternate signal stack. */
#define ARCH_SIGNAL_STACK_OFFSET 16
/* The registers' order in struct sigcontext (asm/sigcontext.h). The instruction pointer follows
 * them. */
#define ARCH_SIGNAL_REGISTER_ORDER                                                 \
    {ARCH_R8, ARCH_R9, ARCH_R10, ARCH_R11, ARCH_R12, ARCH_R13, ARCH_R14, ARCH_R15, \
     ARCH_DI, ARCH_SI, ARCH_BP,  ARCH_BX,  ARCH_DX,  ARCH_AX,  ARCH_CX,  ARCH_SP}
