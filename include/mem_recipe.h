/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* How to get, from a sample's registers, the address of the memory that its thread waited for. */
#pragma once

#include "include/arch_x86_64.h"

#include <linux/types.h>

/* Recipes name registers by enum arch_register, or by one of these. */
enum {
    MEM_REGISTER_IP = ARCH_REGISTERS,
    MEM_REGISTER_ZERO,
    MEM_REGISTERS,
};

/* Stands for base + index * scale + displacement. */
struct mem_sum {
    __s32 displacement;
    __u8 base, index;
    __u16 scale;
};

/* Stands for `factor` times the signed number at `from`, which no register holds any more. */
struct mem_load {
    struct mem_sum from;
    __u16 factor;
    __u16 size; /* 4 or 8; 0 if the load is not used */
};

#define MEM_OPERAND_LOADS 2

/* One access. Its address is `sum` plus the loads. */
struct mem_operand {
    struct mem_sum sum;
    struct mem_load loads[MEM_OPERAND_LOADS];
    __s32 code_distance; /* from the sampled instruction to the one that accesses */
    __u8 op;             /* enum access_op bits; 0 if the operand is not used */
    __u8 size;
    __u8 certain; /* it is what the sample waited for, not only an access close by */
    __u8 unused;
};

#define MEM_RECIPE_OPERANDS 2

/* The accesses that may explain a sample at one code address, the likeliest first. */
struct mem_recipe {
    struct mem_operand operands[MEM_RECIPE_OPERANDS];
};
