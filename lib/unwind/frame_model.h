/* What is known of a function's stack frame before an instruction, and how that alters it. */
#pragma once

#include "include/unwind_table.h"
#include "lib/insn/decode.h"

#define PLACE_UNKNOWN INT32_MIN

/* The registers that a rule can restore. */
enum kept_register {
    KEPT_BP,
    KEPT_BX,
    KEPT_REGISTERS,
};

/* Places on the stack count from the CFA, so they are negative, or PLACE_UNKNOWN. */
struct frame_model {
    int32_t sp;
    int32_t points_to[KEPT_REGISTERS];
    int32_t saved_at[KEPT_REGISTERS]; /* where the caller's value is */
    uint16_t changed;                 /* a bit for each register that lost the caller's value */
    uint8_t return_register;          /* or UNWIND_NO_REGISTER */
    bool outermost;                   /* then nothing else counts */
};

/* Just after a call. */
struct frame_model frame_model_at_entry(void);

/* `insn` is in Intel syntax. Returns false if the caller can no longer be found. */
bool frame_model_apply(struct frame_model *frame, const struct decoder *decoder,
                       const struct insn *insn);

enum frame_meeting {
    FRAME_SAME,
    FRAME_WEAKENED,
    FRAME_CONTRADICTED, /* then `known` stays as it was */
};

/* Two paths meet: `known` keeps only what holds on both. */
enum frame_meeting frame_model_meet(struct frame_model *known, const struct frame_model *other);

struct unwind_rule frame_model_rule(const struct frame_model *frame);
