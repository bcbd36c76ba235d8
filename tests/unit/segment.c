#include "lib/segment/chunk.h"
#include "lib/segment/summary.h"
#include "lib/segment/writer.h"
#include "tests/support/scratch.h"
#include "tests/support/windows.h"

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/resource.h>
#include <xxhash.h>

#include <cmocka.h>

/* A segment being written, and what should be read from it. */
struct recording {
    char *folder, *path;
    int dir_fd;
    GRand *random;
    struct catalog *catalog;
    struct segment_writer *writer;
    GPtrArray *expected; /* char *: each window's description */
    GArray *sizes;       /* uint64_t: the file's size after each window */
};

static int start(void **state)
{
    struct recording *r = *state = g_new0(struct recording, 1);
    r->folder = scratch_folder_new();
    r->dir_fd = open(r->folder, O_RDONLY | O_DIRECTORY);
    r->random = g_rand_new_with_seed(1);
    r->catalog = catalog_new();
    r->writer = segment_writer_new(r->dir_fd, TEST_EPOCH_NS, r->catalog, NULL);
    r->path = g_build_filename(r->folder, segment_writer_name(r->writer), NULL);
    r->expected = g_ptr_array_new_with_free_func(g_free);
    r->sizes = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    return 0;
}

static void finish(struct recording *r)
{
    g_clear_pointer(&r->writer, segment_writer_free);
}

static int stop(void **state)
{
    struct recording *r = *state;
    finish(r);
    scratch_remove(r->folder);
    close(r->dir_fd);
    g_rand_free(r->random);
    catalog_free(r->catalog);
    g_ptr_array_unref(r->expected);
    g_array_unref(r->sizes);
    g_free(r->folder);
    g_free(r->path);
    g_free(r);
    return 0;
}

static void append(struct recording *r, int windows, int counts)
{
    while (windows--) {
        g_autoptr(window) window =
            random_window(r->random, r->catalog, (int)r->expected->len, counts);
        assert_true(segment_writer_append(r->writer, window, FALSE, NULL));
        g_ptr_array_add(r->expected, window_describe(window, r->catalog));
        g_array_append_vals(r->sizes, &(uint64_t){segment_writer_size(r->writer)}, 1);
    }
}

static size_t size_after(const struct recording *r, guint window)
{
    return g_array_index(r->sizes, uint64_t, window);
}

static GByteArray *contents(const struct recording *r)
{
    char *bytes;
    size_t size;
    assert_true(g_file_get_contents(r->path, &bytes, &size, NULL));
    return g_byte_array_new_take((guint8 *)bytes, size);
}

static struct segment_reader *reader_of(const GByteArray *file, size_t size)
{
    g_autoptr(GBytes) bytes = g_bytes_new(file->data, size);
    return segment_reader_new(bytes, "x.lbk", NULL);
}

/* Reads what there is, checks that each window is exact, and returns how many there were. */
static guint read_exact(const struct recording *r, struct segment_reader *reader)
{
    guint count = 0;
    for (const struct window *window; (window = segment_reader_next(reader)); count++) {
        g_autofree char *text = window_describe(window, segment_reader_catalog(reader));
        assert_true(g_str_equal(text, r->expected->pdata[segment_reader_sequence(reader)]));
    }
    return count;
}

static void assert_notes(struct segment_reader *reader, const char *pattern)
{
    g_auto(GStrv) notes = segment_reader_take_notes(reader);
    g_autofree char *all = g_strjoinv("\n", notes);
    if (!g_pattern_match_simple(pattern, all))
        fail_msg("'%s' is not '%s'", all, pattern);
}

static void every_field_comes_back(void **state)
{
    struct recording *r = *state;
    append(r, 1, 0);
    append(r, 8, 200);
    append(r, 3, 1);
    finish(r);
    g_autoptr(segment_reader) reader = segment_reader_open(AT_FDCWD, r->path, NULL);
    assert_int_equal(read_exact(r, reader), 12);
    assert_true(segment_reader_finished(reader));
    assert_notes(reader, "");
}

static void a_reader_follows_the_writer_even_after_deletion(void **state)
{
    struct recording *r = *state;
    g_autoptr(segment_reader) reader = segment_reader_open(AT_FDCWD, r->path, NULL);
    assert_int_equal(read_exact(r, reader), 0);
    append(r, 2, 40);
    assert_int_equal(read_exact(r, reader), 2);
    unlink(r->path);
    append(r, 1, 40);
    assert_int_equal(read_exact(r, reader), 1);
    assert_false(segment_reader_finished(reader));
    finish(r);
    assert_int_equal(read_exact(r, reader), 0);
    assert_true(segment_reader_finished(reader));
    assert_notes(reader, "");
}

static void a_half_written_chunk_is_torn_only_once_its_writer_is_gone(void **state)
{
    struct recording *r = *state;
    append(r, 2, 40);
    g_autoptr(GByteArray) file = contents(r);
    assert_int_equal(truncate(r->path, file->len - 5), 0);
    g_autoptr(segment_reader) live = segment_reader_open(AT_FDCWD, r->path, NULL);
    assert_int_equal(read_exact(r, live), 1);
    assert_notes(live, "");
    g_autoptr(segment_reader) dead = reader_of(file, file->len - 5);
    assert_int_equal(read_exact(r, dead), 1);
    assert_int_equal(read_exact(r, dead), 0);
    assert_notes(dead, "x.lbk: skipped a torn chunk at byte * bytes)");
}

static void a_cut_anywhere_keeps_the_whole_windows(void **state)
{
    struct recording *r = *state;
    append(r, 4, 5);
    finish(r);
    g_autoptr(GByteArray) file = contents(r);
    guint whole = 0;
    for (size_t size = sizeof(struct segment_header); size < file->len; size += 23) {
        while (whole < r->sizes->len && size_after(r, whole) <= size)
            whole++;
        g_autoptr(segment_reader) reader = reader_of(file, size);
        assert_int_equal(read_exact(r, reader), whole);
    }
}

static void skipped_windows_still_give_their_entries(void **state)
{
    struct recording *r = *state;
    append(r, 6, 40);
    g_autoptr(segment_reader) reader = segment_reader_open(AT_FDCWD, r->path, NULL);
    segment_reader_skip_before(reader, 2);
    segment_reader_skip_outside(reader, INT64_MIN, TEST_EPOCH_NS + 5 * TEST_WINDOW_NS);
    assert_int_equal(read_exact(r, reader), 3);
    assert_int_equal(segment_reader_sequence(reader), 4);
}

static void a_finished_segment_mends_any_page_or_short_run(void **state)
{
    struct recording *r = *state;
    append(r, 5, 40);
    finish(r);
    for (size_t at = 0; at < size_after(r, 4); at += 512) {
        g_autoptr(GByteArray) file = contents(r);
        size_t length = MIN(at % 4096 ? g_rand_int_range(r->random, 1, 2049) : 4096,
                            (int)(size_after(r, 4) - at));
        for (size_t i = 0; i < length; i++)
            file->data[at + i] ^= 0x55;
        g_autoptr(segment_reader) reader = reader_of(file, file->len);
        assert_int_equal(read_exact(r, reader), 5);
        assert_notes(reader, "x.lbk: * is damaged; mended from parity");
    }
}

static void damaged_rows_cost_only_their_window(void **state)
{
    struct recording *r = *state;
    append(r, 4, 40);
    g_autoptr(GByteArray) file = contents(r);
    file->data[size_after(r, 1) - 1] ^= 1;
    g_autoptr(segment_reader) reader = reader_of(file, file->len);
    assert_int_equal(read_exact(r, reader), 3);
    assert_notes(reader, "x.lbk: skipped a damaged chunk at byte * bytes)");
}

static uint64_t cpu_samples(const struct window *window, const struct catalog *catalog)
{
    uint64_t samples = 0;
    for (guint i = 0; i < window->counts->len; i++) {
        const struct count *count = &g_array_index(window->counts, struct count, i);
        if (g_str_equal(catalog->strings[catalog->events[count->event].name], EVENT_CPU_CLOCK))
            samples += count->samples;
    }
    return samples;
}

/* Both readers number the nodes alike, so each frame is either the true one or marked. */
static void lost_entries_keep_the_totals_and_are_never_guessed(void **state)
{
    struct recording *r = *state;
    append(r, 6, 100);
    for (guint lost = 0; lost < 6; lost++) {
        g_autoptr(GByteArray) file = contents(r);
        g_autoptr(segment_reader) intact = reader_of(file, file->len);
        size_t chunk = lost ? size_after(r, lost - 1) : sizeof(struct segment_header);
        file->data[chunk + (lost % 2 ? 9 : 99)] ^= 1;
        g_autoptr(segment_reader) damaged = reader_of(file, file->len);
        const struct catalog *a = segment_reader_catalog(intact),
                             *b = segment_reader_catalog(damaged);
        for (const struct window *window; (window = segment_reader_next(intact));)
            assert_int_equal(cpu_samples(window, a), cpu_samples(segment_reader_next(damaged), b));
        assert_int_equal(a->n_stacks, b->n_stacks);
        for (stack_id id = 1; id < a->n_stacks; id++) {
            frame_id x = a->stacks[id].frame, y = b->stacks[id].frame;
            if (!g_str_equal(b->strings[catalog_frame_function(b, y)->name], MARKER_DAMAGED))
                assert_int_equal(a->frames[x].offset, b->frames[y].offset);
        }
        assert_notes(damaged, "*skipped a damaged chunk*\n*lost read [damaged]");
    }
}

static void a_full_disk_costs_only_the_windows_it_refused(void **state)
{
    struct recording *r = *state;
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    for (rlim_t room = 0; room < 6000; room += 500) {
        g_autoptr(window) window = random_window(r->random, r->catalog, 0, 100);
        g_autoptr(GError) error = NULL;
        setrlimit(RLIMIT_FSIZE,
                  &(struct rlimit){segment_writer_size(r->writer) + room, usual.rlim_max});
        gboolean written = segment_writer_append(r->writer, window, TRUE, &error);
        setrlimit(RLIMIT_FSIZE, &usual);
        if (written)
            g_ptr_array_add(r->expected, window_describe(window, r->catalog));
        else
            assert_non_null(strstr(error->message, "File too large"));
        append(r, room % 1000 == 0, 20);
    }
    finish(r);
    g_autoptr(segment_reader) reader = segment_reader_open(AT_FDCWD, r->path, NULL);
    assert_in_range(r->expected->len, 6, 15);
    assert_int_equal(read_exact(r, reader), r->expected->len);
    assert_notes(reader, "");
}

static void idle_threads_cost_almost_nothing(void **state)
{
    struct recording *r = *state;
    struct event off_cpu = {catalog_add_string(r->catalog, EVENT_OFF_CPU), UNIT_NANOSECONDS, 0};
    uint64_t size = 0;
    for (int index = 0; index < 2; index++) {
        g_autoptr(window) window = random_window(r->random, r->catalog, index, 0);
        for (uint32_t tid = 1; tid <= 1000; tid++) {
            int64_t start_ns = TEST_EPOCH_NS - tid * tid * 7919LL;
            struct wait wait = {start_ns,
                                window->end_ns - start_ns,
                                catalog_add_task(r->catalog, &(struct task){.tid = tid}),
                                stack_from_names(r->catalog, tid % 3 ? "a;b" : "a;c"),
                                STATE_SLEEPING,
                                WAIT_OPEN};
            struct count count = {catalog_add_event(r->catalog, &off_cpu),
                                  wait.task,
                                  wait.stack,
                                  wait.state,
                                  1,
                                  TEST_WINDOW_NS};
            g_array_append_val(window->waits, wait);
            g_array_append_val(window->counts, count);
        }
        size = segment_writer_size(r->writer);
        assert_true(segment_writer_append(r->writer, window, FALSE, NULL));
    }
    assert_in_range(segment_writer_size(r->writer) - size, 0, 250);
}

static void later_names_are_packed_against_the_first(void **state)
{
    struct recording *r = *state;
    struct event cpu = {catalog_add_string(r->catalog, EVENT_CPU_CLOCK), UNIT_NANOSECONDS, 0};
    g_autoptr(GString) name = g_string_new(NULL);
    while (name->len < 2000)
        g_string_append_c(name, (char)g_rand_int_range(r->random, 'a', 'z'));
    for (int index = 0; index < 2; index++) {
        g_autoptr(window) window = random_window(r->random, r->catalog, index, 0);
        struct count count = {.event = catalog_add_event(r->catalog, &cpu),
                              .stack =
                                  stack_from_names(r->catalog, g_string_append_c(name, '2')->str),
                              .samples = 7};
        g_array_append_val(window->counts, count);
        assert_true(segment_writer_append(r->writer, window, FALSE, NULL));
        g_ptr_array_add(r->expected, window_describe(window, r->catalog));
        g_array_append_vals(r->sizes, &(uint64_t){segment_writer_size(r->writer)}, 1);
    }
    assert_true(size_after(r, 1) - size_after(r, 0) < size_after(r, 0) / 3);
    g_autoptr(GByteArray) file = contents(r);
    g_autoptr(segment_reader) intact = reader_of(file, file->len);
    assert_int_equal(read_exact(r, intact), 2);

    file->data[sizeof(struct segment_header) + 99] ^= 1;
    g_autoptr(segment_reader) damaged = reader_of(file, file->len);
    for (int index = 0; index < 2; index++)
        assert_int_equal(cpu_samples(segment_reader_next(damaged), segment_reader_catalog(damaged)),
                         7);
    assert_notes(damaged, "*skipped a damaged chunk*\n*lost read [damaged]");
}

static void the_summary_is_the_same_open_or_finished(void **state)
{
    struct recording *r = *state;
    append(r, 7, 100);
    g_autoptr(segment_summary) live = segment_summary_read(AT_FDCWD, r->path, NULL);
    finish(r);
    g_auto(GStrv) names = segment_list(r->dir_fd, NULL);
    g_autoptr(segment_summary) closed = segment_summary_read(r->dir_fd, names[0], NULL);
    assert_true(!live->finished && closed->finished);
    assert_string_equal(live->id, closed->id);
    assert_int_equal(g_array_index(live->tallies, struct tally, 0).value,
                     g_array_index(closed->tallies, struct tally, 0).value);
    for (struct segment_summary *s = live; s; s = s == live ? closed : NULL) {
        assert_int_equal(s->windows, 7);
        assert_int_equal(s->start_ns, TEST_EPOCH_NS);
        assert_int_equal(s->end_ns, TEST_EPOCH_NS + 7 * TEST_WINDOW_NS);
        assert_int_equal(s->catalog->n_events, 4);
        assert_int_equal(s->contents->len, 3);
    }
}

static void names_give_the_start_to_the_millisecond(void **state)
{
    (void)state;
    int64_t start_ns;
    for (int64_t ms = 0; ms < 60000; ms += 7) {
        g_autofree char *name = segment_name(TEST_EPOCH_NS + ms * 1000000 + 999999, 1234);
        assert_true(segment_name_start(name, &start_ns));
        assert_int_equal(start_ns, TEST_EPOCH_NS + ms * 1000000);
    }
    assert_false(segment_name_start("incident.lbk", &start_ns));
    assert_false(segment_name_start("20270101T000000.000Z", &start_ns));
    assert_false(segment_name_start("20270101T000000.000Z-01234567 (copy).lbk", &start_ns));
}

static void a_segment_without_windows_is_removed(void **state)
{
    struct recording *r = *state;
    finish(r);
    assert_false(g_file_test(r->path, G_FILE_TEST_EXISTS));
}

static void a_later_version_is_refused_by_name(void **state)
{
    (void)state;
    struct segment_header header = {SEGMENT_MAGIC, SEGMENT_VERSION + 1, {}, 0};
    header.check = segment_header_check(&header);
    g_autoptr(GBytes) bytes = g_bytes_new(&header, sizeof header);
    g_autoptr(GError) error = NULL;
    assert_null(segment_reader_new(bytes, "x.lbk", &error));
    assert_non_null(strstr(error->message, "x.lbk has format version 2"));
}

static GString *file_of_one_chunk(struct segment_header *segment, enum chunk_kind kind,
                                  struct payload *payload)
{
    *segment = (struct segment_header){SEGMENT_MAGIC, SEGMENT_VERSION, {}, 0};
    segment->check = segment_header_check(segment);
    GString *file = g_string_new_len((const char *)segment, sizeof *segment);
    assert_true(chunk_pack(file, segment, (struct chunk_header){.kind = kind}, payload, NULL));
    return file;
}

static void assert_refused(GString *file, const char *pattern)
{
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(file);
    g_autoptr(segment_reader) reader = segment_reader_new(bytes, "x.lbk", NULL);
    assert_null(segment_reader_next(reader));
    assert_in_range(catalog_bytes(segment_reader_catalog(reader)), 0, 100000);
    assert_notes(reader, pattern);
}

static void a_small_file_cannot_claim_gigabytes(void **state)
{
    (void)state;
    struct segment_header segment;
    g_autoptr(payload) payload = payload_new();
    for (int table = 0; table < N_STORED; table++)
        put_number(&payload->contents, table == STORED_STACKS ? 200000000 : 0);
    assert_refused(file_of_one_chunk(&segment, CHUNK_WINDOW, payload),
                   "*malformed chunk at byte 32*");

    for (uint32_t claim = 1U << 20; claim; claim <<= 1) {
        GString *file = file_of_one_chunk(&segment, CHUNK_WINDOW, payload);
        struct chunk_header *header = (struct chunk_header *)(file->str + sizeof segment);
        header->unpacked_size = claim;
        header->check = XXH3_64bits(header, offsetof(struct chunk_header, check));
        assert_refused(file, "*chunk at byte 32: it claims to unpack to * over the limit*");
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_field_comes_back),
        TEST(a_reader_follows_the_writer_even_after_deletion),
        TEST(a_half_written_chunk_is_torn_only_once_its_writer_is_gone),
        TEST(a_cut_anywhere_keeps_the_whole_windows),
        TEST(skipped_windows_still_give_their_entries),
        TEST(a_finished_segment_mends_any_page_or_short_run),
        TEST(damaged_rows_cost_only_their_window),
        TEST(lost_entries_keep_the_totals_and_are_never_guessed),
        TEST(a_full_disk_costs_only_the_windows_it_refused),
        TEST(idle_threads_cost_almost_nothing),
        TEST(later_names_are_packed_against_the_first),
        TEST(the_summary_is_the_same_open_or_finished),
        TEST(names_give_the_start_to_the_millisecond),
        TEST(a_segment_without_windows_is_removed),
        TEST(a_small_file_cannot_claim_gigabytes),
        TEST(a_later_version_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
