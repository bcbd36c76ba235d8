/*
 * What perf.data adds to <linux/perf_event.h>. The layouts are those
 * of tools/perf/Documentation/perf.data-file-format.txt in the kernel's tree.
 */
#pragma once

#include "lib/elf/byte_reader.h"

#include <glib.h>
#include <linux/perf_event.h>

#define PERF_MAGIC "PERFILE2"
#define PERF_MAGIC_BIG_ENDIAN "2ELIFREP"
#define PERF_MAGIC_VERSION_1 "PERFFILE"
#define PERF_MAGIC_SIZE 8

struct perf_section {
    uint64_t offset, size;
};

/* The pipe form has only `magic` and `size`. */
struct perf_file_header {
    char magic[PERF_MAGIC_SIZE];
    uint64_t size;
    uint64_t attr_size;
    struct perf_section attrs, data, event_types;
    uint64_t features[4];
};

enum perf_feature {
    FEATURE_BUILD_ID = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_OSRELEASE = 4,
    FEATURE_ARCH = 6,
    FEATURE_EVENT_DESC = 12,
    FEATURE_SAMPLE_TIME = 21,
    FEATURE_CLOCK_DATA = 29,
};

/* perf's own records, and those of kernels newer than the oldest supported headers. */
enum perf_record_type {
    RECORD_CALLCHAIN_DEFERRED = 22,
    RECORD_FIRST_OF_PERF = 64,
    RECORD_ATTR = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE_INFO = 70,
    RECORD_AUXTRACE = 71,
    RECORD_STAT = 76,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED2 = 83,
};

#define CONTEXT_USER_DEFERRED ((uint64_t)-640) /* in a call chain; a cookie follows */
#define BRANCH_SAMPLE_COUNTERS (1U << 19)
#define BUILD_ID_MAX_SIZE 20

/* The sums that `perf record --off-cpu` appends are stamped from here on, to sort last. */
#define TIME_OFF_CPU_SUMS (UINT64_MAX << 32)

/* A compressed record may have any length, so nothing after one is aligned. */
typedef uint64_t perf_word __attribute__((aligned(1), may_alias));

struct perf_words {
    const perf_word *items;
    size_t count;
};

struct perf_record {
    uint32_t type;
    uint16_t misc;
    struct byte_reader body;
};

static inline uint32_t perf_read_u32(struct byte_reader *reader)
{
    return read_unsigned(reader, sizeof(uint32_t));
}

static inline uint64_t perf_read_u64(struct byte_reader *reader)
{
    return read_unsigned(reader, sizeof(uint64_t));
}

/* Empty if they are not all there. */
static inline struct perf_words perf_read_words(struct byte_reader *reader, uint64_t count)
{
    struct byte_reader block = read_block(reader, MIN(count, UINT32_MAX) * sizeof(uint64_t));
    return (struct perf_words){(const perf_word *)block.at, block.failed ? 0 : count};
}

/* The record that starts at `bytes`, which must hold all of it. */
static inline struct perf_record perf_record_at(const uint8_t *bytes)
{
    struct perf_event_header header;
    memcpy(&header, bytes, sizeof header);
    return (struct perf_record){
        .type = header.type,
        .misc = header.misc,
        .body = {.at = bytes + sizeof header, .end = bytes + header.size},
    };
}
