/* A walk that ends at the first caller. */
#pragma once

#include "lib/unwind/walk.h"

static inline enum unwind_status visit_first(void *context, uint64_t address, size_t steps,
                                             const struct unwind_rule **rule)
{
    (void)address;
    *rule = context;
    return steps ? UNWIND_TOO_DEEP : UNWIND_MORE;
}

/* UNWIND_MORE if `rule` moved the cursor to a caller. */
static inline enum unwind_status step_once(struct unwind_cursor *cursor,
                                           const struct unwind_rule *rule, struct stack_copy stack)
{
    enum unwind_status status = unwind_walk(cursor, &stack, visit_first, (void *)rule);

    return status == UNWIND_TOO_DEEP ? UNWIND_MORE : status;
}
