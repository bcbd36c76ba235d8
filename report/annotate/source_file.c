#include "report/annotate/source_file.h"

#include "lib/base/text.h"
#include "lib/base/text_file.h"
#include "lib/base/units.h"
#include "report/debug/line_table.h"
#include "report/debug/remote.h"
#include "report/debug/search.h"

#include <sys/stat.h>

#define MAX_SOURCE_BYTES (256U << 20)
#define MAX_LINE_BYTES 1000
#define TAB_STOP 4

/* What is known of the file that the compiler read. */
struct original {
    const uint8_t *digest;
    int64_t written_by_ns;
};

static int64_t modified_ns(const struct stat *status)
{
    return status->st_mtim.tv_sec * (int64_t)NS_PER_S + status->st_mtim.tv_nsec;
}

/* The earliest moment at which the binary is known to have existed. */
static int64_t built_by_ns(const struct annotator *annotator, const struct identity *identity)
{
    const GArray *covered = annotator->profile->covered;
    int64_t recorded = covered->len ? g_array_index(covered, struct span, 0).start_ns : INT64_MAX;
    struct stat status;

    if (stat(identity->path, &status) != 0 || !S_ISREG(status.st_mode))
        return recorded;
    g_autoptr(elf_file) file = elf_file_open(identity->path, NULL);
    gboolean same = file && *file->build_id && g_str_equal(file->build_id, identity->build_id);
    return same ? MIN(recorded, modified_ns(&status)) : recorded;
}

static gboolean has_digest(GBytes *text, const uint8_t *expected)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    uint8_t digest[FILE_DIGEST_SIZE];
    gsize size = sizeof(digest);

    g_checksum_update(checksum, g_bytes_get_data(text, NULL), (gssize)g_bytes_get_size(text));
    g_checksum_get_digest(checksum, digest, &size);
    return memcmp(digest, expected, size) == 0;
}

/* Takes the file at `path` if it is more to be trusted than the one at hand. */
static void try_path(struct source_file *file, const char *path, const struct original *original)
{
    struct stat status;
    char *contents;
    gsize size;

    /* Files in /proc claim to be empty, and reading some of them never ends. */
    if (file->state == SOURCE_FOUND || !path || stat(path, &status) != 0 ||
        !S_ISREG(status.st_mode) || !status.st_size || status.st_size > MAX_SOURCE_BYTES)
        return;
    if (!g_file_get_contents(path, &contents, &size, NULL))
        return;

    g_autoptr(GBytes) text = g_bytes_new_take(contents, size);
    enum source_state state = SOURCE_FOUND;
    if (original->digest && !has_digest(text, original->digest))
        state = SOURCE_CHANGED;
    else if (!original->digest && modified_ns(&status) > original->written_by_ns)
        state = SOURCE_NEWER;
    if (state >= file->state)
        return;
    g_clear_pointer(&file->text, g_bytes_unref);
    g_free(file->path);
    *file = (struct source_file){state, text_printable(path), g_steal_pointer(&text), NULL};
}

/* NULL unless OLD is whole leading components of `path`. */
static char *apply_map(const char *map, const char *path)
{
    const char *equals = strchr(map, '=');
    size_t length = equals - map;

    while (length && map[length - 1] == '/')
        length--;
    if (strncmp(path, map, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return g_build_filename(equals[1] ? equals + 1 : ".", path + length, NULL);
}

static void try_maps(struct source_file *file, char **maps, const char *path,
                     const struct original *original)
{
    g_autofree char *plain = g_path_is_absolute(path) ? g_canonicalize_filename(path, NULL) : NULL;

    for (; maps && *maps; maps++) {
        g_autofree char *mapped =
            (plain ? apply_map(*maps, plain) : NULL) ?: apply_map(*maps, path);
        try_path(file, mapped, original);
    }
}

static GArray *find_line_starts(GBytes *file)
{
    GArray *starts = g_array_new(FALSE, FALSE, sizeof(size_t));
    size_t size = 0;
    const char *text = file ? g_bytes_get_data(file, &size) : "";
    size_t at = size >= 3 && memcmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;

    g_array_append_val(starts, at);
    while (at < size) {
        const char *end = memchr(text + at, '\n', size - at);
        at = end ? (size_t)(end - text) + 1 : size;
        g_array_append_val(starts, at);
    }
    return starts;
}

static struct source_file *load(struct annotator *annotator, object_id object,
                                const struct source_location *location)
{
    const char *path = location->file;
    struct identity identity = identity_of_object(annotator->catalog, object);
    struct original original = {location->digest, built_by_ns(annotator, &identity)};
    struct source_file *file = g_new(struct source_file, 1);

    *file = (struct source_file){.state = SOURCE_MISSING, .path = text_printable(path)};
    try_maps(file, annotator->options.source_maps, path, &original);
    /* A file that the user's map leads to is meant, whatever its date. */
    if (file->state != SOURCE_NEWER)
        try_path(file, path, &original);
    if (file->state != SOURCE_FOUND && g_path_is_absolute(path)) {
        g_autofree char *fetched = remote_source(identity.build_id, path);
        try_path(file, fetched, &(struct original){original.digest, INT64_MAX});
    }
    file->line_starts = find_line_starts(file->text);
    return file;
}

struct source_file *source_file_get(struct annotator *annotator, object_id object,
                                    const struct source_location *location)
{
    g_autofree char *key = g_strdup_printf("%u:%s", object, location->file);
    struct source_file *file = g_hash_table_lookup(annotator->sources, key);

    if (!file) {
        file = load(annotator, object, location);
        g_hash_table_insert(annotator->sources, g_steal_pointer(&key), file);
    }
    return file;
}

void source_file_free(struct source_file *file)
{
    g_clear_pointer(&file->text, g_bytes_unref);
    g_array_unref(file->line_starts);
    g_free(file->path);
    g_free(file);
}

void source_file_expect(struct source_file *file, uint32_t line)
{
    if (file->text && line >= file->line_starts->len)
        file->state = SOURCE_CHANGED;
}

char *source_file_line(const struct source_file *file, uint32_t line)
{
    if (!line || line >= file->line_starts->len)
        return NULL;
    const size_t *start = &g_array_index(file->line_starts, size_t, line - 1);
    const char *text = (const char *)g_bytes_get_data(file->text, NULL) + start[0];
    g_autoptr(GString) expanded = g_string_new(NULL);

    for (size_t i = 0; i < MIN(start[1] - start[0], MAX_LINE_BYTES); i++)
        do
            g_string_append_c(expanded, text[i] == '\t' ? ' ' : text[i]);
        while (text[i] == '\t' && expanded->len % TAB_STOP);
    return text_printable(g_strchomp(expanded->str));
}
