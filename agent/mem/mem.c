#include "agent/mem/mem.h"

#include "agent/clock.h"
#include "agent/kernel/entries.h"
#include "agent/kernel/events.h"
#include "agent/kernel/preflight.h"
#include "agent/kernel/sampler.h"
#include "agent/kernel/scope.h"
#include "agent/mem/keep.h"
#include "agent/mem/pmu.h"
#include "agent/mem/recipes.h"
#include "agent/mem/watcher.h"
#include "lib/base/error.h"

#include "mem.skel.h"

#include <bpf/bpf.h>
#include <errno.h>

/* The work is paced by the sampling rate, and so stays a fixed part of what sampling costs. */
#define SAMPLES_PER_TICK 200
#define TICK_MS_MIN 100U
#define TICK_MS_MAX 10000U
/* The first ticks come sooner, for short runs. A command that ends before them pays nothing. */
#define FIRST_TICK_MS 100U

#define RECIPES_MAX 4096
#define ACCESSES_MIN 1024
#define ACCESSES_MAX 8192

/* Work that may be done once in so many ticks, and a few times in a row after a rest. */
struct allowance {
    unsigned ticks_each, in_a_row;
    unsigned owed_ticks;
};

struct mem {
    struct probes *probes;
    const struct options *options;
    struct mem_bpf *programs; /* NULL until needed */
    char *description;
    uint32_t timer_event;
    GPtrArray *samplers; /* of a PMU */
    struct recipe_supply recipes;
    struct watcher *watcher;
    struct allowance requests, watches;
    guint timer, tick_ms;
    uint64_t window_start_ns;
};

static gboolean allowance_has_room(const struct allowance *allowance)
{
    return allowance->owed_ticks <= allowance->ticks_each * (allowance->in_a_row - 1);
}

static void allowance_tick(struct allowance *allowance, gboolean used)
{
    allowance->owed_ticks += used ? allowance->ticks_each : 0;
    allowance->owed_ticks -= allowance->owed_ticks > 0;
}

static guint full_tick_ms(const struct mem *mem)
{
    return CLAMP(SAMPLES_PER_TICK * 1000 / mem->options->frequency_hz, TICK_MS_MIN, TICK_MS_MAX);
}

static gboolean load(struct mem *mem, gboolean hardware, GError **error)
{
    uint64_t samples = (uint64_t)mem->options->frequency_hz * sysconf(_SC_NPROCESSORS_ONLN) *
                       mem->options->interval_ns / NS_PER_S;
    uint32_t accesses = CLAMP(hardware ? 4 * samples : samples / 8, ACCESSES_MIN, ACCESSES_MAX);
    struct mem_bpf *programs = mem_bpf__open_opts(&probes_open_options);

    if (!programs) {
        fail_errno(error, "cannot open the BPF programs for memory samples");
        return FALSE;
    }
    programs->rodata->settings = mem->probes->settings;
    programs->rodata->mem_settings = (struct mem_settings){mem->timer_event, accesses / 2};
    probes_share_maps(mem->probes, programs->obj);
    bpf_map__set_max_entries(programs->maps.accesses_even, accesses);
    bpf_map__set_max_entries(programs->maps.accesses_odd, accesses);
    bpf_map__set_max_entries(programs->maps.recipes, hardware ? 1 : RECIPES_MAX);
    bpf_program__set_autoload(programs->progs.on_pmu_sample, hardware);
    bpf_program__set_autoload(programs->progs.on_user_sample, !hardware);
    bpf_program__set_autoload(programs->progs.on_watchpoint, !hardware);
    if (mem_bpf__load(programs)) {
        preflight_explain_refusal("load the BPF programs for memory samples", errno, error);
        mem_bpf__destroy(programs);
        return FALSE;
    }
    g_clear_pointer(&mem->programs, mem_bpf__destroy);
    mem->programs = programs;
    return TRUE;
}

static gboolean start_hardware(struct mem *mem, const GArray *events, GError **error)
{
    g_autoptr(GPtrArray) samplers = g_ptr_array_new_with_free_func((GDestroyNotify)sampler_free);

    if (!load(mem, TRUE, error))
        return FALSE;
    for (guint i = 0; i < events->len; i++) {
        struct pmu_event *event = &g_array_index(events, struct pmu_event, i);
        g_autofree gboolean *cpus = g_new(gboolean, mem->probes->settings.cpus);
        for (unsigned cpu = 0; cpu < mem->probes->settings.cpus; cpu++)
            cpus[cpu] = pmu_event_runs_on(event, cpu);
        /* With a fixed period, PEBS would fill a large buffer and never run the program. */
        event->attr.freq = 1;
        event->attr.sample_freq = mem->options->frequency_hz;
        struct sampler *sampler =
            sampler_new_on(cpus, event->leader.size ? &event->leader : NULL, &event->attr,
                           mem->programs->progs.on_pmu_sample, 0);
        if (!sampler)
            return fail_errno(error, "cannot open the memory PMU's events");
        g_ptr_array_add(samplers, sampler);
    }
    mem->samplers = g_steal_pointer(&samplers);
    return TRUE;
}

static gboolean load_estimates(struct mem *mem, GError **error)
{
    if (!load(mem, FALSE, error))
        return FALSE;

    struct mem_bpf *programs = mem->programs;
    int first = 0, program = bpf_program__fd(programs->progs.on_user_sample);
    if (bpf_map_update_elem(bpf_map__fd(mem->probes->programs->maps.after_sample), &first, &program,
                            BPF_ANY))
        return preflight_explain_refusal("attach the estimation of memory samples", errno, error);
    mem->recipes.state = &programs->bss->mem_state;
    mem->recipes.map_fd = bpf_map__fd(programs->maps.recipes);
    mem->watcher = watcher_new(programs->progs.on_watchpoint, &programs->bss->mem_state,
                               full_tick_ms(mem) * NS_PER_MS);
    return TRUE;
}

/* An array of struct raw_access. With `take`, the map is emptied. */
static GArray *read_accesses(const struct mem *mem, uint32_t side, gboolean take)
{
    GArray *accesses = g_array_new(FALSE, FALSE, sizeof(struct raw_access));

    entries_read(side ? mem->programs->maps.accesses_odd : mem->programs->maps.accesses_even, take,
                 accesses);
    return accesses;
}

static gboolean consider_watching(struct mem *mem)
{
    struct mem_state *state = &mem->programs->bss->mem_state;
    uint32_t side = EPOCH_SIDE(mem->probes->control->epoch);
    gboolean started = FALSE;

    if (state->used[side] && allowance_has_room(&mem->watches)) {
        g_autoptr(GArray) accesses = read_accesses(mem, side, FALSE);
        g_autoptr(GArray) lines = lines_group(accesses);
        lines_rank(lines);
        started = watcher_consider(mem->watcher, lines, clock_now_ns() - mem->window_start_ns);
    }
    if (state->note_runners) {
        state->note_runners = FALSE;
        memset(state->runners, 0, sizeof(state->runners));
    }
    return started;
}

static gboolean on_tick(void *context)
{
    struct mem *mem = context;
    g_autoptr(GError) error = NULL;

    mem->timer = 0;
    if (mem->watcher) {
        /* A child would take a CPU from the threads under watch. */
        gboolean watching = consider_watching(mem);
        allowance_tick(&mem->watches, watching);
        allowance_tick(&mem->requests, !watching && allowance_has_room(&mem->requests) &&
                                           recipe_supply_ask(&mem->recipes));
        mem->tick_ms = MIN(2 * mem->tick_ms, full_tick_ms(mem));
    } else if (!load_estimates(mem, &error)) {
        g_message("no memory samples: %s", error->message);
        return G_SOURCE_REMOVE;
    }
    mem->timer = g_timeout_add(mem->tick_ms, on_tick, mem);
    return G_SOURCE_REMOVE;
}

static gboolean start_estimates(struct mem *mem, const GArray *event_kinds, GError **error)
{
    while (++mem->timer_event < event_kinds->len &&
           !g_str_equal(g_array_index(event_kinds, struct event_kind, mem->timer_event).name,
                        EVENT_CPU_CLOCK))
        continue;
    if (mem->timer_event == event_kinds->len)
        return fail_usage(error,
                          "memory samples are estimated from cpu-clock, which -e leaves out");
    if (!scope_is_command(mem->options) && !load_estimates(mem, error))
        return FALSE;
    mem->requests = (struct allowance){.ticks_each = 5, .in_a_row = 6};
    mem->watches = (struct allowance){.ticks_each = 8, .in_a_row = 4};
    mem->tick_ms = FIRST_TICK_MS;
    mem->timer = g_timeout_add(mem->tick_ms, on_tick, mem);
    return TRUE;
}

/* Returns the description. */
static char *start(struct mem *mem, const GArray *event_kinds, GError **error)
{
    enum mem_mode mode = mem->options->mem;
    g_autoptr(GError) cause = NULL;

    if (mode == MEM_OFF)
        return g_strdup("off");
    if (mode == MEM_ESTIMATED)
        return start_estimates(mem, event_kinds, error) ? g_strdup("estimated") : NULL;

    g_autoptr(GArray) events = pmu_find_memory_events(PMU_DEVICES, &cause);
    if (events && start_hardware(mem, events, &cause))
        return g_strdup("hardware");
    if (mode == MEM_HARDWARE) {
        fail(error, "%s; use --mem estimated", cause->message);
        return NULL;
    }
    if (events)
        g_message("memory samples will be estimated: %s", cause->message);

    g_autoptr(GError) refusal = NULL;
    if (start_estimates(mem, event_kinds, &refusal))
        return g_strdup_printf("estimated (%s)", cause->message);
    if (refusal->code != LOOKBACK_ERROR_USAGE)
        g_message("no memory samples: %s", refusal->message);
    return g_strdup_printf("off (%s)", refusal->message);
}

struct mem *mem_new(struct probes *probes, const struct name_sources *sources,
                    const struct options *options, const GArray *event_kinds, GError **error)
{
    struct mem *mem = g_new0(struct mem, 1);

    mem->probes = probes;
    mem->options = options;
    mem->recipes.sources = *sources;
    mem->window_start_ns = clock_now_ns();
    mem->description = start(mem, event_kinds, error);
    if (!mem->description)
        g_clear_pointer(&mem, mem_free);
    return mem;
}

void mem_stop(struct mem *mem)
{
    g_clear_handle_id(&mem->timer, g_source_remove);
    g_clear_pointer(&mem->samplers, g_ptr_array_unref);
}

void mem_free(struct mem *mem)
{
    mem_stop(mem);
    g_clear_pointer(&mem->watcher, watcher_free);
    recipe_supply_clear(&mem->recipes);
    mem_bpf__destroy(mem->programs);
    g_free(mem->description);
    g_free(mem);
}

const char *mem_describe(const struct mem *mem)
{
    return mem->description;
}

void mem_close_epoch(struct mem *mem, uint32_t side, struct batch *batch)
{
    mem->window_start_ns = batch->end_ns;
    if (!mem->programs || !mem->programs->bss->mem_state.used[side])
        return;

    struct mem_state *state = &mem->programs->bss->mem_state;
    g_autoptr(GArray) accesses = read_accesses(mem, side, TRUE);
    g_autoptr(GArray) lines = lines_group(accesses);
    state->used[side] = 0;
    batch->thinned_accesses = __atomic_exchange_n(&state->thinned, 0, __ATOMIC_RELAXED);
    if (mem->watcher)
        watcher_apply(mem->watcher, lines, batch->end_ns - batch->start_ns);
    batch->accesses = keep_choose(lines, &batch->thinned_accesses);
}
