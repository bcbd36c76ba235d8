/* How much some samples count for. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct weight {
    uint64_t samples, period;
};

static inline void weight_add(struct weight *sum, struct weight more)
{
    sum->samples += more.samples;
    sum->period += more.period;
}

static inline struct weight weight_less(struct weight whole, struct weight part)
{
    return (struct weight){whole.samples - part.samples, whole.period - part.period};
}

static inline gboolean weight_is_zero(struct weight weight)
{
    return !weight.samples && !weight.period;
}

static inline double percent_of(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}
