#include "report/perf/machine.h"

#include "report/perf/local.h"

#include <stdckdint.h>
#include <sys/mman.h>

#define MMAP_BUILD_ID_FIELD_SIZE 24

struct known_cgroup {
    uint64_t id;
    cgroup_id cgroup;
};

static void process_clear(struct perf_process *process)
{
    space_unref(g_steal_pointer(&process->space));
    space_unref(g_steal_pointer(&process->before_exec));
}

static void process_free(void *process)
{
    process_clear(process);
    g_free(process);
}

struct perf_machine *perf_machine_new(const struct perf_recording *recording,
                                      struct catalog *catalog, struct perf_files *files)
{
    struct perf_machine *machine = g_new0(struct perf_machine, 1);
    machine->recording = recording;
    machine->header = recording->header;
    machine->catalog = catalog;
    machine->files = files;
    machine->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    machine->processes = g_hash_table_new_full(NULL, NULL, NULL, process_free);
    machine->cgroups = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return machine;
}

void perf_machine_free(struct perf_machine *machine)
{
    space_unref(machine->kernel);
    g_hash_table_unref(machine->threads);
    g_hash_table_unref(machine->processes);
    g_hash_table_unref(machine->cgroups);
    g_free(machine);
}

origin_id perf_machine_origin(struct perf_machine *machine)
{
    struct origin origin = {
        .host = catalog_add_string(machine->catalog, machine->header->host),
        .kernel_release = catalog_add_string(machine->catalog, machine->header->release),
    };
    return catalog_add_origin(machine->catalog, &origin);
}

static string_id made_up_comm(struct perf_machine *machine, uint32_t tid)
{
    g_autofree char *comm = tid ? g_strdup_printf(":%d", (int32_t)tid) : g_strdup("swapper");
    return catalog_add_string(machine->catalog, comm);
}

static struct perf_process *find_process(struct perf_machine *machine, uint32_t tgid)
{
    struct perf_process *process = g_hash_table_lookup(machine->processes, GUINT_TO_POINTER(tgid));
    if (!process) {
        process = g_new0(struct perf_process, 1);
        process->tgid = tgid;
        process->birth = ++machine->births;
        g_hash_table_insert(machine->processes, GUINT_TO_POINTER(tgid), process);
    }
    return process;
}

struct perf_thread *perf_machine_thread(struct perf_machine *machine, uint32_t tgid, uint32_t tid)
{
    struct perf_thread *thread = g_hash_table_lookup(machine->threads, GUINT_TO_POINTER(tid));
    if (!thread) {
        thread = g_new0(struct perf_thread, 1);
        thread->last_task.tid = tid;
        g_hash_table_insert(machine->threads, GUINT_TO_POINTER(tid), thread);
    }
    if (!thread->process || (thread->process->tgid != tgid && tgid != NO_THREAD))
        thread->process = find_process(machine, tgid);
    return thread;
}

bool perf_machine_knows(const struct perf_machine *machine, uint32_t tgid, uint32_t tid)
{
    const struct perf_thread *thread = g_hash_table_lookup(machine->threads, GUINT_TO_POINTER(tid));
    return thread && thread->process->tgid == tgid;
}

task_id perf_machine_task(struct perf_machine *machine, struct perf_thread *thread, uint64_t cgroup)
{
    struct task *task = &thread->last_task;
    const struct perf_process *process = thread->process;
    if (!thread->comm)
        thread->comm = made_up_comm(machine, task->tid);
    string_id leader_comm = process->comm ? process->comm : thread->comm;
    if (thread->last_task_id && task->comm == thread->comm && task->tgid == process->tgid &&
        task->leader_comm == leader_comm && thread->last_cgroup == cgroup)
        return thread->last_task_id;

    const struct known_cgroup *known = g_hash_table_lookup(machine->cgroups, &cgroup);
    task->tgid = process->tgid;
    task->comm = thread->comm;
    task->leader_comm = leader_comm;
    task->cgroup = known ? known->cgroup : 0;
    task->origin = perf_machine_origin(machine);
    thread->last_cgroup = cgroup;
    struct task stored = *task;
    if (machine->merge_threads)
        stored.tid = stored.tgid = 0;
    return thread->last_task_id = catalog_add_task(machine->catalog, &stored);
}

static void set_comm(struct perf_thread *thread, string_id comm)
{
    thread->comm = comm;
    if (thread->last_task.tid == thread->process->tgid)
        thread->process->comm = comm;
}

static void on_comm(struct perf_machine *machine, uint16_t misc, struct byte_reader *body)
{
    uint32_t tgid = perf_read_u32(body), tid = perf_read_u32(body);
    struct perf_thread *thread = perf_machine_thread(machine, tgid, tid);
    set_comm(thread, catalog_add_string(machine->catalog, read_string(body)));
    if (misc & PERF_RECORD_MISC_COMM_EXEC) {
        struct perf_process *process = thread->process;
        space_unref(process->before_exec);
        process->before_exec = g_steal_pointer(&process->space);
        process->birth = ++machine->births;
    }
}

static void on_fork(struct perf_machine *machine, uint16_t misc, struct byte_reader *body)
{
    uint32_t tgid = perf_read_u32(body), parent_tgid = perf_read_u32(body);
    uint32_t tid = perf_read_u32(body), parent_tid = perf_read_u32(body);
    const struct perf_thread *parent = perf_machine_thread(machine, parent_tgid, parent_tid);
    struct perf_thread *child = perf_machine_thread(machine, tgid, tid);
    set_comm(child, parent->comm);
    if (child->process == parent->process || tid != tgid)
        return;

    struct perf_process *process = child->process;
    process_clear(process);
    process->birth = ++machine->births;
    /* With this flag perf announces a process that was already running; its own mappings follow. */
    if (!(misc & PERF_RECORD_MISC_FORK_EXEC))
        process->space = space_ref(parent->process->space);
}

static void add_mapping(struct space **space, struct mapping *mapping)
{
    if (perf_file_is_addressed(mapping->file))
        mapping->offset = mapping->start;
    space_map(space, mapping);
}

static struct mapping take_range(struct byte_reader *body)
{
    struct mapping mapping = {.start = perf_read_u64(body)};
    if (ckd_add(&mapping.end, mapping.start, perf_read_u64(body)))
        mapping.end = UINT64_MAX;
    mapping.offset = perf_read_u64(body);
    return mapping;
}

/* What MMAP2 adds to MMAP. Returns the build id, if the record has one in place of the inode. */
static char *take_identity(struct byte_reader *body, uint16_t misc, struct perf_file_key *key,
                           struct mapping *mapping)
{
    char *build_id = NULL;
    if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        const uint8_t *field = read_block(body, MMAP_BUILD_ID_FIELD_SIZE).at;
        if (!body->failed)
            build_id = perf_build_id_text(field + sizeof(uint32_t), field[0]);
    } else {
        key->device = perf_read_u64(body);
        key->inode = perf_read_u64(body);
        key->generation = perf_read_u64(body);
    }
    mapping->writable = perf_read_u32(body) & PROT_WRITE;
    mapping->shared = perf_read_u32(body) & MAP_SHARED;
    return build_id;
}

static void on_kernel_mmap(struct perf_machine *machine, struct perf_file_key *key,
                           struct mapping *mapping)
{
    bool core = g_str_has_prefix(key->path, PATH_KERNEL);
    /* Some versions of perf give the kernel no size. */
    if (core && mapping->start == mapping->end)
        mapping->end = UINT64_MAX;
    key->start = mapping->start;
    key->end = mapping->end;
    key->anchor = mapping->offset;
    mapping->executable = true;
    mapping->file = perf_files_get(machine->files, core ? FILE_KERNEL : FILE_MODULE, key);
    add_mapping(&machine->kernel, mapping);
}

static bool is_anonymous(const char *path)
{
    return g_str_equal(path, "//anon") || g_str_equal(path, "[heap]") ||
           g_str_has_prefix(path, "[anon") || g_str_has_prefix(path, "[stack") ||
           g_str_has_prefix(path, "/anon_hugepage");
}

/* Shared memory has an inode, by which processes find the same bytes. A JIT may put code in it. */
static bool is_shared_memory(const char *path)
{
    return g_str_has_prefix(path, "/dev/zero") || g_str_has_prefix(path, "/SYSV") ||
           g_str_has_prefix(path, "/memfd:");
}

static struct perf_file *find_user_file(struct perf_machine *machine, uint32_t tgid,
                                        const struct perf_file_key *key, bool executable)
{
    enum perf_file_kind kind = FILE_BINARY;
    if (executable && (is_anonymous(key->path) || is_shared_memory(key->path)))
        return perf_files_get(machine->files, FILE_JIT,
                              &(struct perf_file_key){.path = "", .tgid = tgid});
    if (is_anonymous(key->path))
        kind = g_str_has_prefix(key->path, "[stack") ? FILE_STACK : FILE_ANONYMOUS;
    return perf_files_get(machine->files, kind, key);
}

static void on_mmap(struct perf_machine *machine, const struct perf_record *record,
                    struct byte_reader *body)
{
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    uint32_t tgid = perf_read_u32(body);
    perf_read_u32(body);
    struct mapping mapping = take_range(body);
    struct perf_file_key key = {};
    g_autofree char *build_id = NULL;
    if (record->type == PERF_RECORD_MMAP2)
        key.build_id = build_id = take_identity(body, record->misc, &key, &mapping);
    key.path = read_string(body);
    if (body->failed || mode >= PERF_RECORD_MISC_HYPERVISOR)
        return;
    if (mode == PERF_RECORD_MISC_KERNEL) {
        on_kernel_mmap(machine, &key, &mapping);
        return;
    }
    mapping.executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
    uint64_t time = perf_record_time(machine->header, record);
    key.replaced = mapping.executable && perf_local_was_replaced(machine->recording, &key, time);
    mapping.file = find_user_file(machine, tgid, &key, mapping.executable);
    add_mapping(&find_process(machine, tgid)->space, &mapping);
}

/* A program that is unloaded keeps its range until other code takes it. */
static void on_kernel_symbol(struct perf_machine *machine, struct byte_reader *body)
{
    struct mapping mapping = {.start = perf_read_u64(body)};
    uint32_t size = perf_read_u32(body);
    uint16_t flags = perf_read_u32(body) >> 16;
    const char *name = read_string(body);
    if (body->failed || flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
        return;
    mapping.end = mapping.start + size;
    mapping.executable = true;
    struct perf_file_key key = {.path = name, .start = mapping.start, .end = mapping.end};
    mapping.file = perf_files_get(machine->files, FILE_KERNEL_SYMBOL, &key);
    add_mapping(&machine->kernel, &mapping);
}

static void on_cgroup(struct perf_machine *machine, struct byte_reader *body)
{
    struct known_cgroup *known = g_new(struct known_cgroup, 1);
    known->id = perf_read_u64(body);
    struct cgroup cgroup = {.path = catalog_add_string(machine->catalog, read_string(body))};
    known->cgroup = catalog_add_cgroup(machine->catalog, &cgroup);
    g_hash_table_add(machine->cgroups, known);
}

bool perf_machine_update(struct perf_machine *machine, const struct perf_record *record)
{
    struct byte_reader body = record->body;
    if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
        on_mmap(machine, record, &body);
    else if (record->type == PERF_RECORD_COMM)
        on_comm(machine, record->misc, &body);
    else if (record->type == PERF_RECORD_FORK)
        on_fork(machine, record->misc, &body);
    else if (record->type == PERF_RECORD_KSYMBOL)
        on_kernel_symbol(machine, &body);
    else if (record->type == PERF_RECORD_CGROUP)
        on_cgroup(machine, &body);
    return !body.failed;
}
