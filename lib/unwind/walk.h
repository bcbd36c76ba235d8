/* Walks a copy of a user stack, with the step that BPF takes on the stack itself. */
#pragma once

#include "include/unwind_cursor.h"

#include <stdint.h>

/* A copy of the `size` bytes of stack at `address`. */
struct stack_copy {
    uint64_t address;
    const void *bytes;
    size_t size;
    uint64_t entry_sp; /* the sp of the program's outermost frame; 0 if it is not known */
    const struct stack_copy *more; /* another stretch of the thread's stacks, or NULL */
};

/*
 * Meets the frame at `address`, which is `steps` callers above the first. Sets `*rule` to the
 * frame's, or leaves it NULL if the table is missing. Any result but UNWIND_MORE ends the walk, so
 * it is for the visitor to limit the depth.
 */
typedef enum unwind_status (*unwind_visitor)(void *context, uint64_t address, size_t steps,
                                             const struct unwind_rule **rule);

/* Visits the cursor's frame and then each caller. Leaves the cursor where the walk ended. */
enum unwind_status unwind_walk(struct unwind_cursor *cursor, const struct stack_copy *stack,
                               unwind_visitor visit, void *context);
