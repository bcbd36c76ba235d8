/* An unwind table under construction. Each source of rules makes one pass over the file. */
#pragma once

#include "include/unwind_table.h"
#include "lib/base/auto.h"

#include <stdint.h>

struct rows;

struct rows *rows_new(void);
void rows_free(struct rows *rows);
DEFINE_AUTO(rows, rows_free)

/* The rule at a function's first instruction, or the same with another kind. */
static inline struct unwind_rule rule_of_kind(enum unwind_kind kind)
{
    return (struct unwind_rule){.kind = kind,
                                .cfa_register = ARCH_SP,
                                .cfa_offset = ARCH_WORD,
                                .index_register = UNWIND_NO_REGISTER,
                                .return_register = UNWIND_NO_REGISTER};
}

/* Gives file offsets [start, end) a rule. In a pass, what lies before an earlier `end` stays. */
void rows_add(struct rows *rows, uint32_t start, uint32_t end, const struct unwind_rule *rule);

/* The pass's rules now apply wherever earlier passes gave none. */
void rows_end_pass(struct rows *rows);

/* By the finished passes: the rule at `offset`, or NULL if it has none. */
const struct unwind_rule *rows_find(const struct rows *rows, uint32_t offset);

/* File offsets [start, end). */
struct code_range {
    uint32_t start, end;
};

/* Visits, in order, what the finished passes left without a rule. True extends the rule before. */
void rows_visit_gaps(struct rows *rows, bool (*visit)(void *context, struct code_range gap),
                     void *context);

/* The table of the finished passes, or NULL if it is empty. */
GBytes *rows_encode(const struct rows *rows);
