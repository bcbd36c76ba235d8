/* Arithmetic that C lacks. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* -1, 0 or 1, as a sort wants it. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/*
 * By bisection, the first `index` from `low` for which `condition` holds, or else `high`. It must
 * hold for every index after that one too.
 */
#define FIRST_WHERE(index, low, high, condition)         \
    ({                                                   \
        size_t first_ = (low), end_ = (high);            \
        while (first_ < end_) {                          \
            size_t index = first_ + (end_ - first_) / 2; \
            if (condition)                               \
                end_ = (index);                          \
            else                                         \
                first_ = (index) + 1;                    \
        }                                                \
        first_;                                          \
    })

static inline uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}
