#include "agent/drain/ledger.h"

#include <sys/utsname.h>

/* The memory for all the stacks that wait for a table. */
#define AGENT_COPY_BYTES_PER_CPU (4UL << 20)
#define MAX_COPY_BYTES (256UL << 20)

static origin_id add_origin(struct catalog *catalog, const struct options *options)
{
    g_autofree char *boot_id = NULL;
    struct utsname host;

    uname(&host);
    if (g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot_id, NULL, NULL))
        g_strchomp(boot_id);
    struct origin origin = {
        .host = catalog_add_string(catalog, options->host_name),
        .boot_id = catalog_add_string(catalog, boot_id),
        .kernel_release = catalog_add_string(catalog, host.release),
        .labels = catalog_add_string(catalog, options->labels),
    };
    return catalog_add_origin(catalog, &origin);
}

struct ledger *ledger_new(const struct name_sources *sources, const struct options *options)
{
    struct ledger *ledger = g_rc_box_new0(struct ledger);

    ledger->catalog = catalog_new();
    ledger->namer = namer_new(sources, ledger->catalog);
    ledger->origin = add_origin(ledger->catalog, options);
    ledger->containers = sources->containers;
    ledger->queue = g_byte_array_new();
    ledger->ids = g_hash_table_new(NULL, NULL);
    size_t copy_bytes =
        MIN(AGENT_COPY_BYTES_PER_CPU * sysconf(_SC_NPROCESSORS_ONLN), MAX_COPY_BYTES);
    ledger->copies = copies_new(sources->files, options->record ? MAX_COPY_BYTES : copy_bytes);
    ledger->statuses = g_hash_table_new(NULL, NULL);
    ledger->cgroup_paths = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return ledger;
}

struct ledger *ledger_ref(struct ledger *ledger)
{
    return g_rc_box_acquire(ledger);
}

static void ledger_clear(void *pointer)
{
    struct ledger *ledger = pointer;

    g_hash_table_unref(ledger->cgroup_paths);
    g_hash_table_unref(ledger->statuses);
    copies_free(ledger->copies);
    g_hash_table_unref(ledger->ids);
    g_byte_array_unref(ledger->queue);
    namer_free(ledger->namer);
    catalog_free(ledger->catalog);
}

void ledger_unref(struct ledger *ledger)
{
    g_rc_box_release_full(ledger, ledger_clear);
}

/* Records are whole 64-bit words, and so is their size, which keeps the queue aligned. */
struct queued {
    uint64_t size;
    union {
        struct record record;
        struct stack_record stack;
        struct task_record task;
    };
};

void ledger_define(struct ledger *ledger, const struct record *record, size_t size)
{
    if (record->kind == RECORD_CGROUP) {
        const struct cgroup_record *cgroup = (const struct cgroup_record *)record;
        char *path = reversed_path_text(&cgroup->path);
        containers_notice(ledger->containers, path);
        g_hash_table_insert(ledger->cgroup_paths, GSIZE_TO_POINTER(cgroup->hash), path);
        return;
    }
    if (record->kind == RECORD_COPY) {
        copies_add(ledger->copies, (const struct stack_view *)record);
        return;
    }
    static_assert(offsetof(struct stack_record, hash) == offsetof(struct task_record, hash));
    if (ledger_find(ledger, ((const struct task_record *)record)->hash))
        return;
    uint64_t size_word = size;
    g_byte_array_append(ledger->queue, (const guint8 *)&size_word, sizeof(size_word));
    g_byte_array_append(ledger->queue, (const guint8 *)record, size);
}

uint64_t ledger_mark(const struct ledger *ledger)
{
    return ledger->n_named_bytes + ledger->queue->len;
}

/* Returns the item at *offset and moves past it, or returns NULL at the mark. */
static const struct queued *next_queued(const struct ledger *ledger, size_t *offset, uint64_t mark)
{
    if (ledger->n_named_bytes + *offset >= mark)
        return NULL;
    const struct queued *item = (const struct queued *)(ledger->queue->data + *offset);
    *offset += sizeof(item->size) + item->size;
    return item;
}

static size_t stack_depth(const struct queued *item)
{
    return (item->size - offsetof(struct stack_record, frames)) / sizeof(uint64_t);
}

static gboolean stack_is_ready(const struct ledger *ledger, const struct queued *item)
{
    uint64_t last_file = 0;

    for (size_t i = 0; i < stack_depth(item); i++) {
        uint64_t file = item->stack.frames[i] & ~FRAME_OFFSET_MASK;
        if (file != last_file && !namer_is_ready(ledger->namer, file))
            return FALSE;
        last_file = file;
    }
    return copies_are_ready(ledger->copies, item->stack.copy);
}

/* This is asked each time a file has been indexed, so it goes on from where it stopped. */
gboolean ledger_is_ready(struct ledger *ledger, uint64_t mark)
{
    const struct queued *item;

    for (size_t offset = ledger->n_ready_bytes; (item = next_queued(ledger, &offset, mark));) {
        if (item->record.kind == RECORD_STACK && !stack_is_ready(ledger, item))
            return FALSE;
        ledger->n_ready_bytes = offset;
    }
    return TRUE;
}

static string_id add_comm(struct catalog *catalog, const char *comm)
{
    char text[COMM_SIZE + 1] = "";

    memcpy(text, comm, COMM_SIZE);
    return catalog_add_string(catalog, text);
}

static task_id name_task(struct ledger *ledger, const struct task_record *record)
{
    const char *cgroup =
        g_hash_table_lookup(ledger->cgroup_paths, GSIZE_TO_POINTER(record->cgroup));
    struct task task = {
        .tid = record->tid,
        .tgid = record->tgid,
        .comm = add_comm(ledger->catalog, record->comm),
        .leader_comm = add_comm(ledger->catalog, record->leader_comm),
        .cgroup = cgroup ? containers_describe(ledger->containers, ledger->catalog, cgroup) : 0,
        .origin = ledger->origin,
    };

    return catalog_add_task(ledger->catalog, &task);
}

static stack_id name_stack(struct ledger *ledger, const struct stack_record *record, size_t depth)
{
    struct stack_record finished;

    if (!record->copy)
        return namer_stack(ledger->namer, record, depth);
    memcpy(&finished, record, offsetof(struct stack_record, frames) + depth * sizeof(uint64_t));
    enum unwind_status status = copies_finish(ledger->copies, &finished, &depth);
    finished.hash = (finished.hash & ~STACK_STATUS_MASK) | status;
    g_hash_table_insert(ledger->statuses, GSIZE_TO_POINTER(record->hash), GUINT_TO_POINTER(status));
    return namer_stack(ledger->namer, &finished, depth);
}

void ledger_name(struct ledger *ledger, uint64_t mark)
{
    const struct queued *item;
    size_t offset = 0;

    while ((item = next_queued(ledger, &offset, mark))) {
        uint32_t id = item->record.kind == RECORD_STACK
                          ? name_stack(ledger, &item->stack, stack_depth(item))
                          : name_task(ledger, &item->task);
        g_hash_table_insert(ledger->ids, GSIZE_TO_POINTER(item->task.hash), GUINT_TO_POINTER(id));
    }
    /* A new array, so that one burst does not hold its memory for the whole segment. */
    GByteArray *rest = g_byte_array_new();
    g_byte_array_append(rest, ledger->queue->data + offset, ledger->queue->len - offset);
    g_byte_array_unref(ledger->queue);
    ledger->queue = rest;
    ledger->n_named_bytes += offset;
    ledger->n_ready_bytes = 0;
    copies_rest(ledger->copies);
}

uint32_t ledger_find(const struct ledger *ledger, uint64_t hash)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(ledger->ids, GSIZE_TO_POINTER(hash)));
}

enum unwind_status ledger_stack_status(const struct ledger *ledger, uint64_t hash)
{
    void *finished = g_hash_table_lookup(ledger->statuses, GSIZE_TO_POINTER(hash));

    return finished ? GPOINTER_TO_UINT(finished) : hash & STACK_STATUS_MASK;
}
