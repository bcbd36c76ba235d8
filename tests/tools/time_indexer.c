/* time_indexer CACHE FILE: prints the milliseconds to its table, to its names, and for a hit. */
#include "agent/names/indexer.h"

#include <fcntl.h>
#include <stdio.h>

struct times {
    int64_t start_us, table_us, done_us;
};

static void on_table(void *times, [[maybe_unused]] const char *content, [[maybe_unused]] int fd,
                     [[maybe_unused]] uint64_t size)
{
    ((struct times *)times)->table_us = g_get_monotonic_time();
}

static void on_done(void *times, [[maybe_unused]] const char *content,
                    [[maybe_unused]] const char *names, const GError *error)
{
    g_assert_no_error(error);
    ((struct times *)times)->done_us = g_get_monotonic_time();
}

static struct times index_file(struct indexer *indexer, const char *path)
{
    struct times times = {.start_us = g_get_monotonic_time()};

    indexer_submit(indexer, &(struct indexer_job){.fd = open(path, O_RDONLY),
                                                  .root_fd = open("/", O_PATH),
                                                  .path = path,
                                                  .on_table = on_table,
                                                  .on_done = on_done,
                                                  .context = &times});
    while (!times.done_us)
        g_main_context_iteration(NULL, TRUE);
    return times;
}

int main(int argc, char **argv)
{
    indexer_child_main(argc, argv);
    g_assert_true(argc == 3);
    g_autoptr(indexer) indexer = indexer_new(&(struct indexer_options){argv[1], 1 << 30}, NULL);
    struct times cold = index_file(indexer, argv[2]), hit = index_file(indexer, argv[2]);

    printf("%g %g %g\n", (cold.table_us - cold.start_us) / 1e3,
           (cold.done_us - cold.start_us) / 1e3, (hit.done_us - hit.start_us) / 1e3);
    return 0;
}
