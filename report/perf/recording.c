#include "report/perf/recording.h"

#include "lib/base/error.h"
#include "lib/base/units.h"

#include <fcntl.h>
#include <sys/stat.h>

#define PIPE_HEADER_SIZE offsetof(struct perf_file_header, attr_size)
#define DIRECTORY_HEADER "data"

static int open_header(const char *input)
{
    if (g_str_equal(input, "-"))
        return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    g_autofree char *inner = g_build_filename(input, DIRECTORY_HEADER, NULL);
    return open(g_file_test(inner, G_FILE_TEST_IS_REGULAR) ? inner : input, O_RDONLY | O_CLOEXEC);
}

static bool has_magic(const char *bytes, const char *magic)
{
    return memcmp(bytes, magic, PERF_MAGIC_SIZE) == 0;
}

gboolean perf_recording_recognise(const char *input)
{
    struct stat status;
    if (g_str_equal(input, "-") || (stat(input, &status) == 0 && S_ISFIFO(status.st_mode)))
        return TRUE;
    char magic[PERF_MAGIC_SIZE];
    auto_fd int fd = open_header(input);
    return fd >= 0 && pread(fd, magic, sizeof magic, 0) == sizeof magic &&
           (has_magic(magic, PERF_MAGIC) || has_magic(magic, PERF_MAGIC_BIG_ENDIAN) ||
            has_magic(magic, PERF_MAGIC_VERSION_1));
}

static struct perf_section take_section(struct byte_reader *bytes)
{
    uint64_t offset = perf_read_u64(bytes);
    return (struct perf_section){.offset = offset, .size = perf_read_u64(bytes)};
}

static struct byte_reader section_bytes(struct byte_reader file, struct perf_section section)
{
    read_block(&file, section.offset);
    return read_block(&file, section.size);
}

static gboolean read_attrs(struct perf_header *header, const struct perf_file_header *layout,
                           struct byte_reader file, GError **error)
{
    struct byte_reader attrs = section_bytes(file, layout->attrs);
    size_t id_bytes = 0;
    if (attrs.failed)
        return fail(error, "it is cut short, before its first sample");
    while (read_left(&attrs)) {
        struct byte_reader attr =
            read_block(&attrs, layout->attr_size - sizeof(struct perf_section));
        struct byte_reader ids = section_bytes(file, take_section(&attrs));
        id_bytes += read_left(&ids);
        if (id_bytes > read_left(&file))
            return fail(error, "its events' ids are damaged");
        if (!perf_header_add_event(header, attr, ids, error))
            return FALSE;
    }
    return TRUE;
}

/* After the data comes a table with a section for each feature bit that is set. */
static void read_features(struct perf_recording *recording, const struct perf_file_header *layout,
                          struct byte_reader file)
{
    struct byte_reader table = file;
    read_block(&table, layout->data.offset);
    read_block(&table, layout->data.size);
    for (unsigned feature = 0; feature < sizeof layout->features * CHAR_BIT; feature++) {
        if (!(layout->features[feature / 64] >> feature % 64 & 1))
            continue;
        struct byte_reader bytes = section_bytes(file, take_section(&table));
        if (table.failed || bytes.failed)
            recording->damage = "it is cut short";
        else
            perf_header_add_feature(recording->header, feature, bytes);
    }
}

/* Leaves `fd` at the first record. */
static gboolean read_sections(struct perf_recording *recording, int fd, uint64_t *data_size,
                              GError **error)
{
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fd, FALSE, error);
    if (!mapped)
        return FALSE;
    struct byte_reader file = byte_reader_at((const uint8_t *)g_mapped_file_get_contents(mapped),
                                             g_mapped_file_get_length(mapped), 0);
    struct perf_file_header layout;
    if (read_left(&file) < sizeof layout)
        return fail(error, "it is cut short, before its first sample");
    memcpy(&layout, file.at, sizeof layout);
    if (!read_attrs(recording->header, &layout, file, error))
        return FALSE;

    /* perf writes the size and the features as it exits. */
    if (layout.data.size || layout.data.offset >= read_left(&file)) {
        *data_size = layout.data.size;
        read_features(recording, &layout, file);
    } else {
        recording->damage = "perf did not finish writing it";
    }
    lseek(fd, (off_t)MIN(layout.data.offset, read_left(&file)), SEEK_SET);
    return TRUE;
}

static gboolean check_magic(int fd, struct perf_file_header *start, GError **error)
{
    if (isatty(fd))
        return fail_usage(error, "it is a terminal; pipe `perf record -o -` into it");
    ssize_t got = perf_read_fully(fd, start, PIPE_HEADER_SIZE);
    if (got < 0)
        return fail_errno(error, "cannot read it");
    if (!got)
        return fail(error, "it is empty");
    if (has_magic(start->magic, PERF_MAGIC_BIG_ENDIAN))
        return fail(error, "it was recorded on a big-endian machine, which is not supported");
    if (has_magic(start->magic, PERF_MAGIC_VERSION_1))
        return fail(error, "it is in version 1 of perf's format, which is not supported");
    if (!has_magic(start->magic, PERF_MAGIC))
        return fail(error, "it is not a perf.data");
    if ((size_t)got < PIPE_HEADER_SIZE)
        return fail(error, "it is cut short, before its first sample");
    return TRUE;
}

static void add_stream(struct perf_recording *recording, int fd, uint64_t size)
{
    g_ptr_array_add(recording->streams, perf_stream_new(fd, size, &recording->held_bytes));
}

/* `perf record --threads` writes the records of each buffer to a file data.N. */
static gboolean add_directory(struct perf_recording *recording, const char *path, GError **error)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, error);
    if (!directory)
        return FALSE;
    recording->directory = g_strdup(path);
    for (const char *name; (name = g_dir_read_name(directory));) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        if (!g_regex_match_simple("^" DIRECTORY_HEADER "\\.[0-9]+$", name, G_REGEX_RAW, 0) ||
            !g_file_test(file, G_FILE_TEST_IS_REGULAR))
            continue;
        int fd = open(file, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            return fail_errno(error, "cannot open %s", name);
        add_stream(recording, fd, STREAM_TO_END);
    }
    return TRUE;
}

static gboolean open_streams(struct perf_recording *recording, const char *input, GError **error)
{
    struct stat status;
    auto_fd int fd = open_header(input);
    if (fd < 0 || fstat(fd, &status) < 0)
        return fail_errno(error, "cannot open it");
    if (S_ISREG(status.st_mode))
        recording->written_ns = status.st_mtim.tv_sec * (int64_t)NS_PER_S + status.st_mtim.tv_nsec;

    struct perf_file_header start = {};
    uint64_t size = STREAM_TO_END;
    if (!check_magic(fd, &start, error))
        return FALSE;
    if (start.size != PIPE_HEADER_SIZE) {
        if (!S_ISREG(status.st_mode))
            return fail(error, "a perf.data file cannot be read through a pipe; give its path to "
                               "-i, or record with `perf record -o -`");
        if (!read_sections(recording, fd, &size, error))
            return FALSE;
    }
    add_stream(recording, g_steal_fd(&fd), size);
    return !g_file_test(input, G_FILE_TEST_IS_DIR) || add_directory(recording, input, error);
}

struct perf_recording *perf_recording_open(const char *input, GError **error)
{
    g_autoptr(perf_recording) recording = g_new0(struct perf_recording, 1);
    recording->header = perf_header_new();
    recording->streams = g_ptr_array_new_with_free_func((GDestroyNotify)perf_stream_free);
    return open_streams(recording, input, error) ? g_steal_pointer(&recording) : NULL;
}

void perf_recording_free(struct perf_recording *recording)
{
    g_ptr_array_unref(recording->streams);
    perf_header_free(recording->header);
    g_free(recording->directory);
    g_free(recording);
}

int64_t perf_recording_end_ns(const struct perf_recording *recording)
{
    return recording->written_ns ? recording->written_ns : g_get_real_time() * (int64_t)NS_PER_US;
}
