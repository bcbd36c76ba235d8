#define XXH_INLINE_ALL /* for its default secret */
#include "agent/names/indexer.h"
#include "agent/names/confine.h"
#include "agent/names/index_job.h"
#include "lib/unwind/table.h"
#include "tests/support/scratch.h"
#include "tests/support/subjects.h"

#include <fcntl.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <xxhash.h>

#include <cmocka.h>

#define MIB (1 << 20)
#define SETTLE_US 30000

struct outcome {
    gboolean done;
    uint64_t table_size;
    char content[CONTENT_ID_SIZE], names[CONTENT_ID_SIZE], error[200];
};

static uint64_t function_offset;

static void on_table(void *context, [[maybe_unused]] const char *content, [[maybe_unused]] int fd,
                     uint64_t size)
{
    ((struct outcome *)context)->table_size = size;
}

static void on_done(void *context, const char *content, const char *names, const GError *error)
{
    struct outcome *outcome = context;

    assert_false(outcome->done);
    outcome->done = TRUE;
    g_strlcpy(outcome->content, content ?: "", sizeof(outcome->content));
    g_strlcpy(outcome->names, names ?: "", sizeof(outcome->names));
    g_strlcpy(outcome->error, error ? error->message : "", sizeof(outcome->error));
}

static struct indexer *open_indexer(uint64_t max_bytes)
{
    return indexer_new(&(struct indexer_options){"cache", max_bytes}, NULL);
}

static void submit(struct indexer *indexer, const char *path, struct outcome *outcome)
{
    *outcome = (struct outcome){};
    indexer_submit(indexer, &(struct indexer_job){.fd = open(path, O_RDONLY | O_NONBLOCK),
                                                  .root_fd = -1,
                                                  .path = path,
                                                  .on_table = on_table,
                                                  .on_done = on_done,
                                                  .context = outcome});
}

static struct outcome finish(struct indexer *indexer, const char *path)
{
    struct outcome outcome;

    for (submit(indexer, path, &outcome); !outcome.done;)
        g_main_context_iteration(NULL, TRUE);
    return outcome;
}

static void assert_named(struct indexer *indexer, struct outcome outcome, const char *name)
{
    g_autoptr(symbol_index) index = indexer_open_symbols(indexer, outcome.names);
    struct symbol symbol;

    assert_string_equal(outcome.error, "");
    assert_true(outcome.table_size > 0);
    assert_true(symbol_index_find(index, function_offset, &symbol));
    assert_string_equal(symbol.name, name);
}

/* Programs of one size, with the same first page and the same time, that differ only in a name. */
static void write_program(const char *path, const char name[4], size_t size)
{
    g_autoptr(elf_file) file =
        subject_assemble("model", ".globl NAME; NAME: ret\n", "-static -e NAME");
    g_autofree char *bytes = g_malloc0(size);
    auto_fd int fd = open(path, O_WRONLY | O_CREAT, 0600);

    function_offset = subject_offset(file, "NAME");
    memcpy(bytes, file->data, file->size);
    memcpy(memmem(bytes, size, "NAME", 4), name, 4);
    assert_int_equal(write(fd, bytes, size), size);
    assert_int_equal(futimens(fd, (struct timespec[]){{1}, {1}}), 0);
    g_usleep(SETTLE_US);
}

static void test_a_hit_needs_no_child_and_a_change_is_noticed(void **)
{
    g_autoptr(indexer) first = open_indexer(64 * MIB);
    g_autoptr(indexer) second = open_indexer(64 * MIB);
    char content[CONTENT_ID_SIZE];
    struct outcome hit;

    write_program("p", "aaaa", 2 * MIB);
    struct outcome cold = finish(first, "p");
    g_autoptr(elf_file) file = elf_file_open("p", NULL);
    content_id_compute(file->data, file->size, content);
    assert_string_equal(cold.content, content);
    submit(second, "p", &hit);
    assert_true(hit.done);
    assert_named(second, hit, "aaaa");

    write_program("p", "bbbb", 2 * MIB);
    assert_named(first, finish(first, "p"), "bbbb");
    assert_named(first, cold, "aaaa");

    auto_fd int folder = open(".", O_RDONLY);
    assert_true(indexer_keep(first, cold.content, folder, NULL));
    g_autoptr(elf_file) kept = elf_file_open(cold.content, NULL);
    content_id_compute(kept->data, kept->size, content);
    assert_string_equal(content, cold.content);
}

/* A small file is copied at once. A large one that loses the race gets no names, not wrong ones. */
static void test_overwriting_right_after_submitting(void **)
{
    g_autoptr(indexer) indexer = open_indexer(64 * MIB);
    struct outcome small, large;

    write_program("small", "aaaa", MIB / 8);
    write_program("large", "bbbb", 2 * MIB);
    submit(indexer, "small", &small);
    submit(indexer, "large", &large);
    assert_int_equal(truncate("small", 100) | truncate("large", MIB), 0);
    while (!small.done || !large.done)
        g_main_context_iteration(NULL, TRUE);
    assert_named(indexer, small, "aaaa");
    assert_non_null(strstr(large.error, "overwritten"));
    assert_string_equal(large.content, "");
}

/* With its low half equal to the secret's, a word adds only itself to XXH3's sum for its block. */
static void write_colliding(const char *path, const char name[4], uint32_t shift)
{
    const off_t block = 64 * 1024;
    uint32_t stripes[2][16] = {{0, shift}, {0, -shift}};

    write_program(path, name, MIB / 8);
    memcpy(&stripes[0][0], XXH3_kSecret, 4);
    memcpy(&stripes[1][0], XXH3_kSecret + 8, 4);
    auto_fd int fd = open(path, O_WRONLY);
    assert_int_equal(pwrite(fd, stripes, sizeof(stripes), block), sizeof(stripes));
}

static void test_a_forged_content_id_is_not_shared(void **)
{
    g_autoptr(indexer) indexer = open_indexer(64 * MIB);
    char content[CONTENT_ID_SIZE];

    write_colliding("one", "aaaa", 1);
    write_colliding("two", "aaaa", 2);
    struct outcome one = finish(indexer, "one"), two = finish(indexer, "two");
    g_autoptr(elf_file) file = elf_file_open("two", NULL);
    content_id_compute(file->data, file->size, content);
    assert_string_equal(content, one.content);
    assert_string_not_equal(two.content, one.content);
    assert_string_not_equal(two.names, one.names);
    assert_int_equal(indexer_size(indexer, two.content), file->size);
}

/* Halves those with the suffix, if there is one. Returns the size that all had. */
static uint64_t cut_entries(const char *suffix)
{
    g_autoptr(GDir) folder = g_dir_open("cache/files", 0, NULL);
    uint64_t bytes = 0;
    struct stat status;

    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename("cache/files", name, NULL);
        bytes += lstat(path, &status) ? 0 : status.st_size;
        if (suffix && g_str_has_suffix(name, suffix))
            assert_int_equal(truncate(path, status.st_size / 2), 0);
    }
    return bytes;
}

static void test_the_cache_is_bounded_and_heals(void **)
{
    static const char *const names[] = {"aaaa", "bbbb", "cccc", "dddd", "eeee"};
    static const char *const suffixes[] = {".elf", ".table", ".link", ".names"};
    g_autoptr(indexer) indexer = open_indexer(MIB);

    write_program("huge", "huge", 2 * MIB);
    struct outcome huge = finish(indexer, "huge");
    assert_named(indexer, huge, "huge");
    assert_true(g_str_has_prefix(huge.content, CONTENT_NOT_HASHED));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        write_program(names[i], names[i], MIB / 3);
        assert_named(indexer, finish(indexer, names[i]), names[i]);
        assert_in_range(cut_entries(NULL), MIB / 3, MIB);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        cut_entries(suffixes[i]);
        struct outcome again = finish(indexer, "eeee");
        assert_named(indexer, again, "eeee");
        assert_int_equal(indexer_size(indexer, again.content), MIB / 3);
    }
    scratch_remove("cache");
    assert_named(indexer, finish(indexer, "eeee"), "eeee");
    assert_int_equal(chmod("cache/files", 0770), 0);
    assert_null(open_indexer(MIB));
}

static void test_what_is_no_program_is_refused(void **)
{
    g_autoptr(indexer) indexer = open_indexer(MIB);

    scratch_write("text", "#!/bin/sh\n");
    scratch_write("torn", ELFMAG "torn");
    assert_int_equal(mkfifo("fifo", 0600), 0);
    assert_string_equal(finish(indexer, "text").error, "not an ELF file");
    assert_string_equal(finish(indexer, "torn").error, "not an ELF file");
    assert_string_equal(finish(indexer, "fifo").error, "not an ELF file");
}

static void test_each_folder_keeps_its_own_readers(void **)
{
    g_autoptr(indexer) indexer = open_indexer(MIB);
    struct stat kept;

    assert_int_equal(mkdir("agent", 0750) | mkdir("record", 0700), 0);
    if (chown("agent", -1, 4242)) {
        print_message("giving a folder to another group needs root\n");
        skip();
    }
    write_program("p", "aaaa", MIB / 8);
    struct outcome outcome = finish(indexer, "p");
    auto_fd int agent = open("agent", O_RDONLY), record = open("record", O_RDONLY);
    assert_true(indexer_keep(indexer, outcome.content, agent, NULL) &&
                indexer_keep(indexer, outcome.content, record, NULL));
    assert_int_equal(fstatat(agent, outcome.content, &kept, 0), 0);
    assert_int_equal(kept.st_gid, 4242);
}

static void test_a_failure_with_a_debug_file_is_not_remembered(void **)
{
    g_autoptr(elf_file) file = subject_assemble("p", ".globl f; f: ret\n", "-static -e f");
    g_autoptr(indexer) indexer = open_indexer(MIB);
    g_autoptr(cache) cache = cache_open("cache", MIB, NULL);
    g_autoptr(GError) timeout = g_error_new_literal(G_FILE_ERROR, 0, "took too long");
    struct outcome alone = finish(indexer, "p"), outcome = {};
    struct child_request child;

    g_autofree char *debug_path = g_strdup_printf("usr/lib/debug/.build-id/%.2s/%s.debug",
                                                  file->build_id, file->build_id + 2);
    scratch_write(debug_path, ELFMAG "and the rest");
    struct indexer_job request = {open("p", O_RDONLY),  open(".", O_PATH),  "/p",
                                  .on_table = on_table, .on_done = on_done, .context = &outcome};
    struct index_job *job = index_job_new(cache, &request);
    assert_true(index_job_advance(job, &child) && child.step == STEP_NAMES);
    index_job_collect(job, timeout);
    assert_false(index_job_advance(job, &child));
    assert_string_equal(outcome.names, alone.names);
    index_job_free(job);
}

static int count_powers(void)
{
    return (open("/", O_PATH) >= 0) + (socket(AF_UNIX, SOCK_STREAM, 0) >= 0) + (kill(0, 0) == 0) +
           (mkdir("made", 0700) == 0) + (execl("/bin/false", "false", NULL) == 0) +
           (mmap(NULL, 4096, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) +
           (mmap(NULL, 1024UL * MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

static void test_a_confined_process_can_only_compute_and_not_for_long(void **)
{
    pid_t parent = getpid();
    int told[2], silent[2], status;
    g_autofree char *text = NULL;
    char powers;

    assert_int_equal(pipe(told) | pipe(silent), 0);
    pid_t child = fork();
    if (!child) {
        powers = (char)(confine(parent, 2, 64 * MIB, MIB) ? count_powers() : 100);
        _exit(write(told[1], &powers, 1) && read(silent[0], &powers, 1));
    }
    close(told[1]);
    assert_int_equal(read(told[0], &powers, 1), 1);
    assert_int_equal(powers, 0);
    g_autofree char *path = g_strdup_printf("/proc/%d/status", child);
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    assert_non_null(strstr(text, "CapPrm:\t0000000000000000"));
    assert_null(strstr(text, "Uid:\t0"));
    waitpid(child, &status, 0);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_a_hit_needs_no_child_and_a_change_is_noticed),
        scratch_test(test_overwriting_right_after_submitting),
        scratch_test(test_a_forged_content_id_is_not_shared),
        scratch_test(test_the_cache_is_bounded_and_heals),
        scratch_test(test_what_is_no_program_is_refused),
        scratch_test(test_each_folder_keeps_its_own_readers),
        scratch_test(test_a_failure_with_a_debug_file_is_not_remembered),
        scratch_test(test_a_confined_process_can_only_compute_and_not_for_long),
    };

    indexer_child_main(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
