#include "agent/files/files.h"

#include "agent/files/tables.h"
#include "lib/base/file_bytes.h"
#include "lib/names/running_kernel.h"

#include <bpf/bpf.h>
#include <fcntl.h>

/* A file has two entries in the map, and BPF needs room for those that it is about to announce. */
#define MAX_FILES (FILE_ENTRIES / 2 * 3 / 4)
#define FORGET_ONE_IN 4
/* A file is not evicted for another's table until it has gone unused for this many drains. */
#define IDLE_TICKS 2
/* The window that is open when a file is forgotten is named within this many ticks. */
#define FORGOTTEN_TICKS 2

struct known_file {
    struct file file;
    struct files *files;
    struct file_keys keys;
    uint32_t number;
    uint32_t used;
    gboolean has_table;
    int spare_fd; /* its table, if the kernel has no room; stacks are then finished from copies */
    gboolean try_again;
    guint forgotten; /* the number of ticks since, plus one; 0 while the kernel has it */
};

struct files {
    struct probes *probes;
    struct finder *finder;
    struct indexer *indexer;
    struct tables *tables;
    GHashTable *by_number; /* owns them */
    guint n_in_kernel;
    void (*on_indexed)(void *context);
    void *context;
};

static int map_fd(const struct files *files)
{
    return bpf_map__fd(files->probes->programs->maps.files);
}

/* Of a file's two keys, the second may have passed to a later version of it. */
static gboolean read_entry(const struct known_file *known, uint64_t key, struct file_entry *entry)
{
    return bpf_map_lookup_elem(map_fd(known->files), &key, entry) == 0 &&
           entry->number == known->number;
}

static void set_table(struct known_file *known, const struct table_ref *table)
{
    struct file_entry entry = {};

    if (known->number == FILE_VDSO) {
        volatile struct table_ref *vdso = &known->files->probes->control->vdso;
        vdso->first_word = table->first_word;
        vdso->header = table->header;
        vdso->state = table->state;
        return;
    }
    read_entry(known, known->keys.current, &entry);
    entry.table = *table;
    entry.number = known->number;
    entry.key = known->keys.current;
    bpf_map_update_elem(map_fd(known->files), &entry.key, &entry, BPF_ANY);
    entry.key = known->keys.unlinked;
    bpf_map_update_elem(map_fd(known->files), &entry.key, &entry, BPF_ANY);
}

static void set_no_table(struct known_file *known)
{
    set_table(known,
              &(struct table_ref){.state = known->try_again ? TABLE_UNAVAILABLE : TABLE_NONE});
}

static void forget(struct known_file *known)
{
    const uint64_t keys[] = {known->keys.current, known->keys.unlinked};
    struct file_entry entry;

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (read_entry(known, keys[i], &entry))
            bpf_map_delete_elem(map_fd(known->files), &keys[i]);
    if (known->has_table)
        tables_release(known->files->tables, known->file.content);
    known->has_table = FALSE;
    known->forgotten = 1;
    known->files->n_in_kernel--;
}

static int compare_use(const void *left, const void *right)
{
    const struct known_file *a = *(struct known_file *const *)left;
    const struct known_file *b = *(struct known_file *const *)right;

    return (a->used > b->used) - (a->used < b->used);
}

/* The files that could be forgotten, the longest unused first. */
static GPtrArray *list_by_use(const struct files *files)
{
    GPtrArray *list = g_ptr_array_new();
    struct known_file *known;
    GHashTableIter iter;

    g_hash_table_iter_init(&iter, files->by_number);
    while (g_hash_table_iter_next(&iter, NULL, (void **)&known)) {
        struct file_entry entry;
        if (known->forgotten || known->file.indexing || known->number < FILE_FIRST)
            continue;
        if (known->used != files->probes->control->tick) {
            if (read_entry(known, known->keys.current, &entry))
                known->used = MAX(known->used, entry.used);
            if (read_entry(known, known->keys.unlinked, &entry))
                known->used = MAX(known->used, entry.used);
        }
        g_ptr_array_add(list, known);
    }
    g_ptr_array_sort(list, compare_use);
    return list;
}

static gboolean acquire_table(struct known_file *wanting, int fd, uint64_t size,
                              struct table_ref *table)
{
    struct files *files = wanting->files;

    if (tables_acquire(files->tables, wanting->file.content, fd, size, table))
        return TRUE;
    if (size / sizeof(uint32_t) > files->probes->settings.table_words)
        return FALSE;
    g_autoptr(GPtrArray) list = list_by_use(files);
    for (guint i = 0; i < list->len; i++) {
        struct known_file *known = list->pdata[i];
        if (known->used + IDLE_TICKS > files->probes->control->tick)
            break;
        if (!known->has_table)
            continue;
        forget(known);
        if (tables_acquire(files->tables, wanting->file.content, fd, size, table))
            return TRUE;
    }
    return FALSE;
}

static void on_table(void *context, const char *content, int fd, uint64_t size)
{
    struct known_file *known = context;
    struct table_ref table;

    g_strlcpy(known->file.content, content, CONTENT_ID_SIZE);
    known->has_table = acquire_table(known, fd, size, &table);
    known->try_again = !known->has_table;
    if (known->has_table) {
        set_table(known, &table);
        return;
    }
    known->spare_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    g_debug("%s: no room for its unwind table of %lu bytes; raise --unwind-memory",
            known->file.path, size);
}

static void on_done(void *context, const char *content, const char *names, const GError *error)
{
    struct known_file *known = context;

    if (error)
        g_debug("%s: %s", known->file.path, error->message);
    if (content)
        g_strlcpy(known->file.content, content, CONTENT_ID_SIZE);
    if (names)
        g_strlcpy(known->file.names, names, CONTENT_ID_SIZE);
    known->try_again |= !content && !known->has_table;
    if (!known->has_table && known->spare_fd < 0)
        set_no_table(known);
    known->file.indexing = FALSE;
    known->files->on_indexed(known->files->context);
}

static struct known_file *known_file_new(struct files *files, uint32_t number, char *path)
{
    struct known_file *known = g_new0(struct known_file, 1);

    known->files = files;
    known->number = number;
    known->spare_fd = -1;
    known->file.path = path;
    g_hash_table_insert(files->by_number, GUINT_TO_POINTER(number), known);
    files->n_in_kernel++;
    return known;
}

static void known_file_free(void *pointer)
{
    struct known_file *known = pointer;

    fd_clear(&known->spare_fd);
    g_free(known->file.path);
    g_free(known);
}

static void submit(struct known_file *known, int fd, int root_fd, gboolean idle)
{
    struct indexer_job job = {.fd = fd,
                              .root_fd = root_fd,
                              .path = known->file.path,
                              .idle = idle,
                              .on_table = on_table,
                              .on_done = on_done,
                              .context = known};

    known->file.indexing = TRUE;
    indexer_submit(known->files->indexer, &job);
}

/* Every 64-bit process has the vDSO that this one has. The other kind cannot be read from here. */
static void add_vdso(struct files *files)
{
    int fd = running_kernel_open_vdso();

    known_file_new(files, FILE_VDSO_32, g_strdup("[vdso32]"));
    if (fd >= 0)
        submit(known_file_new(files, FILE_VDSO, g_strdup("[vdso]")), fd, -1, FALSE);
}

struct files *files_new(struct probes *probes, struct finder *finder, struct indexer *indexer,
                        void (*on_indexed)(void *context), void *context)
{
    struct files *files = g_new(struct files, 1);

    *files = (struct files){
        .probes = probes,
        .finder = finder,
        .indexer = indexer,
        .tables = tables_new(probes),
        .by_number = g_hash_table_new_full(NULL, NULL, NULL, known_file_free),
        .on_indexed = on_indexed,
        .context = context,
    };
    add_vdso(files);
    return files;
}

void files_free(struct files *files)
{
    g_hash_table_unref(files->by_number);
    tables_free(files->tables);
    g_free(files);
}

void files_add(struct files *files, const struct file_record *record)
{
    /* The numbers have wrapped round to a file that is still in use. Let BPF pick the next. */
    if (g_hash_table_contains(files->by_number, GUINT_TO_POINTER(record->number))) {
        bpf_map_delete_elem(map_fd(files), &record->keys.current);
        return;
    }
    if (files->n_in_kernel >= MAX_FILES) {
        g_autoptr(GPtrArray) list = list_by_use(files);
        for (guint i = 0; i < list->len / FORGET_ONE_IN; i++)
            forget(list->pdata[i]);
    }

    struct known_file *known =
        known_file_new(files, record->number, reversed_path_text(&record->path));
    int root_fd = -1;
    int fd = finder_open_file(files->finder, record, known->file.path, &root_fd);
    known->keys = record->keys;
    known->try_again = fd < 0;
    if (fd >= 0) {
        submit(known, fd, root_fd, record->idle != 0);
    } else {
        g_debug("%s: gone before it could be opened", known->file.path);
        set_no_table(known);
    }
}

const struct file *files_find(const struct files *files, uint64_t frame)
{
    struct known_file *known =
        g_hash_table_lookup(files->by_number, GSIZE_TO_POINTER(frame >> FRAME_OFFSET_BITS));

    return known ? &known->file : NULL;
}

gboolean files_map_table(const struct file *file, GBytes **table)
{
    const struct known_file *known = (const struct known_file *)file;

    if (known->spare_fd >= 0) {
        g_autoptr(GBytes) spare = file_map(known->spare_fd);
        *table = g_bytes_get_size(spare) ? g_steal_pointer(&spare) : NULL;
        return *table != NULL;
    }
    *table = known->has_table ? tables_map(known->files->tables, file->content) : NULL;
    return *table || !(known->has_table || known->try_again || known->forgotten || file->indexing);
}

void files_hurry(const struct files *files, uint64_t frame)
{
    const struct file *file = files_find(files, frame);

    if (file && file->indexing)
        indexer_hurry(files->indexer, file);
}

void files_renew(const struct file *file)
{
    ((struct known_file *)file)->try_again = TRUE;
}

static gboolean age([[maybe_unused]] void *number, void *value, void *)
{
    struct known_file *known = value;

    if (known->forgotten)
        return ++known->forgotten > FORGOTTEN_TICKS;
    if (known->try_again && !known->file.indexing && known->number >= FILE_FIRST)
        forget(known);
    return FALSE;
}

void files_tick(struct files *files)
{
    files->probes->control->tick++;
    finder_tick(files->finder);
    g_hash_table_foreach_remove(files->by_number, age, NULL);
}

uint64_t files_table_bytes(const struct files *files)
{
    return tables_used_bytes(files->tables);
}
