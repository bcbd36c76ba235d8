#include "agent/store/retention.h"

#include "agent/clock.h"
#include "agent/store/inventory.h"
#include "lib/base/numbers.h"
#include "lib/base/units.h"

#include <stdlib.h>

#define MINUTE_NS ((int64_t)NS_PER_MINUTE)
#define LISTING_LIFE_NS (10 * MINUTE_NS)
#define CLOCK_STEP_NS MINUTE_NS
/* A clock that is wrongly set far ahead, and is soon put right, must not cost the history. */
#define CLOCK_PROBATION_NS (60 * MINUTE_NS)
/* Were a binary in use to give way to another, each window would copy both again. */
#define BINARY_IN_USE_NS (60 * MINUTE_NS)

struct instant instant_now(void)
{
    return (struct instant){clock_read_ns(CLOCK_REALTIME), clock_read_ns(CLOCK_BOOTTIME)};
}

void retention_init(struct retention *retention, uint64_t max_bytes, uint64_t max_age_ns,
                    struct instant now)
{
    *retention = (struct retention){.max_bytes = max_bytes,
                                    .max_age_ns = max_age_ns,
                                    .clock_offset_ns = now.wall_ns - now.boot_ns,
                                    .clock_set_ns = now.wall_ns};
    retention_forget(retention);
}

void retention_forget(struct retention *retention)
{
    retention->listed_ns = -LISTING_LIFE_NS;
}

static void watch_clock(struct retention *retention, struct instant now)
{
    int64_t offset_ns = now.wall_ns - now.boot_ns;
    if (llabs(offset_ns - retention->clock_offset_ns) > CLOCK_STEP_NS) {
        retention->ages_trusted_ns =
            now.boot_ns + MIN(CLOCK_PROBATION_NS, (int64_t)retention->max_age_ns);
        retention->clock_set_ns = now.wall_ns;
    }
    retention->clock_offset_ns = offset_ns;
}

static int compare_age(const void *left, const void *right)
{
    const struct stored_file *a = left, *b = right;
    return COMPARE(a->modified_ns, b->modified_ns);
}

/*
 * Files dated in the future were written before the clock went back: they age from that moment, and
 * the stable sort keeps their order.
 */
static GArray *list_by_age(const struct retention *retention, int folder_fd, struct instant now)
{
    GArray *files = inventory_list(folder_fd);
    for (guint i = 0; i < files->len; i++) {
        struct stored_file *file = &g_array_index(files, struct stored_file, i);
        if (file->modified_ns > now.wall_ns + CLOCK_STEP_NS)
            file->modified_ns = retention->clock_set_ns - 1;
    }
    g_array_sort(files, compare_age);
    return files;
}

static gboolean is_expired(const struct retention *retention, int64_t modified_ns,
                           struct instant now)
{
    return now.boot_ns >= retention->ages_trusted_ns &&
           modified_ns < now.wall_ns - (int64_t)retention->max_age_ns;
}

static void count_files(struct retention *retention, const GArray *files, const char *open_name)
{
    retention->closed_bytes = retention->binary_bytes = 0;
    for (guint i = 0; i < files->len; i++) {
        const struct stored_file *file = &g_array_index(files, struct stored_file, i);
        if (g_strcmp0(file->path, open_name) != 0)
            retention->closed_bytes += file->bytes;
        if (file->is_binary)
            retention->binary_bytes += file->bytes;
    }
}

void retention_measure(struct retention *retention, int folder_fd)
{
    g_autoptr(GArray) files = inventory_list(folder_fd);
    count_files(retention, files, NULL);
}

static gboolean remove_file(struct retention *retention, int folder_fd,
                            const struct stored_file *file)
{
    if (!inventory_remove(folder_fd, file))
        return FALSE;
    retention->closed_bytes -= MIN(file->bytes, retention->closed_bytes);
    if (file->is_binary)
        retention->binary_bytes -= MIN(file->bytes, retention->binary_bytes);
    return TRUE;
}

void retention_apply(struct retention *retention, int folder_fd, const char *open_name,
                     uint64_t open_bytes, struct instant now)
{
    watch_clock(retention, now);
    if (now.boot_ns - retention->listed_ns < LISTING_LIFE_NS &&
        retention->closed_bytes + open_bytes <= retention->max_bytes &&
        !is_expired(retention, retention->oldest_ns, now))
        return;

    g_autoptr(GArray) files = list_by_age(retention, folder_fd, now);
    count_files(retention, files, open_name);
    retention->listed_ns = now.boot_ns;
    retention->oldest_ns = now.wall_ns;
    for (guint i = 0; i < files->len; i++) {
        const struct stored_file *file = &g_array_index(files, struct stored_file, i);
        if (g_strcmp0(file->path, open_name) == 0)
            continue;
        if (retention->closed_bytes + open_bytes <= retention->max_bytes &&
            !is_expired(retention, file->modified_ns, now)) {
            retention->oldest_ns = file->modified_ns;
            break;
        }
        remove_file(retention, folder_fd, file);
    }
}

static void remove_idle_binaries(struct retention *retention, int folder_fd, uint64_t goal_bytes,
                                 struct instant now)
{
    g_autoptr(GArray) files = list_by_age(retention, folder_fd, now);
    uint64_t in_use_bytes = 0;
    for (guint i = 0; i < files->len; i++) {
        const struct stored_file *file = &g_array_index(files, struct stored_file, i);
        if (file->is_binary && file->modified_ns >= now.wall_ns - BINARY_IN_USE_NS)
            in_use_bytes += file->bytes;
    }
    for (guint i = 0; i < files->len && in_use_bytes <= goal_bytes; i++) {
        const struct stored_file *file = &g_array_index(files, struct stored_file, i);
        if (file->is_binary && retention->binary_bytes > goal_bytes)
            remove_file(retention, folder_fd, file);
    }
}

gboolean retention_admit_binary(struct retention *retention, int folder_fd, uint64_t bytes,
                                struct instant now)
{
    uint64_t share = retention->max_bytes / 2;
    if (bytes > share)
        return FALSE;
    if (retention->binary_bytes > share - bytes && now.boot_ns >= retention->next_eviction_ns) {
        remove_idle_binaries(retention, folder_fd, share - bytes, now);
        if (retention->binary_bytes > share - bytes)
            retention->next_eviction_ns = now.boot_ns + MINUTE_NS;
    }
    if (retention->binary_bytes > share - bytes)
        return FALSE;
    retention->binary_bytes += bytes;
    retention->closed_bytes += bytes;
    return TRUE;
}
