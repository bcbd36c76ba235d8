#include "report/perf/local.h"

#include "lib/base/units.h"
#include "lib/names/running_kernel.h"
#include "report/debug/search.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define MAX_PERF_MAP_BYTES (1 << 30)
#define MAX_EXIT_NS (10 * NS_PER_S) /* from the last sample until perf has written its file */

bool perf_local_host_matches(const struct perf_header *header)
{
    struct utsname here;
    uname(&here);
    return (!header->host || g_str_equal(header->host, here.nodename)) &&
           (!header->release || g_str_equal(header->release, here.release));
}

/* How long before the recording's end a file was written; negative if after it. */
static double age_ns(const struct perf_recording *recording, const struct stat *status)
{
    double written_ns = (double)status->st_mtim.tv_sec * NS_PER_S + (double)status->st_mtim.tv_nsec;
    return (double)perf_recording_end_ns(recording) - written_ns;
}

bool perf_local_was_replaced(const struct perf_recording *recording,
                             const struct perf_file_key *key, uint64_t time)
{
    const struct perf_header *header = recording->header;
    struct stat status;
    if (!key->inode || !header->last_time || header->last_time >= TIME_OFF_CPU_SUMS ||
        stat(key->path, &status) < 0)
        return false;
    double age = age_ns(recording, &status), last = (double)header->last_time;
    if (age < 0 || age > last - (double)header->first_time + MAX_EXIT_NS ||
        !perf_local_host_matches(header))
        return false;
    return status.st_ino != key->inode || age < last - (double)MAX(time, header->first_time);
}

/* An inode's number is soon used again, but then with another generation. */
static bool has_generation(int fd, uint64_t recorded)
{
    long generation = 0;
    return !recorded || ioctl(fd, FS_IOC_GETVERSION, &generation) < 0 ||
           (uint32_t)generation == recorded;
}

static int open_unchanged(const struct perf_recording *recording, const struct perf_file_key *key)
{
    struct stat status;
    if (!key->inode || key->replaced || !g_path_is_absolute(key->path) ||
        stat(key->path, &status) < 0 || !S_ISREG(status.st_mode) || status.st_ino != key->inode ||
        age_ns(recording, &status) < 0)
        return -1;
    auto_fd int fd = open(key->path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && has_generation(fd, key->generation) ? g_steal_fd(&fd) : -1;
}

struct elf_file *perf_local_binary(const struct perf_recording *recording,
                                   const struct perf_file_key *key, const char *build_id)
{
    const struct perf_header *header = recording->header;
    if (build_id)
        return search_binary(&(struct identity){key->path, build_id, ""}, NULL, NULL);
    bool own_vdso =
        g_str_equal(key->path, PATH_VDSO) && header->release && perf_local_host_matches(header);
    auto_fd int fd = own_vdso ? running_kernel_open_vdso() : open_unchanged(recording, key);
    return fd < 0 ? NULL : elf_file_from_fd(fd, NULL);
}

uint64_t perf_local_bias(const struct elf_file *elf, uint64_t offset)
{
    uint64_t bias = 0;
    for (size_t i = 0; i < elf->n_segments; i++)
        if (elf->segments[i].offset <= offset)
            bias = elf->segments[i].address - elf->segments[i].offset;
    return bias;
}

struct perf_map *perf_local_jit_symbols(const struct perf_recording *recording, uint32_t tgid)
{
    g_autofree char *path = g_strdup_printf("/tmp/perf-%u.map", tgid);
    struct stat status;
    if (!perf_local_host_matches(recording->header))
        return NULL;
    auto_fd int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return NULL;
    struct perf_map *map = perf_map_new(g_steal_fd(&fd));
    perf_map_update(map, MAX_PERF_MAP_BYTES);
    return map;
}
