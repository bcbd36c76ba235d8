#include "agent/names/jit_symbols.h"

#include "agent/names/rooted.h"
#include "lib/base/numbers.h"
#include "lib/names/frames.h"
#include "lib/names/perf_map.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>

#define MAX_PROCESSES 1024
#define MAX_FUNCTIONS (2 * PERF_MAP_MAX_FUNCTIONS) /* kept between windows, of all processes */
#define PROCESS_BYTES_PER_WINDOW (32 << 20)
#define BYTES_PER_WINDOW (128 << 20)
#define CLOCK_SLACK_S 2

struct process {
    uint64_t id;
    uint32_t inner_pid;
    int proc_fd;
    int tmp_fd; /* held because Java writes its map as it exits */
    uid_t user;
    time_t started;
    struct perf_map *map;
    ino_t map_inode;
    uint64_t read_in_window;
    gboolean dead;
};

struct jit_symbols {
    GHashTable *processes;
    uint64_t window;
    uint64_t bytes_read;
};

static void process_free(void *data)
{
    struct process *process = data;

    fd_clear(&process->proc_fd);
    fd_clear(&process->tmp_fd);
    g_clear_pointer(&process->map, perf_map_free);
    g_free(process);
}

struct jit_symbols *jit_symbols_new(void)
{
    struct jit_symbols *symbols = g_new0(struct jit_symbols, 1);

    symbols->processes = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, process_free);
    symbols->window = 1;
    return symbols;
}

void jit_symbols_free(struct jit_symbols *symbols)
{
    g_hash_table_unref(symbols->processes);
    g_free(symbols);
}

/* The text of a file in /proc/PID that follows the last `mark` in its first page. */
static char *read_after(int proc_fd, const char *name, const char *mark)
{
    auto_fd int fd = openat(proc_fd, name, O_RDONLY | O_CLOEXEC);
    char text[4096] = "";
    const char *found = read(fd, text, sizeof(text) - 1) > 0 ? g_strrstr(text, mark) : NULL;

    return g_strdup(found ? found + strlen(mark) : "");
}

static uint64_t nth_number(const char *text, guint index)
{
    g_auto(GStrv) fields = g_strsplit_set(text, " \t", (int)index + 2);
    return index < g_strv_length(fields) ? g_ascii_strtoull(fields[index], NULL, 10) : 0;
}

/* proc(5): the fourth of "Uid" owns new files; starttime is the twentieth field after the name. */
static void read_owner(struct process *process)
{
    g_autofree char *users = read_after(process->proc_fd, "status", "\nUid:\t");
    g_autofree char *fields = read_after(process->proc_fd, "stat", ") ");
    struct timespec uptime;

    clock_gettime(CLOCK_BOOTTIME, &uptime);
    process->user = nth_number(users, 3);
    process->started =
        time(NULL) - uptime.tv_sec + (time_t)(nth_number(fields, 19) / sysconf(_SC_CLK_TCK));
}

/* /tmp is open to all: a map may be another user's, or left by an earlier process with this pid. */
static void open_map(struct process *process)
{
    g_autofree char *name = g_strdup_printf("perf-%u.map", process->inner_pid);
    auto_fd int found = rooted_find(process->tmp_fd, name, RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV);
    struct stat status;

    if (fstat(found, &status) || (process->map && status.st_ino == process->map_inode) ||
        (status.st_uid != process->user && status.st_uid != 0) || status.st_nlink > 1 ||
        status.st_mtime + CLOCK_SLACK_S < process->started)
        return;
    int fd = reopen_regular(found);
    if (fd < 0)
        return;
    g_clear_pointer(&process->map, perf_map_free);
    process->map = perf_map_new(fd);
    process->map_inode = status.st_ino;
}

void jit_symbols_watch(struct jit_symbols *symbols, uint64_t id, int proc_fd, uint32_t inner_pid)
{
    if (proc_fd < 0 || g_hash_table_contains(symbols->processes, &id) ||
        g_hash_table_size(symbols->processes) >= MAX_PROCESSES)
        return;
    auto_fd int root_fd = openat(proc_fd, "root", O_PATH | O_CLOEXEC);
    struct process *process = g_new(struct process, 1);

    *process = (struct process){.id = id,
                                .inner_pid = inner_pid,
                                .proc_fd = fcntl(proc_fd, F_DUPFD_CLOEXEC, 0),
                                .tmp_fd = rooted_find(root_fd, "/tmp", 0)};
    read_owner(process);
    open_map(process);
    g_hash_table_insert(symbols->processes, &process->id, process);
}

/* A process that is dead now may still have samples in the next window, but none after that. */
static gboolean is_finished([[maybe_unused]] void *key, void *value, void *data)
{
    struct process *process = value;
    size_t *n_functions = data;

    if (process->dead)
        return TRUE;
    process->dead = faccessat(process->proc_fd, "stat", F_OK, 0) != 0;
    *n_functions += process->map ? perf_map_count(process->map) : 0;
    return FALSE;
}

void jit_symbols_begin(struct jit_symbols *symbols)
{
    symbols->window++;
    symbols->bytes_read = 0;
}

static int compare_reading(const void *a, const void *b)
{
    const struct process *left = a, *right = b;
    return COMPARE(left->read_in_window, right->read_in_window);
}

/* Over the limit, the maps that were needed longest ago are dropped until next needed. */
void jit_symbols_end(struct jit_symbols *symbols)
{
    size_t n_functions = 0;

    g_hash_table_foreach_remove(symbols->processes, is_finished, &n_functions);
    if (n_functions <= MAX_FUNCTIONS)
        return;
    g_autoptr(GList) processes =
        g_list_sort(g_hash_table_get_values(symbols->processes), compare_reading);
    for (GList *link = processes; link && n_functions > MAX_FUNCTIONS; link = link->next) {
        struct process *process = link->data;
        n_functions -= process->map ? perf_map_count(process->map) : 0;
        g_clear_pointer(&process->map, perf_map_free);
    }
}

/* A map is read only in windows that need it. */
static void update_map(struct jit_symbols *symbols, struct process *process)
{
    if (process->read_in_window == symbols->window || symbols->bytes_read >= BYTES_PER_WINDOW)
        return;
    process->read_in_window = symbols->window;
    open_map(process);
    if (process->map)
        symbols->bytes_read += perf_map_update(process->map, PROCESS_BYTES_PER_WINDOW);
}

frame_id jit_symbols_frame(struct jit_symbols *symbols, struct catalog *catalog, uint64_t id,
                           uint64_t address)
{
    struct process *process = g_hash_table_lookup(symbols->processes, &id);
    struct object object = {.kind = OBJECT_JIT, .path = catalog_add_string(catalog, "[jit]")};
    struct symbol symbol;

    if (process)
        update_map(symbols, process);
    gboolean found = process && process->map && perf_map_find(process->map, address, &symbol);
    return frame_in_symbol(catalog, catalog_add_object(catalog, &object), found ? &symbol : NULL,
                           address);
}
