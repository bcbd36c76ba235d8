/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The search of an unwind table, compiled both for BPF and for the host. First define the type
 * unwind_table_ref, and:
 *
 *     const __u32 *unwind_table_words(unwind_table_ref table, __u32 index, __u32 count);
 *         points to `count` (at most 4) words of a table, or is NULL
 */
#pragma once

#include "include/unwind_cursor.h"

#define UNWIND_WORDS(type) ((__u32)(sizeof(type) / sizeof(__u32)))

/* Finds the rule for a file offset. Returns NULL if the table is malformed. */
UNWIND_INLINE const struct unwind_rule *
unwind_find_rule(unwind_table_ref table, const struct unwind_header *header, __u64 offset)
{
    __u32 rules = UNWIND_WORDS(struct unwind_header);
    __u32 buckets = rules + header->n_rules * UNWIND_WORDS(struct unwind_rule);
    __u32 rows = buckets + header->n_buckets + 1;
    __u64 bucket = (offset >> UNWIND_BUCKET_BITS) - header->first_bucket;
    __u32 rule = 0;

    if (bucket < header->n_buckets) {
        const __u32 *bounds = unwind_table_words(table, buckets + (__u32)bucket, 2);
        if (!bounds)
            return NULL;
        __u32 low = bounds[0] - 1, span = bounds[1] - low;
        for (int i = 0; i <= UNWIND_BUCKET_BITS && span > 1; i++) {
            __u32 half = span / 2;
            const __u32 *row = unwind_table_words(table, rows + low + half, 1);
            if (!row)
                return NULL;
            /* Arithmetic, not a branch: the verifier would explore every path of the search. */
            __u64 before = (*row & UNWIND_BUCKET_MASK) - (offset & UNWIND_BUCKET_MASK) - 1;
            UNWIND_OPAQUE(before);
            low += half & (__u32)(before >> 32);
            span -= half;
        }
        const __u32 *row = unwind_table_words(table, rows + low, 1);
        if (!row)
            return NULL;
        rule = *row >> UNWIND_BUCKET_BITS;
    }
    return (const struct unwind_rule *)unwind_table_words(
        table, rules + rule * UNWIND_WORDS(struct unwind_rule), UNWIND_WORDS(struct unwind_rule));
}
