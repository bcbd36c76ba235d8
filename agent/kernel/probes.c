#include "agent/kernel/probes.h"

#include "agent/kernel/preflight.h"
#include "lib/base/error.h"
#include "lib/base/units.h"
#include "lib/names/kallsyms.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/mman.h>

#define KIB 1024U
#define MIB (KIB * KIB)
/* About what a new stack takes in the ring. */
#define TYPICAL_STACK_BYTES 400
/*
 * A thread leaves up to three counts as it exits, and thousands may exit at once. `record` also
 * competes with them for the CPU, where the agent has a cgroup of its own.
 */
#define AGENT_MIN_COUNTS (8 * KIB)
#define RECORD_MIN_COUNTS (32 * KIB)
/* At the rates of `record`, copies of stacks fill a small ring in a few time slices. */
#define AGENT_MIN_RING (512 * KIB)
#define RECORD_MIN_RING (16 * MIB)
/* The set of hashes sent has a place for each sample of this long. */
#define SEEN_SECONDS 60
#define LONG_WAITS_PER_SAMPLE 4
/* Stacks of short waits would otherwise be most of what an always-on agent writes. */
#define AGENT_SAMPLES_PER_PICK 5
/* Bounds what endless recursion can cost a CPU at high rates. */
#define FRAMES_PER_S (MAX_USER_FRAMES * 1000U)
#define MIN_USER_FRAMES 768U
#define MIN_STACKS_PER_S 49U
#define MAX_STACKS_PER_S 999U
#define POLL_US 50
#define MAX_REFILL_POLLS 2000

/* Or libbpf would search the modules for a type that this kernel lacks, and need CAP_SYS_ADMIN. */
const struct bpf_object_open_opts probes_open_options = {
    .sz = sizeof(probes_open_options),
    .btf_custom_path = KERNEL_BTF_PATH,
};

static int log_libbpf(enum libbpf_print_level level, const char *format, va_list args)
{
    return level == LIBBPF_DEBUG ? 0 : vfprintf(stderr, format, args);
}

static uint32_t power_of_two(uint64_t wanted, uint32_t least, uint32_t most)
{
    return 1U << g_bit_storage(CLAMP(wanted, least, most) - 1);
}

/*
 * Most stacks are distinct, so the maps are sized by the samples that can be taken. They need not
 * hold a whole window: the programs wake the agent when one is filling.
 */
static void size_maps(struct probes *probes, const struct options *options)
{
    struct settings *settings = &probes->settings;
    typeof(probes->programs->maps) *maps = &probes->programs->maps;
    uint64_t per_second = (uint64_t)options->frequency_hz * sysconf(_SC_NPROCESSORS_ONLN) *
                          (g_strv_length(options->events) + options->off_cpu);
    uint32_t counts =
        power_of_two(per_second * options->interval_ns / NS_PER_S,
                     options->record ? RECORD_MIN_COUNTS : AGENT_MIN_COUNTS, 64 * KIB);
    uint32_t ring = power_of_two(per_second * TYPICAL_STACK_BYTES,
                                 options->record ? RECORD_MIN_RING : AGENT_MIN_RING, 32 * MIB);
    uint32_t seen = power_of_two(per_second * SEEN_SECONDS, 32 * KIB, MIB);

    settings->crowded_counts = counts / 4 * 3;
    settings->ring_watermark = ring / 4;
    settings->seen_mask = seen - 1;
    settings->table_words = options->unwind_memory_bytes / sizeof(uint32_t);
    bpf_map__set_max_entries(maps->counts_even, counts);
    bpf_map__set_max_entries(maps->counts_odd, counts);
    bpf_map__set_max_entries(maps->sample_ring, ring);
    bpf_map__set_max_entries(maps->task_ring, ring);
    bpf_map__set_max_entries(maps->catch_ring, 16 * KIB);
    bpf_map__set_max_entries(maps->seen, seen);
    bpf_map__set_max_entries(maps->files, FILE_ENTRIES);
    bpf_map__set_max_entries(maps->root_pids, options->pids->len + 1);
    bpf_map__set_max_entries(maps->cpu_states, settings->cpus);
    bpf_map__set_max_entries(maps->stacks, 1 + settings->cpus * SLOTS_WITH_STACKS);
    bpf_map__set_max_entries(maps->kept_rules, sysconf(_SC_NPROCESSORS_ONLN) << RULES_KEPT_BITS);
    bpf_map__set_max_entries(maps->walks, 1 + settings->cpus * SLOTS);
    bpf_map__set_value_size(maps->tables,
                            settings->table_words * sizeof(uint32_t) + sizeof(struct unwind_rule));
}

static void choose_settings(struct settings *settings, const struct options *options)
{
    unsigned stacks_per_s = CLAMP(options->frequency_hz, MIN_STACKS_PER_S, MAX_STACKS_PER_S);

    arc4random_buf(&settings->secret, sizeof(settings->secret));
    settings->cpus = libbpf_num_possible_cpus();
    settings->max_user_frames =
        CLAMP(FRAMES_PER_S / options->frequency_hz, MIN_USER_FRAMES, MAX_USER_FRAMES);
    settings->off_cpu = options->off_cpu;
    settings->idle_kernel_threads = options->idle_kernel_threads;
    settings->long_wait_ns = options->off_cpu_threshold_ns;
    settings->quantum_ns = NS_PER_S / stacks_per_s;
    settings->pick_spacing_ns =
        settings->quantum_ns * (options->record ? 1 : AGENT_SAMPLES_PER_PICK);
    settings->long_wait_spacing_ns = settings->quantum_ns / LONG_WAITS_PER_SAMPLE;
}

static void choose_programs(struct probes *probes)
{
    const struct settings *settings = &probes->settings;
    typeof(probes->programs->progs) *progs = &probes->programs->progs;
    bool tracks_threads = settings->off_cpu || settings->scope == SCOPE_PIDS;

    probes->resume_by_kprobe =
        settings->off_cpu && libbpf_find_vmlinux_btf_id("sched_exit_tp", BPF_TRACE_RAW_TP) < 0;
    bpf_program__set_autoload(progs->on_switch, settings->off_cpu);
    bpf_program__set_autoload(progs->on_migrate, settings->off_cpu);
    bpf_program__set_autoload(progs->on_resume, settings->off_cpu && !probes->resume_by_kprobe);
    bpf_program__set_autoload(progs->on_resume_kprobe, probes->resume_by_kprobe);
    bpf_program__set_autoload(progs->on_fork, tracks_threads);
    bpf_program__set_autoload(progs->on_exit, settings->off_cpu);
    bpf_program__set_autoload(progs->on_cgroup_attach, settings->scope == SCOPE_CGROUP);
}

/* The allocator behind this map refills its few spare elements from an interrupt. */
static int allocate_walks(struct probes *probes)
{
    static const char walk[WALK_BYTES];
    struct bpf_map *walks = probes->programs->maps.walks;
    int failures = 0;

    for (uint32_t index = 0; index < bpf_map__max_entries(walks);) {
        if (bpf_map_update_elem(bpf_map__fd(walks), &index, walk, BPF_ANY) == 0)
            index++;
        else if (errno != ENOMEM || ++failures > MAX_REFILL_POLLS)
            return -1;
        else
            g_usleep(POLL_US);
    }
    return 0;
}

static size_t array_bytes(const struct bpf_map *map)
{
    return (size_t)bpf_map__value_size(map) * bpf_map__max_entries(map);
}

static void *map_array(const struct bpf_map *map)
{
    void *memory =
        mmap(NULL, array_bytes(map), PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);

    return memory == MAP_FAILED ? NULL : memory;
}

static int pass_record(void *context, void *record, size_t size)
{
    struct probes *probes = context;

    probes->handler(probes->context, record, size);
    return 0;
}

static gboolean connect_maps(struct probes *probes, const struct options *options, GError **error)
{
    typeof(probes->programs->maps) *maps = &probes->programs->maps;

    probes->control = map_array(maps->control);
    probes->cpus = map_array(maps->cpu_states);
    probes->rings = ring_buffer__new(bpf_map__fd(maps->sample_ring), pass_record, probes, NULL);
    if (!probes->control || !probes->cpus || !probes->rings ||
        ring_buffer__add(probes->rings, bpf_map__fd(maps->task_ring), pass_record, probes) ||
        allocate_walks(probes))
        return preflight_explain_refusal("share the BPF maps", errno, error);
    probes->control->epoch = EPOCH_FIRST;
    for (guint i = 0; i < options->pids->len; i++) {
        const pid_t *pid = &g_array_index(options->pids, pid_t, i);
        if (bpf_map_update_elem(bpf_map__fd(maps->root_pids), pid, pid, BPF_ANY))
            return preflight_explain_refusal("fill a BPF map", errno, error);
    }
    return TRUE;
}

/* The hook that ends a wait goes first, so that no wait begins without it. */
static gboolean attach_resume(struct probes *probes, GError **error)
{
    struct lookback_bpf *programs = probes->programs;

    if (!probes->resume_by_kprobe) {
        programs->links.on_resume = bpf_program__attach(programs->progs.on_resume);
        return programs->links.on_resume ||
               preflight_explain_refusal("attach to the scheduler", errno, error);
    }
    g_autofree char *name = kallsyms_find_variant(KALLSYMS_PATH, "finish_task_switch");
    programs->links.on_resume_kprobe = bpf_program__attach_kprobe(
        programs->progs.on_resume_kprobe, false, name ? name : "finish_task_switch");
    if (!programs->links.on_resume_kprobe && errno == EACCES)
        return preflight_explain_perf_access("attach to the scheduler", error);
    return programs->links.on_resume_kprobe ||
           fail(error,
                "off-CPU time needs Linux 6.15, or a kprobe on finish_task_switch, which this "
                "kernel refused (%s); use --no-off-cpu",
                g_strerror(errno));
}

gboolean probes_identify(const struct probes *probes, const void *address)
{
    LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &address, .ctx_size_in = sizeof(address));

    return bpf_prog_test_run_opts(bpf_program__fd(probes->programs->progs.identify), &run) == 0;
}

static gboolean learn_pid_namespace(struct probes *probes, GError **error)
{
    return probes_identify(probes, NULL) ||
           preflight_explain_refusal("run a BPF program", errno, error);
}

static gboolean start(struct probes *probes, const struct options *options, GError **error)
{
    libbpf_set_print(options->verbose ? log_libbpf : NULL);
    probes->programs = lookback_bpf__open_opts(&probes_open_options);
    if (!probes->programs)
        return fail_errno(error, "cannot open the BPF programs");
    choose_settings(&probes->settings, options);
    size_maps(probes, options);
    choose_programs(probes);
    probes->programs->rodata->settings = probes->settings;
    if (lookback_bpf__load(probes->programs))
        return preflight_explain_refusal("load the BPF programs", errno, error);
    if (!connect_maps(probes, options, error) || !learn_pid_namespace(probes, error) ||
        (options->off_cpu && !attach_resume(probes, error)))
        return FALSE;
    return lookback_bpf__attach(probes->programs) == 0 ||
           preflight_explain_refusal("attach the BPF programs", errno, error);
}

struct probes *probes_new(const struct options *options, const struct settings *settings,
                          GError **error)
{
    g_autoptr(probes) probes = g_new0(struct probes, 1);

    probes->settings = *settings;
    return start(probes, options, error) ? g_steal_pointer(&probes) : NULL;
}

void probes_share_maps(const struct probes *probes, struct bpf_object *object)
{
    struct bpf_map *map;

    bpf_object__for_each_map (map, object) {
        int fd = bpf_object__find_map_fd_by_name(probes->programs->obj, bpf_map__name(map));
        if (fd >= 0 && !bpf_map__is_internal(map))
            bpf_map__reuse_fd(map, fd);
    }
}

gboolean probes_load_sleepers(struct probes *probes, GError **error)
{
    if (probes->sleepers)
        return TRUE;
    struct sleepers_bpf *sleepers = sleepers_bpf__open_opts(&probes_open_options);
    if (!sleepers)
        return fail_errno(error, "cannot open the BPF task iterator");
    sleepers->rodata->settings = probes->settings;
    probes_share_maps(probes, sleepers->obj);
    if (sleepers_bpf__load(sleepers) || sleepers_bpf__attach(sleepers)) {
        preflight_explain_refusal("load the BPF task iterator", errno, error);
        sleepers_bpf__destroy(sleepers);
        return FALSE;
    }
    probes->sleepers = sleepers;
    return TRUE;
}

void probes_detach(struct probes *probes)
{
    lookback_bpf__detach(probes->programs);
}

void probes_free(struct probes *probes)
{
    if (probes->control)
        munmap((void *)probes->control, array_bytes(probes->programs->maps.control));
    if (probes->cpus)
        munmap((void *)probes->cpus, array_bytes(probes->programs->maps.cpu_states));
    ring_buffer__free(probes->rings);
    sleepers_bpf__destroy(probes->sleepers);
    lookback_bpf__destroy(probes->programs);
    g_free(probes);
}

int probes_wake_fd(const struct probes *probes)
{
    return ring_buffer__epoll_fd(probes->rings);
}

void probes_consume(struct probes *probes)
{
    ring_buffer__consume(probes->rings);
}

void probes_quiesce(const struct probes *probes)
{
    __sync_synchronize();
    for (unsigned cpu = 0; cpu < probes->settings.cpus; cpu++) {
        for (int slot = 0; slot < SLOTS; slot++) {
            uint64_t sequence = probes->cpus[cpu].sequence[slot];
            while (sequence % 2 && probes->cpus[cpu].sequence[slot] == sequence)
                g_usleep(POLL_US);
        }
    }
}

void probes_catch_up(struct probes *probes)
{
    /* Twice: a record that a later program is still writing holds up those behind it. */
    probes_quiesce(probes);
    probes_quiesce(probes);
    probes_consume(probes);
}

uint64_t probes_counter(const struct probes *probes, enum counter counter)
{
    uint64_t sum = 0;

    for (unsigned cpu = 0; cpu < probes->settings.cpus; cpu++)
        sum += probes->cpus[cpu].counters[counter];
    return sum;
}
