/*
 * Writes the segments of made-up hosts into one folder. All run the same programs, each with its
 * own pids, containers and kernel addresses. Every fourth host is a canary, which runs `regressed`
 * in a fifth of its rows. Some names are hostile to HTML and SQL.
 */
#include "lib/base/units.h"
#include "lib/segment/writer.h"

#include <fcntl.h>
#include <stdio.h>

#define WINDOW_NS ((int64_t)(10 * NS_PER_S))
#define FUNCTIONS 5000
#define TASKS 24

static int hosts = 1, first_host, windows = 6, rows = 50, stacks = 1000, per_segment = 60;
static int window_delay_ms;
static gint64 start_s = 1798761600; /* 2027-01-01 00:00 UTC */

static const GOptionEntry entries[] = {
    {"hosts", 0, 0, G_OPTION_ARG_INT, &hosts, "How many hosts", "N"},
    {"first-host", 0, 0, G_OPTION_ARG_INT, &first_host, "The number of the first", "N"},
    {"windows", 0, 0, G_OPTION_ARG_INT, &windows, "Windows of 10 s for each host", "N"},
    {"rows", 0, 0, G_OPTION_ARG_INT, &rows, "Counts in each window", "N"},
    {"stacks", 0, 0, G_OPTION_ARG_INT, &stacks, "Distinct stacks, used in turn", "N"},
    {"per-segment", 0, 0, G_OPTION_ARG_INT, &per_segment, "Windows in each segment", "N"},
    {"delay", 0, 0, G_OPTION_ARG_INT, &window_delay_ms, "A pause before each window", "MS"},
    {"start", 0, 0, G_OPTION_ARG_INT64, &start_s, "The time of the first window", "EPOCH"},
    {},
};

static const char *const comms[] = {"api", "worker", "it's \\ \"x\"", "<b>\xff\t%_"};
static const char *const hostile_names[] = {
    "</script><script>document.title='pwned'</script>",
    "<img src=x onerror=\"document.title='pwned'\">",
    "'); DROP TABLE windows; --\\",
    "@@SCRIPT@@<!--",
};

struct host {
    int number;
    struct catalog *catalog;
    origin_id origin;
    event_id cpu, off_cpu;
    task_id tasks[TASKS];
    frame_id frames[FUNCTIONS][2];
};

static uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 31) * 0x9e3779b97f4a7c15 + 1;
    return (value ^ value >> 29) * 0xbf58476d1ce4e5b9 >> 16;
}

G_GNUC_PRINTF(2, 3) static string_id add_text(struct host *host, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return catalog_add_string(host->catalog, text);
}

static string_id function_name(struct host *host, unsigned number, gboolean in_kernel)
{
    if (number < 2)
        return add_text(host, "%s", number ? "regressed" : "main");
    if (number - 2 < G_N_ELEMENTS(hostile_names))
        return add_text(host, "%s", hostile_names[number - 2]);
    return add_text(host, in_kernel ? "sys_%u" : "work_%u", number);
}

static frame_id add_frame(struct host *host, unsigned number, unsigned site)
{
    if (host->frames[number][site])
        return host->frames[number][site];
    gboolean in_kernel = number >= FUNCTIONS - 100;
    uint64_t slide = host->number * 0x200000UL;
    struct object object = {OBJECT_KERNEL,
                            .path = add_text(host, number % 2 ? "[kernel.kallsyms]" : "[ext4]"),
                            .bias = number % 2 ? -slide : 0};
    if (!in_kernel)
        object = (struct object){OBJECT_FILE, .path = add_text(host, "/srv/lib%u.so", number % 3)};
    struct function function = {
        .object = catalog_add_object(host->catalog, &object),
        .name = function_name(host, number, in_kernel),
        .offset = (in_kernel ? 0xffffffff81000000 + slide : 0) + number * 256UL,
        .size = 256,
    };
    function_id id = catalog_add_function(host->catalog, &function);
    return host->frames[number][site] =
               catalog_add_frame(host->catalog, id, function.offset + 8 + site);
}

/* Stacks are 13 to 28 deep. They part slowly near `main`, as real ones do. */
static stack_id add_stack(struct host *host, uint64_t number)
{
    struct catalog *catalog = host->catalog;
    frame_id outermost =
        number % 50 == 7 ? catalog_add_marker(catalog, MARKER_TRUNCATED) : add_frame(host, 0, 0);
    stack_id stack = catalog_add_stack(catalog, 0, outermost);
    uint64_t path = 0;
    for (unsigned depth = 12 + mix(number) % 16, level = 0; level < depth; level++) {
        uint64_t choice = mix(number * 64 + level);
        path = mix(path + (level + 2 >= depth ? choice : choice % 3 ? 0 : choice / 3 % 3 + 1));
        unsigned function = level + 1 == depth && number % 4 == 0
                                ? FUNCTIONS - 1 - path % 100
                                : 2 + path % (FUNCTIONS - 102) % (1 + path / 7 % FUNCTIONS);
        stack = catalog_add_stack(catalog, stack, add_frame(host, function, path >> 20 & 1));
    }
    return stack;
}

static task_id add_task(struct host *host, unsigned number)
{
    unsigned service = number / 4 % 3;
    struct cgroup cgroup = {
        .path = add_text(host, "/pods/svc%u/%d", service, host->number),
        .unit = add_text(host, "svc%u.service", service),
        .container_id = add_text(host, "%02x%062d", service, host->number),
        .container = add_text(host, "svc%u", service),
        .pod = add_text(host, "svc%u-%d", service, host->number),
        .pod_namespace = add_text(host, service ? "shop" : "system"),
    };
    struct task task = {
        .tid = 1000 * (host->number + 1) + number,
        .tgid = 1000 * (host->number + 1) + number / 4 * 4,
        .comm = add_text(host, "%s", comms[number % 4]),
        .leader_comm = add_text(host, "%s", comms[0]),
        .cgroup = catalog_add_cgroup(host->catalog, &cgroup),
        .origin = host->origin,
    };
    return catalog_add_task(host->catalog, &task);
}

static void begin_segment(struct host *host, int number)
{
    *host = (struct host){.number = number, .catalog = catalog_new()};
    struct origin origin = {
        .host = add_text(host, "host-%d", number),
        .boot_id = add_text(host, "boot-%d", number),
        .labels = add_text(host, "track=%s\nzone=z%d\n", number % 4 == 3 ? "canary" : "stable",
                           number % 2),
    };
    host->origin = catalog_add_origin(host->catalog, &origin);
    host->cpu = catalog_add_event(
        host->catalog, &(struct event){add_text(host, EVENT_CPU_CLOCK), UNIT_NANOSECONDS, 50});
    host->off_cpu = catalog_add_event(
        host->catalog, &(struct event){add_text(host, EVENT_OFF_CPU), UNIT_NANOSECONDS, 0});
    for (unsigned i = 0; i < TASKS; i++)
        host->tasks[i] = add_task(host, i);
}

static void add_count(struct host *host, struct window *window, uint64_t serial)
{
    uint64_t stack = serial % stacks, samples = 1 + mix(serial) % 3;
    struct count count = {
        host->cpu, host->tasks[mix(stack) % TASKS], add_stack(host, stack), STATE_RUNNING,
        samples,   samples * 20 * NS_PER_MS};
    if (stack % 10 == 9) {
        count.event = host->off_cpu;
        count.state = STATE_SLEEPING + stack % 3;
    }
    if (host->number % 4 == 3 && serial % 5 == 0)
        count.stack = catalog_add_stack(host->catalog,
                                        catalog_add_stack(host->catalog, 0, add_frame(host, 0, 0)),
                                        add_frame(host, 1, 0));
    g_array_append_val(window->counts, count);
}

/* A wait of 25 s begins in every third window, and so is listed by three. */
static struct window *make_window(struct host *host, int index)
{
    struct window *window = window_new();
    window->start_ns = start_s * (int64_t)NS_PER_S + index * WINDOW_NS + host->number % 1000 * 1000;
    window->end_ns = window->start_ns + WINDOW_NS;
    window->origin = host->origin;
    for (int row = 0; row < rows; row++)
        add_count(host, window, ((uint64_t)host->number * windows + index) * rows + row);

    struct wait wait = {
        .start_ns = window->start_ns - index % 3 * WINDOW_NS,
        .duration_ns = MIN((index % 3 + 1) * WINDOW_NS, WINDOW_NS * 5 / 2),
        .task = host->tasks[index / 3 % TASKS],
        .stack = add_stack(host, index / 3 % stacks),
        .state = STATE_SLEEPING,
        .flags = index % 3 < 2 ? WAIT_OPEN : 0,
    };
    g_array_append_val(window->waits, wait);
    window_tally(window, host->catalog, TALLY_LOST "ring-full", index % 2);
    return window;
}

static gboolean write_segment(int dir_fd, int number, int first, GError **error)
{
    g_autofree struct host *host = g_new(struct host, 1);
    begin_segment(host, number);
    g_autoptr(catalog) catalog = host->catalog;
    g_autoptr(segment_writer) writer =
        segment_writer_new(dir_fd, start_s * (int64_t)NS_PER_S + first * WINDOW_NS, catalog, error);
    for (int index = first; writer && index < MIN(windows, first + per_segment); index++) {
        g_usleep(window_delay_ms * 1000UL);
        g_autoptr(window) window = make_window(host, index);
        if (!segment_writer_append(writer, window, FALSE, error))
            return FALSE;
    }
    return writer != NULL;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = g_option_context_new("DIR");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &error) || argc != 2) {
        fprintf(stderr, "%s\n", error ? error->message : "usage: simulate_hosts [OPTION...] DIR");
        return 2;
    }
    g_mkdir_with_parents(argv[1], 0755);
    auto_fd int dir_fd = open(argv[1], O_RDONLY | O_DIRECTORY);
    for (int host = first_host; host < first_host + hosts; host++) {
        for (int first = 0; first < windows; first += per_segment) {
            if (!write_segment(dir_fd, host, first, &error)) {
                fprintf(stderr, "%s\n", error->message);
                return 1;
            }
        }
    }
    return 0;
}
