#include "agent/names/file_key.h"

#include "lib/base/error.h"
#include "lib/base/units.h"
#include "lib/names/binaries.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#define XXH_STATIC_LINKING_ONLY /* for XXH3_generateSecret() */
#include <xxhash.h>

#define SMALL_BYTES (24 * 1024) /* enough for the vDSO, which is a new file in each run */
#define HEAD_BYTES 1024         /* the headers, and mostly the build id */
#define QUICK_PAGES 256
/* Times come from the clock of the last tick, and some file systems keep only even seconds. */
#define TICK_NS (20 * NS_PER_MS)
#define COARSE_TICK_NS (2 * NS_PER_S)

/* No user can choose a change time, and an inode that is used again gets a new one. */
struct identity {
    uint64_t inode, size, modified_ns, changed_ns, born_ns, device, mount;
};

void strong_id_compute(const void *data, size_t size, char id[CONTENT_ID_SIZE])
{
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA512, data, size);
    g_strlcpy(id, digest, CONTENT_ID_SIZE);
}

void random_id(char id[CONTENT_ID_SIZE])
{
    char bytes[CONTENT_ID_SIZE];

    arc4random_buf(bytes, sizeof(bytes));
    strong_id_compute(bytes, sizeof(bytes), id);
}

gboolean file_snapshot(int fd, int copy_fd, uint64_t size, const char secret[CONTENT_ID_SIZE],
                       struct file_ids *ids)
{
    char key[XXH3_SECRET_SIZE_MIN];

    if (!file_copy(fd, copy_fd, size))
        return FALSE;
    void *copy = mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_POPULATE, copy_fd, 0);
    if (copy == MAP_FAILED)
        return FALSE;
    XXH3_generateSecret(key, sizeof(key), secret, CONTENT_ID_SIZE);
    XXH128_hash_t hash = XXH3_128bits_withSecret(copy, size, key, sizeof(key));
    strong_id_compute(&hash, sizeof(hash), ids->entry);
    content_id_compute(copy, size, ids->content);
    munmap(copy, size);
    return TRUE;
}

gboolean id_is_sound(const char *id)
{
    return strnlen(id, CONTENT_ID_SIZE) == CONTENT_ID_SIZE - 1 &&
           strspn(id, "0123456789abcdef") == CONTENT_ID_SIZE - 1;
}

static uint64_t to_ns(struct statx_timestamp time)
{
    return time.tv_sec * NS_PER_S + time.tv_nsec;
}

/*
 * The device is left out where it can be: overlayfs and btrfs show one file on many, and numbers
 * are used again. It is needed where times mean little, in images and under FUSE.
 */
static struct identity identify(int fd, const struct statx *status)
{
    struct identity identity = {.inode = status->stx_ino,
                                .size = status->stx_size,
                                .modified_ns = to_ns(status->stx_mtime),
                                .changed_ns = to_ns(status->stx_ctime),
                                .born_ns = to_ns(status->stx_btime)};
    struct statfs system;

    if (!status->stx_ctime.tv_nsec || fstatfs(fd, &system) || system.f_type == FUSE_SUPER_MAGIC) {
        identity.device = makedev(status->stx_dev_major, status->stx_dev_minor);
        identity.mount = status->stx_mnt_id;
    }
    return identity;
}

gboolean file_key_read(int fd, struct file_key *key, GError **error)
{
    struct {
        struct identity identity;
        char head[SMALL_BYTES];
    } facts;
    struct statx status;
    uint64_t now_ns = g_get_real_time() * NS_PER_US;

    if (statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME | STATX_MNT_ID, &status))
        return fail_errno(error, "cannot examine it");
    if (!S_ISREG(status.stx_mode) || status.stx_size < SELFMAG)
        return fail(error, "not an ELF file");
    if (status.stx_size >= ELF_MAX_BYTES)
        return fail(error, "it is larger than the limit of 4 GiB");
    key->size = status.stx_size;
    key->modified_ns = to_ns(status.stx_mtime);
    key->by_content = key->size <= SMALL_BYTES;
    key->settled =
        now_ns - to_ns(status.stx_ctime) > (status.stx_ctime.tv_nsec ? TICK_NS : COARSE_TICK_NS);

    ssize_t size = pread(fd, facts.head, key->by_content ? key->size : HEAD_BYTES, 0);
    if (size < 0)
        return fail_errno(error, "cannot read it");
    if (size < SELFMAG || memcmp(facts.head, ELFMAG, SELFMAG) != 0)
        return fail(error, "not an ELF file");
    facts.identity = key->by_content ? (struct identity){} : identify(fd, &status);
    strong_id_compute(&facts, sizeof(facts.identity) + size, key->id);
    return TRUE;
}

gboolean file_was_rewritten(int fd, const struct file_key *key)
{
    struct file_key now = {};

    return !file_key_read(fd, &now, NULL) || now.size != key->size ||
           (key->by_content ? strcmp(now.id, key->id) != 0 : now.modified_ns != key->modified_ns);
}

gboolean file_is_quick_to_read(int fd, uint64_t size)
{
    uint64_t pages = (size + getpagesize() - 1) / getpagesize();
    unsigned char resident[QUICK_PAGES];
    void *map = pages > QUICK_PAGES ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);

    if (map == MAP_FAILED)
        return FALSE;
    gboolean quick = !mincore(map, size, resident) && !memchr(resident, 0, pages);
    munmap(map, size);
    return quick;
}
