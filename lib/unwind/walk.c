#include "lib/unwind/walk.h"

#include <string.h>

struct copy_walk {
    struct unwind_cursor cursor; /* first, so that unwind_read() finds the stack from it */
    struct stack_copy stack;
};

static bool unwind_read(struct unwind_cursor *cursor, __u64 address, __u64 *value)
{
    for (const struct stack_copy *stack = &((struct copy_walk *)cursor)->stack; stack;
         stack = stack->more) {
        uint64_t at = address - stack->address;
        if (at < stack->size && stack->size - at >= sizeof(*value)) {
            memcpy(value, (const char *)stack->bytes + at, sizeof(*value));
            return true;
        }
    }
    return false;
}

#include "include/unwind_step.h"

enum unwind_status unwind_walk(struct unwind_cursor *cursor, const struct stack_copy *stack,
                               unwind_visitor visit, void *context)
{
    struct copy_walk walk = {*cursor, *stack};
    enum unwind_status status = UNWIND_MORE;

    for (size_t steps = 0; status == UNWIND_MORE; steps++) {
        const struct unwind_rule *rule = NULL;
        status = visit(context, unwind_cursor_address(&walk.cursor), steps, &rule);
        if (status != UNWIND_MORE)
            break;
        if (stack->entry_sp && walk.cursor.registers[ARCH_SP] == stack->entry_sp)
            status = UNWIND_DONE;
        else
            status = rule ? unwind_step(&walk.cursor, rule) : UNWIND_NO_TABLE;
    }
    *cursor = walk.cursor;
    return status;
}
