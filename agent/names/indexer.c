#include "agent/names/indexer.h"

#include "agent/names/index_job.h"
#include "lib/base/error.h"
#include "lib/base/file_bytes.h"
#include "lib/base/numbers.h"
#include "lib/names/binaries.h"

#include <sys/resource.h>
#include <sys/stat.h>

#define MAX_CHILDREN 4 /* one of them is kept for small files that are running */
#define LARGE_BYTES (8 << 20)
#define BYTES_PER_US 500 /* about how fast a step goes */
#define IDLE_DELAY_US 5000000
#define SPARE_FDS 64

/* A job that waits for a child, or has one. */
struct work {
    struct indexer *indexer;
    struct index_job *job;
    struct child_request request;
    struct child *child;
    const void *context;
    gboolean idle;
    int64_t submitted_us;
};

struct question {
    struct indexer *indexer;
    struct child *child;
    int reply_fd;
    void (*on_reply)(void *context, GBytes *reply);
    void *context;
};

struct indexer {
    struct cache *cache;
    GQueue waiting; /* struct work, the first due first */
    GQueue running;
    GQueue questions;
    gboolean starting;
};

struct indexer *indexer_new(const struct indexer_options *options, GError **error)
{
    struct cache *cache = cache_open(options->cache_dir, options->cache_max_bytes, error);

    if (!cache)
        return NULL;
    struct indexer *indexer = g_new0(struct indexer, 1);
    indexer->cache = cache;
    return indexer;
}

static void work_free(void *data)
{
    struct work *work = data;

    g_clear_pointer(&work->child, child_cancel);
    index_job_free(work->job);
    g_free(work);
}

static void question_free(void *data)
{
    struct question *question = data;

    g_clear_pointer(&question->child, child_cancel);
    fd_clear(&question->reply_fd);
    g_free(question);
}

void indexer_free(struct indexer *indexer)
{
    g_queue_clear_full(&indexer->waiting, work_free);
    g_queue_clear_full(&indexer->running, work_free);
    g_queue_clear_full(&indexer->questions, question_free);
    cache_close(indexer->cache);
    g_free(indexer);
}

static gboolean can_wait(const struct work *work)
{
    return work->idle || work->request.size >= LARGE_BYTES;
}

/* Short steps go first, yet none waits for ever. */
static int64_t due_us(const struct work *work)
{
    /* A late copy may lose the file, and a late table stacks; late names cost nothing. */
    static const int64_t delays_us[CHILD_STEPS] = {[STEP_TABLE] = 100000, [STEP_NAMES] = 2000000};

    return work->submitted_us + (int64_t)work->request.size / BYTES_PER_US +
           delays_us[work->request.step] + (work->idle ? IDLE_DELAY_US : 0);
}

static int compare_due(const void *a, const void *b, void *)
{
    return COMPARE(due_us(a), due_us(b));
}

static void enqueue_or_finish(struct work *work)
{
    if (!index_job_advance(work->job, &work->request)) {
        work_free(work);
        return;
    }
    g_queue_insert_sorted(&work->indexer->waiting, work, compare_due, NULL);
}

static struct work *take_next(struct indexer *indexer)
{
    unsigned n_slow = 0;

    if (indexer->running.length >= MAX_CHILDREN)
        return NULL;
    for (GList *link = indexer->running.head; link; link = link->next)
        n_slow += can_wait(link->data);
    for (GList *link = indexer->waiting.head; link; link = link->next) {
        struct work *work = link->data;
        if (!can_wait(work) || n_slow < MAX_CHILDREN - 1) {
            g_queue_delete_link(&indexer->waiting, link);
            return work;
        }
    }
    return NULL;
}

static void start(struct work *work)
{
    g_autoptr(GError) error = NULL;

    /* Another job may have made the same thing while this one waited. */
    if (!index_job_advance(work->job, &work->request)) {
        work_free(work);
    } else if (index_job_prepare(work->job, &work->request, &error) &&
               (work->child = child_start(&work->request, &error))) {
        g_queue_push_tail(&work->indexer->running, work);
    } else {
        index_job_collect(work->job, error);
        enqueue_or_finish(work);
    }
}

static void start_children(struct indexer *indexer)
{
    if (indexer->starting) /* a callback submitted another file */
        return;
    indexer->starting = TRUE;
    for (struct work *work; (work = take_next(indexer));)
        start(work);
    indexer->starting = FALSE;
}

static void on_step_end(void *context, const GError *error)
{
    struct work *work = context;
    struct indexer *indexer = work->indexer;

    work->child = NULL;
    g_queue_remove(&indexer->running, work);
    index_job_collect(work->job, error);
    enqueue_or_finish(work);
    start_children(indexer);
}

/* Waiting jobs hold files open, and must leave some for the children and for the recording. */
static gboolean has_room_for(int fd)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) || (rlim_t)fd + SPARE_FDS < limit.rlim_cur;
}

void indexer_submit(struct indexer *indexer, const struct indexer_job *job)
{
    struct work *work = g_new(struct work, 1);

    *work = (struct work){.indexer = indexer,
                          .job = index_job_new(indexer->cache, job),
                          .request = {.on_end = on_step_end, .context = work},
                          .context = job->context,
                          .idle = job->idle,
                          .submitted_us = g_get_monotonic_time()};
    if (!has_room_for(job->fd)) {
        g_autoptr(GError) error = NULL;
        fail(&error, "too many files wait to be read; raise the limit of open files");
        job->on_done(job->context, NULL, NULL, error);
        work_free(work);
        return;
    }
    enqueue_or_finish(work);
    start_children(indexer);
}

static int compare_context(const void *work, const void *context)
{
    return ((const struct work *)work)->context != context;
}

void indexer_hurry(struct indexer *indexer, const void *context)
{
    GList *link = g_queue_find_custom(&indexer->waiting, context, compare_context)
                      ?: g_queue_find_custom(&indexer->running, context, compare_context);

    if (!link)
        return;
    ((struct work *)link->data)->idle = FALSE;
    g_queue_sort(&indexer->waiting, compare_due, NULL);
    start_children(indexer);
}

struct symbol_index *indexer_open_symbols(struct indexer *indexer, const char *names)
{
    return cached_symbols(indexer->cache, names);
}

static int open_copy(struct indexer *indexer, const char *content, char entry[CONTENT_ID_SIZE],
                     uint64_t *size)
{
    return cache_find_entry(indexer->cache, content, entry)
               ? cache_get(indexer->cache, CACHE_COPY, entry, size)
               : -1;
}

uint64_t indexer_size(struct indexer *indexer, const char *content)
{
    char entry[CONTENT_ID_SIZE];
    uint64_t size;
    auto_fd int fd = open_copy(indexer, content, entry, &size);

    return fd < 0 ? 0 : size;
}

/*
 * Another user's folder gets no link: as its owner they could alter the cache. Nor does a second
 * folder with other readers, since all links share one group.
 */
static gboolean prepare_link(int copy_fd, int folder_fd)
{
    struct stat copy, folder;

    return !fstat(copy_fd, &copy) && !fstat(folder_fd, &folder) && folder.st_uid == geteuid() &&
           (copy.st_nlink == 1 || copy.st_gid == folder.st_gid) &&
           !fchown(copy_fd, -1, folder.st_gid) && !fchmod(copy_fd, BINARY_MODE);
}

gboolean indexer_keep(struct indexer *indexer, const char *content, int binaries_fd, GError **error)
{
    char entry[CONTENT_ID_SIZE];

    if (binaries_touch(binaries_fd, content))
        return TRUE;
    auto_fd int fd = open_copy(indexer, content, entry, NULL);
    if (fd < 0)
        return fail(error, "the cache has no copy of the binary %s; see --cache-size", content);
    return (prepare_link(fd, binaries_fd) &&
            cache_link_copy(indexer->cache, entry, binaries_fd, content) &&
            binaries_touch(binaries_fd, content)) ||
           binaries_add(binaries_fd, content, fd, error);
}

static void on_answer(void *context, const GError *error)
{
    struct question *question = context;
    g_autoptr(GBytes) reply = error ? NULL : file_map(question->reply_fd);

    question->child = NULL;
    g_queue_remove(&question->indexer->questions, question);
    question->on_reply(question->context, reply);
    question_free(question);
}

void indexer_run(struct indexer *indexer, const char *content, const char *names, GBytes *request,
                 void (*on_reply)(void *context, GBytes *reply), void *context)
{
    struct question *question = g_new(struct question, 1);
    struct child_request child = {
        .step = STEP_RECIPES, .n_outputs = 1, .on_end = on_answer, .context = question};
    char entry[CONTENT_ID_SIZE];
    auto_fd int file_fd = open_copy(indexer, content, entry, &child.size);
    auto_fd int request_fd =
        memory_file_new(g_bytes_get_data(request, NULL), g_bytes_get_size(request));
    auto_fd int names_fd = names ? cache_get(indexer->cache, CACHE_NAMES, names, NULL) : -1;

    *question = (struct question){indexer, NULL, memory_file_new(NULL, 0), on_reply, context};
    child.fds[child.n_inputs++] = file_fd;
    child.fds[child.n_inputs++] = request_fd;
    if (names_fd >= 0)
        child.fds[child.n_inputs++] = names_fd;
    child.fds[child.n_inputs] = question->reply_fd;
    question->child = child_start(&child, NULL); /* it refuses a file that is -1 */
    if (question->child) {
        g_queue_push_tail(&indexer->questions, question);
    } else {
        on_reply(context, NULL);
        question_free(question);
    }
}
