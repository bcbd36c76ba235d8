/* The contended cache lines of a profile, worst first. Text, JSON, CSV and the TUI draw this. */
#pragma once

#include "report/c2c/counts.h"
#include "report/debug/debug.h"
#include "report/input/profile.h"

/* What one thread did to some bytes of a line, from one instruction. All text is printable. */
struct c2c_row {
    const struct access *first; /* one of its accesses, in the profile */
    unsigned offset;
    uint64_t bytes;   /* a bit for each byte of the line that it touches */
    uint64_t changed; /* and for each that other CPUs changed meanwhile */
    struct c2c_counts counts;
    uint64_t cost;
    unsigned cpus;
    uint32_t tid;
    const char *comm;
    const char *data_symbol; /* the global; else "[heap]", "[stack]" or the mapped file */
    const char *data;        /* the same down to the member, such as "stats.slots[3].hits" */
    frame_id frame;          /* at the start of the instruction */
    uint64_t code_address;   /* as objdump shows it */
    const char *symbol, *dso;
    const char *srcline; /* "" if unknown */
};

struct c2c_line {
    uint64_t address;
    GArray *rows; /* struct c2c_row, by offset, then thread */
    struct c2c_counts counts;
    uint64_t cost;
    double percent; /* of `struct c2c`'s `whole` */
    /* The cost on bytes that another thread uses too; padding removes the rest. */
    double true_percent;
    unsigned threads, cpus;
    const struct c2c_row *worst;
    uint32_t pid;
    const char *host;
};

struct c2c {
    struct profile *profile;
    struct debug *debug;
    enum c2c_metric metric;
    GArray *lines;            /* struct c2c_line */
    guint n_contended;        /* before the limits */
    struct c2c_counts counts; /* of all accesses from the source shown */
    uint64_t whole;           /* the selection's CPU time or, for hardware, the cost of all lines */
    uint64_t cost;            /* of the contended lines */
    gboolean has_other_source;
    GStringChunk *text;
};

enum c2c_source {
    C2C_AUTO, /* hardware if there is any */
    C2C_HARDWARE,
    C2C_ESTIMATED,
};

struct c2c_options {
    enum c2c_source source;
    enum c2c_metric hardware_metric;
    double percent_limit;
    guint max_lines;     /* 0 for all */
    const char *vmlinux; /* borrowed; may be NULL */
};

#define C2C_NEEDS (NEED_ACCESSES | NEED_OFFSETS | NEED_THREADS | NEED_COMMS | NEED_ORIGINS)

/* Borrows `profile`, loaded with C2C_NEEDS. */
struct c2c *c2c_new(struct profile *profile, const struct c2c_options *options);
void c2c_free(struct c2c *c2c);
DEFINE_AUTO(c2c, c2c_free)

static inline gboolean c2c_line_is_true_sharing(const struct c2c_line *line)
{
    return line->true_percent > 50;
}

static inline gboolean c2c_shows(const struct c2c *c2c, const struct access *access)
{
    return (access->source == ACCESS_HARDWARE) == (c2c->metric != METRIC_ESTIMATED);
}

/* "read", "write" or "read-write". */
const char *c2c_op_name(uint8_t op);
