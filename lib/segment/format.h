/* The fixed parts of a segment, and its limits. docs/format.md describes every byte. */
#pragma once

#include <glib.h>
#include <stdint.h>

static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN);

#define SEGMENT_MAGIC "\x89LBK\r\n\x1a\n"
#define SEGMENT_VERSION 1
#define CHUNK_MAGIC "\x89LBC"

/* A reader refuses a chunk that unpacks to more than this, or to more than this many times its
 * size. */
#define CHUNK_MAX_BYTES (256U << 20)
#define CHUNK_MAX_RATIO 64

/* Names resemble each other, so later catalog chunks may refer to this much of the first's. */
#define CHUNK_PREFIX_BYTES (256U << 10)

/* Times and lengths of time stop in the year 2116, so that no sum of two overflows. */
#define MAX_TIME_NS (INT64_MAX / 2)

static inline gboolean time_is_storable(int64_t ns)
{
    return ns >= -MAX_TIME_NS && ns <= MAX_TIME_NS;
}

struct segment_header {
    [[gnu::nonstring]] char magic[8];
    uint32_t version;
    uint8_t id[16];
    uint32_t check; /* of the bytes before it */
};

enum chunk_kind {
    CHUNK_CATALOG = 1, /* the entries that the next window is the first to refer to */
    CHUNK_WINDOW = 2,
    CHUNK_SUMMARY = 3, /* of all the windows; only the trailer follows it */
};

struct chunk_header {
    char magic[4];
    uint32_t kind;
    int64_t start_ns, end_ns;
    uint64_t payload_check;
    uint32_t packed_size, unpacked_size;
    uint32_t sequence; /* of this window or the next, from 0; a copy may leave some out */
    uint32_t check;    /* of the bytes before it, seeded with the segment's id */
};

/* The trailer is a checksum for each block before it, the parity of those blocks, and this. */
struct segment_footer {
    uint64_t summary_offset;
    uint64_t trailer_offset;
    uint64_t check; /* of the bytes before it */
};

/* The tables of a segment, in the order of their entries in a catalog chunk. Ids count from 1. */
enum stored_table {
    STORED_STRINGS,
    STORED_OBJECTS,
    STORED_FUNCTIONS,
    STORED_ORIGINS,
    STORED_CGROUPS,
    STORED_TASKS,
    STORED_STACKS,
    STORED_SLEEPS, /* waits that were open at the end of a window */
    N_STORED,
};

enum stack_column {
    COLUMN_CALLERS, /* for each chain of nodes, where it hangs */
    COLUMN_LENGTHS,
    COLUMN_NODES,     /* enum node_code */
    COLUMN_CALLEES,   /* enum callee_code */
    COLUMN_FUNCTIONS, /* for each callee that is not known */
    COLUMN_OFFSETS,   /* for each NODE_NEW_FRAME, from the start of its function */
    N_STACK_COLUMNS,
};

enum count_column {
    COLUMN_GROUPS, /* event, state, usual period, divisor and number of rows */
    COLUMN_STEPS,  /* enum step_code */
    COLUMN_TASKS,
    COLUMN_SAMPLES,
    COLUMN_PERIODS, /* the difference from the usual period times the samples */
    N_COUNT_COLUMNS,
};

/* How a stack node names its frame, given its caller's. */
enum node_code {
    NODE_OTHER_CALLEE, /* a prefix: the function is not the first that the caller's frame called */
    NODE_NEW_FRAME,
    NODE_FIRST_FRAME, /* and up: the function's frames, in the order of their first use */
};

/* How NODE_OTHER_CALLEE names the function. */
enum callee_code {
    CALLEE_NEW_FUNCTION,   /* by its place among those of this chunk */
    CALLEE_OLDER_FUNCTION, /* by its id */
    CALLEE_SECOND, /* and up: those that the caller's frame called after its first, in order */
};

/* How a count names its stack, given the count before it. */
#define MAX_LEAF_STEP 128
enum step_code {
    STEP_NEXT_LEAF, /* the next node that ends a chain, at most MAX_LEAF_STEP on */
    STEP_SAME,      /* and up: the difference of the ids */
};
