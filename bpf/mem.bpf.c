// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Memory samples: estimated from the timer's, found by a watchpoint, or taken by a memory PMU. */
#include "bpf/mem_estimate.h"
#include "bpf/task.h"
#include "bpf/thread.h"

#include <linux/bpf_perf_event.h>
#include <linux/perf_event.h>

/* After so many probes in vain, only one sample in QUIET_WEIGHT is probed, and counts for all. */
#define QUIET_PROBES 64
#define QUIET_WEIGHT 8
/* Hits, of about 10 microseconds each, delay a thread, and soon change who meets whom. */
#define TURNS_WITHIN_NS 250000

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct perf_sample_data {
    __u64 sample_flags;
    union perf_sample_weight weight;
    union perf_mem_data_src data_src;
};

struct bpf_perf_event_data_kern {
    struct perf_sample_data *data;
};

#pragma clang attribute pop

INLINE struct mem_key key_of(struct task_struct *task, enum access_source source, __u64 frame)
{
    return (struct mem_key){
        .frame = frame,
        .process = task_process_number(task),
        .cpu = bpf_get_smp_processor_id(),
        .source = source,
    };
}

INLINE __u64 frame_at(struct walk *walk, __u64 address)
{
    if (is_kernel_address(address))
        return address;
    if (!mapping_find(walk, address))
        return FILE_UNKNOWN;
    return mapping_frame(&walk->mapping, address);
}

INLINE void note_runner(struct task_struct *task)
{
    mem_state.runners[(__u32)task->pid % MEM_RUNNERS] =
        (struct mem_runner){task_process_number(task), task_local_pid(bpf_get_current_task())};
}

/* on_sample() jumps here when it has counted a sample in user mode. */
SEC("perf_event")
int on_user_sample(struct bpf_perf_event_data *ctx)
{
    struct output out = {.slot = SLOT_SAMPLE};
    struct stack_record *stack = array_element(&stacks, output_workspace(&out, SLOTS_WITH_STACKS));
    struct task_struct *task = bpf_get_current_task_btf();

    if (!stack || bpf_get_attach_cookie(ctx) != mem_settings.timer_event)
        return 0;
    if (mem_state.note_runners)
        note_runner(task);
    __u64 frame = stack->frames[0];
    if (frame & FRAME_JIT)
        return 0;
    struct mem_recipe_entry *entry = bpf_map_lookup_elem(&recipes, &frame);
    if (!entry) {
        note_hot_frame(frame);
        return 0;
    }
    __u64 weight = entry->quiet < QUIET_PROBES ? 1 : QUIET_WEIGHT;
    if (!entry->recipe.operands[0].op || bpf_get_prandom_u32() % weight)
        return 0;

    out = output_begin(SLOT_SAMPLE);
    struct walk *walk = walk_begin(&out, task);
    struct pt_regs *regs = walk ? (struct pt_regs *)walk->snapshot : NULL;
    struct mem_sample sample = {.key = key_of(task, ACCESS_ESTIMATED, frame)};
    if (walk && !bpf_probe_read_kernel(regs, sizeof(*regs), (void *)bpf_task_pt_regs(task)) &&
        arch_start_cursor(&walk->view.cursor, regs, false) != USER_32_BIT &&
        blame_operand(walk, &entry->recipe, &sample)) {
        sample.samples = sample.contended ? 1 : weight;
        sample.period = sample.samples * ctx->sample_period;
        sample.key.task = task_publish(walk, task);
        access_count(walk, &sample, sample.contended);
    }
    if (sample.contended && !mem_state.note_runners)
        mem_state.note_runners = true;
    if (sample.contended || weight == 1)
        entry->quiet = sample.contended ? 0 : entry->quiet + 1;
    output_end(&out);
    return 0;
}

INLINE void count_turn(__u32 role, const __u64 *line)
{
    struct mem_turns *turns = &mem_state.turns;
    bool first = !READ_ONCE(turns->first_ns);
    __u64 changed = line_update(turns->last_line, line);
    __u64 now_ns = bpf_ktime_get_ns();
    __u32 cpu = bpf_get_smp_processor_id();

    if (first) {
        READ_ONCE(turns->first_ns) = now_ns;
    } else if ((__s64)(now_ns - turns->first_ns) < TURNS_WITHIN_NS) {
        __sync_fetch_and_add(&turns->count, cpu != turns->last_cpu);
        __sync_fetch_and_add(&turns->writes, role == WATCH_WRITER || changed);
        turns->changed |= changed;
    }
    turns->last_cpu = cpu;
}

/* Returns 1, because from 6.10 on the kernel counts only such hits toward the event's limit. */
SEC("perf_event")
int on_watchpoint(struct bpf_perf_event_data *ctx)
{
    struct task_struct *task = bpf_get_current_task_btf();
    __u32 role = bpf_get_attach_cookie(ctx);

    if (!task_in_scope(task))
        return 1;
    struct output out = output_begin(SLOT_SAMPLE);
    struct walk *walk = walk_begin(&out, task);
    if (walk && role == WATCH_FOR_WRITER) {
        /* The trap comes after the instruction. */
        struct mem_sample sample = {
            .key = key_of(task, ACCESS_WATCHPOINT, frame_at(walk, ctx->regs.rip - 1)),
            .samples = 1,
        };
        sample.key.address = ctx->addr;
        sample.key.op = ACCESS_WRITE;
        sample.key.task = task_publish(walk, task);
        access_count(walk, &sample, true);
    } else if (walk && is_plain_memory(walk, ctx->addr) && probe_begin(walk, ctx->addr)) {
        count_turn(role, probe_of(walk)->last);
    }
    output_end(&out);
    return 1;
}

/*
 * The context has no field for these. It is really a struct bpf_perf_event_data_kern, and reading
 * it as plain memory works on kernels that lack bpf_cast_to_kern_ctx(). IBS also samples operations
 * that touch no memory; those have no address.
 */
INLINE bool read_pmu_sample(struct bpf_perf_event_data *ctx, struct mem_sample *sample)
{
    struct bpf_perf_event_data_kern *inner = (struct bpf_perf_event_data_kern *)ctx;
    struct perf_sample_data *data = BPF_CORE_READ(inner, data);
    __u64 filled = BPF_CORE_READ(data, sample_flags);

    sample->key.address = ctx->addr;
    sample->period = ctx->sample_period;
    if (filled & PERF_SAMPLE_DATA_SRC)
        sample->key.data_src = BPF_CORE_READ(data, data_src.val);
    if (filled & PERF_SAMPLE_WEIGHT_TYPE)
        sample->latency = (__u32)BPF_CORE_READ(data, weight.full);
    return filled & PERF_SAMPLE_ADDR;
}

SEC("perf_event")
int on_pmu_sample(struct bpf_perf_event_data *ctx)
{
    const __u64 from_other_core = PERF_MEM_S(SNOOP, HITM) | PERF_MEM_S(SNOOPX, PEER);
    struct task_struct *task = bpf_get_current_task_btf();

    if (!task_in_scope(task))
        return 0;
    struct mem_sample sample = {.key = key_of(task, ACCESS_HARDWARE, 0), .samples = 1};
    if (!read_pmu_sample(ctx, &sample))
        return 0;
    struct output out = output_begin(SLOT_SAMPLE);
    struct walk *walk = walk_begin(&out, task);
    if (walk) {
        bool urgent = sample.key.data_src & from_other_core;
        sample.key.frame = frame_at(walk, ctx->regs.rip);
        sample.key.task = task_publish(walk, task);
        if (!access_count(walk, &sample, urgent) && !urgent) {
            /* Without its place, it still counts in the totals. */
            sample.key.frame = sample.key.address = 0;
            access_count(walk, &sample, true);
        }
    }
    output_end(&out);
    return 0;
}
