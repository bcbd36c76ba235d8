#include "report/perf/header.h"

#include "lib/base/error.h"
#include "lib/elf/elf_file.h"

#define MAX_EVENTS 65536
#define BUILD_ID_FIELD_SIZE 24
#define MISC_BUILD_ID_SIZE (1 << 15) /* the byte after the id holds its size */
#define EVENT_UPDATE_NAME 2

static void event_free(void *pointer)
{
    struct perf_event *event = pointer;
    g_free(event->name);
    g_free(event);
}

static void counter_free(void *pointer)
{
    struct perf_counter *counter = pointer;
    g_clear_pointer(&counter->last_totals, g_hash_table_unref);
    g_free(counter);
}

struct perf_header *perf_header_new(void)
{
    struct perf_header *header = g_new0(struct perf_header, 1);
    header->events = g_ptr_array_new_with_free_func(event_free);
    header->counters = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, counter_free);
    header->build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return header;
}

void perf_header_free(struct perf_header *header)
{
    g_ptr_array_unref(header->events);
    g_hash_table_unref(header->counters);
    g_hash_table_unref(header->build_ids);
    g_free(header->host);
    g_free(header->release);
    g_free(header->arch);
    g_free(header);
}

struct perf_counter *perf_header_counter(const struct perf_header *header, uint64_t id)
{
    return g_hash_table_lookup(header->counters, &id);
}

uint64_t *perf_counter_last_total(struct perf_counter *counter, uint32_t tid)
{
    void *thread = GUINT_TO_POINTER(counter->event->attr.inherit ? tid : 0);
    if (!counter->last_totals)
        counter->last_totals = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    uint64_t *total = g_hash_table_lookup(counter->last_totals, thread);
    if (!total) {
        total = g_new0(uint64_t, 1);
        g_hash_table_insert(counter->last_totals, thread, total);
    }
    return total;
}

gboolean perf_header_add_event(struct perf_header *header, struct byte_reader attr,
                               struct byte_reader ids, GError **error)
{
    if (read_left(&attr) < PERF_ATTR_SIZE_VER0)
        return fail(error, "an event's attributes are damaged");
    if (header->events->len == MAX_EVENTS)
        return fail(error, "it has more than %d events", MAX_EVENTS);

    struct perf_event *event = g_new0(struct perf_event, 1);
    memcpy(&event->attr, attr.at, MIN(read_left(&attr), sizeof event->attr));
    g_ptr_array_add(header->events, event);
    while (read_left(&ids) >= sizeof(uint64_t)) {
        struct perf_counter *counter = g_new0(struct perf_counter, 1);
        counter->id = perf_read_u64(&ids);
        counter->event = event;
        g_hash_table_replace(header->counters, &counter->id, counter);
    }
    return TRUE;
}

char *perf_build_id_text(const uint8_t *bytes, size_t size)
{
    char text[BUILD_ID_SIZE];
    build_id_format(bytes, MIN(size, BUILD_ID_MAX_SIZE), text);
    return text[strspn(text, "0")] ? g_strdup(text) : NULL;
}

static void set_text(char **field, struct byte_reader bytes)
{
    const char *text = read_string(&bytes);
    if (!text || !*text)
        return;
    g_free(*field);
    *field = g_strdup(text);
}

static struct byte_reader take_string(struct byte_reader *bytes)
{
    return read_block(bytes, perf_read_u32(bytes));
}

/* An old perf pads a short id to 20 bytes and leaves no size. Ids are 8, 16 or 20 bytes long. */
static size_t padded_build_id_size(const uint8_t *id)
{
    static const uint8_t zeros[BUILD_ID_MAX_SIZE];
    for (size_t size = 8; size < BUILD_ID_MAX_SIZE; size += 8)
        if (memcmp(id + size, zeros, BUILD_ID_MAX_SIZE - size) == 0)
            return size;
    return BUILD_ID_MAX_SIZE;
}

static void add_build_id(struct perf_header *header, uint16_t misc, struct byte_reader body)
{
    unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    perf_read_u32(&body); /* a guest's pid */
    const uint8_t *id = read_block(&body, BUILD_ID_FIELD_SIZE).at;
    const char *path = read_string(&body);
    if (body.failed || mode >= PERF_RECORD_MISC_GUEST_KERNEL)
        return;
    char *text = perf_build_id_text(id, misc & MISC_BUILD_ID_SIZE ? id[BUILD_ID_MAX_SIZE]
                                                                  : padded_build_id_size(id));
    /* The kernel is listed as its vmlinux if perf found that. */
    if (mode == PERF_RECORD_MISC_KERNEL && strstr(path, "vmlinux") && !strstr(path, ".ko"))
        path = PATH_KERNEL;
    if (text)
        g_hash_table_insert(header->build_ids, g_strdup(path), text);
}

static void add_build_ids(struct perf_header *header, struct byte_reader bytes)
{
    while (read_left(&bytes) && !bytes.failed) {
        perf_read_u32(&bytes);
        uint16_t misc = read_unsigned(&bytes, sizeof(uint16_t));
        uint64_t size = read_unsigned(&bytes, sizeof(uint16_t));
        add_build_id(header, misc, read_block(&bytes, size - sizeof(struct perf_event_header)));
    }
}

static void name_events(struct perf_header *header, struct byte_reader bytes)
{
    uint32_t count = perf_read_u32(&bytes);
    uint32_t attr_size = perf_read_u32(&bytes);
    for (uint32_t i = 0; i < MIN(count, header->events->len); i++) {
        struct perf_event *event = header->events->pdata[i];
        read_block(&bytes, attr_size);
        uint32_t n_ids = perf_read_u32(&bytes);
        struct byte_reader name = take_string(&bytes);
        struct perf_words ids = perf_read_words(&bytes, n_ids);
        if (bytes.failed)
            return;
        const struct perf_counter *counter =
            n_ids ? perf_header_counter(header, ids.items[0]) : NULL;
        set_text(counter ? &counter->event->name : &event->name, name);
    }
}

static void set_wall_clock(struct perf_header *header, struct byte_reader bytes)
{
    uint32_t version = perf_read_u32(&bytes);
    perf_read_u32(&bytes); /* which clock stamped the records */
    uint64_t wall_ns = perf_read_u64(&bytes);
    header->wall_clock_offset_ns = wall_ns - perf_read_u64(&bytes);
    header->has_wall_clock = version == 1 && !bytes.failed;
}

static void set_sample_times(struct perf_header *header, struct byte_reader bytes)
{
    header->first_time = perf_read_u64(&bytes);
    header->last_time = perf_read_u64(&bytes);
}

void perf_header_add_feature(struct perf_header *header, uint64_t feature, struct byte_reader bytes)
{
    if (feature == FEATURE_BUILD_ID)
        add_build_ids(header, bytes);
    else if (feature == FEATURE_HOSTNAME)
        set_text(&header->host, take_string(&bytes));
    else if (feature == FEATURE_OSRELEASE)
        set_text(&header->release, take_string(&bytes));
    else if (feature == FEATURE_ARCH)
        set_text(&header->arch, take_string(&bytes));
    else if (feature == FEATURE_EVENT_DESC)
        name_events(header, bytes);
    else if (feature == FEATURE_SAMPLE_TIME)
        set_sample_times(header, bytes);
    else if (feature == FEATURE_CLOCK_DATA)
        set_wall_clock(header, bytes);
}

static gboolean add_attr_record(struct perf_header *header, struct byte_reader body, GError **error)
{
    struct byte_reader peek = body;
    perf_read_u32(&peek);
    uint32_t size = perf_read_u32(&peek);
    struct byte_reader attr = read_block(&body, size ? size : PERF_ATTR_SIZE_VER0);
    return perf_header_add_event(header, attr, body, error);
}

static void update_event(struct perf_header *header, struct byte_reader body)
{
    uint64_t what = perf_read_u64(&body);
    const struct perf_counter *counter = perf_header_counter(header, perf_read_u64(&body));
    if (what == EVENT_UPDATE_NAME && counter && !counter->event->name)
        set_text(&counter->event->name, body);
}

static const char *hardware_trace_name(uint32_t type)
{
    static const char *const names[] = {
        "unknown", "Intel PT",    "Intel BTS",     "Arm CoreSight",
        "Arm SPE", "s390 CPU-MF", "HiSilicon PTT",
    };
    return names[type < G_N_ELEMENTS(names) ? type : 0];
}

gboolean perf_header_add_record(struct perf_header *header, const struct perf_record *record,
                                GError **error)
{
    struct byte_reader body = record->body;
    switch (record->type) {
    case RECORD_ATTR:
        return add_attr_record(header, body, error);
    case RECORD_BUILD_ID:
        add_build_id(header, record->misc, body);
        break;
    case RECORD_EVENT_UPDATE:
        update_event(header, body);
        break;
    case RECORD_AUXTRACE_INFO:
        header->hardware_trace = hardware_trace_name(perf_read_u32(&body));
        break;
    case RECORD_STAT:
        header->has_stat = true;
        break;
    case RECORD_FEATURE: {
        uint64_t feature = perf_read_u64(&body);
        perf_header_add_feature(header, feature, body);
        break;
    }
    default:
        break;
    }
    return TRUE;
}
