#include "agent/names/index_job.h"

#include "agent/names/file_key.h"
#include "agent/names/rooted.h"
#include "lib/base/error.h"
#include "lib/base/file_bytes.h"
#include "lib/elf/debug_file.h"
#include "lib/unwind/table.h"

#include <fcntl.h>
#include <string.h>

#define MAX_DEBUG_FILES 5

struct index_job {
    struct cache *cache;
    struct indexer_job request;
    enum child_step step; /* the next one, or CHILD_STEPS after the last */
    GError *error;
    struct file_key key;
    struct file_ids ids;
    char names[CONTENT_ID_SIZE];
    int secret_fd;
    int input_fd; /* what is parsed: the copy, or the file itself if none could be made */
    gboolean reads_original;
    int debug_fds[MAX_DEBUG_FILES];
    unsigned n_debug_fds;
    struct draft *output, *extra;
};

struct index_job *index_job_new(struct cache *cache, const struct indexer_job *request)
{
    struct index_job *job = g_new(struct index_job, 1);

    *job = (struct index_job){.cache = cache, .request = *request, .secret_fd = -1, .input_fd = -1};
    job->request.path = g_strdup(request->path);
    file_key_read(request->fd, &job->key, &job->error);
    return job;
}

static void close_debug_files(struct index_job *job)
{
    while (job->n_debug_fds)
        close(job->debug_fds[--job->n_debug_fds]);
}

void index_job_free(struct index_job *job)
{
    fd_clear(&job->request.fd);
    fd_clear(&job->request.root_fd);
    fd_clear(&job->secret_fd);
    fd_clear(&job->input_fd);
    close_debug_files(job);
    g_clear_pointer(&job->output, draft_free);
    g_clear_pointer(&job->extra, draft_free);
    g_clear_error(&job->error);
    g_free((char *)job->request.path);
    g_free(job);
}

struct symbol_index *cached_symbols(struct cache *cache, const char *names)
{
    auto_fd int fd = cache_get(cache, CACHE_NAMES, names, NULL);
    g_autoptr(GBytes) bytes = file_map(fd);

    return symbol_index_new(bytes, NULL);
}

static void use_input(struct index_job *job, int fd)
{
    job->input_fd = fd;
    job->step = STEP_TABLE;
    fd_clear(&job->request.fd);
}

/* The file may change while it is parsed, so its results go under an id that no other file has. */
static void use_original(struct index_job *job)
{
    g_autofree char *salted = g_strconcat(cache_secret(job->cache), job->key.id, NULL);

    if (job->key.by_content || !job->key.settled)
        random_id(job->ids.entry);
    else
        strong_id_compute(salted, strlen(salted), job->ids.entry);
    g_strlcpy(job->ids.content, job->ids.entry, CONTENT_ID_SIZE);
    memset(job->ids.content, '0', strlen(CONTENT_NOT_HASHED));
    job->reads_original = TRUE;
    use_input(job, g_steal_fd(&job->request.fd));
}

static int open_copy(struct index_job *job)
{
    uint64_t size;
    auto_fd int fd = cache_get(job->cache, CACHE_COPY, job->ids.entry, &size);

    return fd >= 0 && size == job->key.size ? g_steal_fd(&fd) : -1;
}

static gboolean copy_is_what_the_key_saw(const struct index_job *job)
{
    struct file_key now;

    return (job->key.by_content || job->key.settled) &&
           file_key_read(job->key.by_content ? job->output->fd : job->request.fd, &now, NULL) &&
           !strcmp(now.id, job->key.id);
}

/* The new contents would give wrong names to the code that ran. */
static gboolean check_not_rewritten(struct index_job *job, int fd)
{
    return !file_was_rewritten(fd, &job->key) ||
           fail(&job->error, "it was overwritten before it could be read");
}

/* If `made`, the copy is the job's output. A disk with no room for it may still take results. */
static void use_new_copy(struct index_job *job, gboolean made)
{
    if (!check_not_rewritten(job, job->request.fd))
        return;
    int fd = made ? open_copy(job) : -1;
    if (fd < 0 && made && draft_commit(job->output, CACHE_COPY, job->ids.entry, NULL))
        fd = open_copy(job);
    if (fd < 0) {
        use_original(job);
        return;
    }
    if (copy_is_what_the_key_saw(job))
        cache_remember(job->cache, job->key.id, &job->ids);
    cache_claim(job->cache, &job->ids);
    use_input(job, fd);
}

static gboolean find_copy(struct index_job *job)
{
    int fd = cache_recall(job->cache, job->key.id, &job->ids) ? open_copy(job) : -1;

    if (fd >= 0) {
        cache_claim(job->cache, &job->ids);
        use_input(job, fd);
    } else if (job->key.size > cache_max_copy_bytes(job->cache)) {
        use_original(job);
    } else if (!job->request.idle && file_is_quick_to_read(job->request.fd, job->key.size)) {
        /* That takes less time than starting a child, in which the file could be overwritten. */
        job->output = draft_new(job->cache, NULL);
        use_new_copy(job,
                     job->output && file_snapshot(job->request.fd, job->output->fd, job->key.size,
                                                  cache_secret(job->cache), &job->ids));
        g_clear_pointer(&job->output, draft_free);
    }
    return job->error || job->step != STEP_COPY;
}

static void add_debug_file(struct index_job *job, int root_fd, const char *path, GString *keys)
{
    auto_fd int found = rooted_find(root_fd, path, 0);
    auto_fd int fd = reopen_regular(found);
    struct file_key key;

    if (fd < 0 || job->n_debug_fds == MAX_DEBUG_FILES || !file_key_read(fd, &key, NULL) ||
        strstr(keys->str, key.id) || !strcmp(key.id, job->key.id))
        return;
    job->debug_fds[job->n_debug_fds++] = g_steal_fd(&fd);
    g_string_append_printf(keys, " %s", key.id);
}

/* Under the process's root, and then by build id under the agent's. */
static void find_debug_files(struct index_job *job, const struct debug_link *link)
{
    g_auto(GStrv) paths = debug_link_paths(link, job->request.path);
    g_auto(GStrv) own_paths = debug_link_paths(link, NULL);
    g_autoptr(GString) keys = g_string_new(job->ids.entry);
    auto_fd int own_root = open("/", O_PATH | O_CLOEXEC);

    for (char **path = paths; *path && job->request.root_fd >= 0; path++)
        add_debug_file(job, job->request.root_fd, *path, keys);
    for (char **path = own_paths; *path; path++)
        add_debug_file(job, own_root, *path, keys);
    fd_clear(&job->request.root_fd);
    strong_id_compute(keys->str, keys->len, job->names);
}

static gboolean read_link(int fd, struct debug_link *link)
{
    return pread(fd, link, sizeof(*link), 0) == sizeof(*link) && debug_link_is_sound(link);
}

static void use_table(struct index_job *job, int fd, uint64_t size, const struct debug_link *link)
{
    if (size)
        job->request.on_table(job->request.context, job->ids.content, fd, size);
    find_debug_files(job, link);
    job->step = STEP_NAMES;
}

/* A table was checked when it came in, but a power cut may have cut it short since. */
static gboolean find_table(struct index_job *job)
{
    struct unwind_header header;
    struct debug_link link;
    uint64_t size;
    auto_fd int fd = cache_get(job->cache, CACHE_TABLE, job->ids.entry, &size);
    auto_fd int link_fd = cache_get(job->cache, CACHE_LINK, job->ids.entry, NULL);

    if (fd < 0 || !read_link(link_fd, &link) ||
        (size && (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
                  size != unwind_table_size(&header))))
        return FALSE;
    use_table(job, fd, size, &link);
    return TRUE;
}

static gboolean find_names(struct index_job *job)
{
    g_autoptr(symbol_index) index = cached_symbols(job->cache, job->names);

    if (index)
        job->step = CHILD_STEPS;
    return index != NULL;
}

gboolean index_job_advance(struct index_job *job, struct child_request *child)
{
    static gboolean (*const find[CHILD_STEPS])(struct index_job *) = {
        [STEP_COPY] = find_copy, [STEP_TABLE] = find_table, [STEP_NAMES] = find_names};

    while (!job->error && job->step != CHILD_STEPS) {
        if (find[job->step] && find[job->step](job))
            continue;
        child->step = job->step;
        child->size = job->key.size;
        return TRUE;
    }
    job->request.on_done(job->request.context, job->input_fd < 0 ? NULL : job->ids.content,
                         job->error ? NULL : job->names, job->error);
    return FALSE;
}

static void add_input(struct child_request *child, int fd)
{
    child->fds[child->n_inputs++] = fd;
}

static gboolean add_output(struct index_job *job, struct child_request *child, struct draft **draft,
                           GError **error)
{
    *draft = draft_new(job->cache, error);
    if (*draft)
        child->fds[child->n_inputs + child->n_outputs++] = (*draft)->fd;
    return *draft != NULL;
}

gboolean index_job_prepare(struct index_job *job, struct child_request *child, GError **error)
{
    child->n_inputs = child->n_outputs = 0;
    if (job->step == STEP_COPY) {
        job->secret_fd = memory_file_new(cache_secret(job->cache), CONTENT_ID_SIZE);
        add_input(child, job->request.fd);
        add_input(child, job->secret_fd);
    } else {
        add_input(child, job->input_fd);
    }
    for (unsigned i = 0; i < job->n_debug_fds; i++)
        add_input(child, job->debug_fds[i]);
    return add_output(job, child, &job->output, error) &&
           (job->step == STEP_NAMES || add_output(job, child, &job->extra, error));
}

static gboolean collect_table(struct index_job *job, GError **error)
{
    g_autoptr(GBytes) table = file_map(job->output->fd);
    struct debug_link link;

    if (!read_link(job->extra->fd, &link))
        return fail(error, "its debug link is damaged");
    if (g_bytes_get_size(table) && !unwind_table_check(table, error))
        return FALSE;
    use_table(job, job->output->fd, g_bytes_get_size(table), &link);
    return draft_commit(job->output, CACHE_TABLE, job->ids.entry, error) &&
           draft_commit(job->extra, CACHE_LINK, job->ids.entry, error);
}

static gboolean collect_names(struct index_job *job, GError **error)
{
    g_autoptr(GBytes) bytes = file_map(job->output->fd);
    g_autoptr(symbol_index) index = symbol_index_new(bytes, error);

    job->step = CHILD_STEPS;
    return index && draft_commit(job->output, CACHE_NAMES, job->names, error);
}

static gboolean read_ids(int fd, struct file_ids *ids)
{
    return pread(fd, ids, sizeof(*ids), 0) == sizeof(*ids) && id_is_sound(ids->content) &&
           id_is_sound(ids->entry);
}

/*
 * A bad debug file must not cost the file its own names. They get the id that they would have
 * without it, so that a passing failure is not remembered as that debug file's result.
 */
static void do_without_debug_files(struct index_job *job)
{
    close_debug_files(job);
    strong_id_compute(job->ids.entry, strlen(job->ids.entry), job->names);
}

void index_job_collect(struct index_job *job, const GError *error)
{
    if (job->step == STEP_COPY) {
        use_new_copy(job, !error && read_ids(job->extra->fd, &job->ids));
    } else if (job->reads_original && !check_not_rewritten(job, job->input_fd)) {
        fd_clear(&job->input_fd);
    } else if (error && job->n_debug_fds) {
        do_without_debug_files(job);
    } else if (error) {
        job->error = g_error_copy(error);
    } else if (job->step == STEP_TABLE) {
        collect_table(job, &job->error);
    } else {
        collect_names(job, &job->error);
    }
    fd_clear(&job->secret_fd);
    g_clear_pointer(&job->output, draft_free);
    g_clear_pointer(&job->extra, draft_free);
}
