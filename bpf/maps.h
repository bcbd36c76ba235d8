/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The maps. The agent sets their sizes, and gives both BPF objects the same ones. */
#pragma once

#include "bpf/kernel.h"
#include "include/maps.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

const volatile struct settings settings;

#define DEFINE_MAP(name, kind, key_type, value_type, flags) \
    struct {                                                \
        __uint(type, BPF_MAP_TYPE_##kind);                  \
        __uint(map_flags, flags);                           \
        __uint(max_entries, 1);                             \
        __uint(key_size, sizeof(key_type));                 \
        __uint(value_size, sizeof(value_type));             \
    } name SEC(".maps")

#define DEFINE_RING(name)                   \
    struct {                                \
        __uint(type, BPF_MAP_TYPE_RINGBUF); \
    } name SEC(".maps")

DEFINE_MAP(control, ARRAY, __u32, struct control, BPF_F_MMAPABLE);
DEFINE_MAP(cpu_states, ARRAY, __u32, struct cpu_state, BPF_F_MMAPABLE);
DEFINE_MAP(counts_even, HASH, struct count_key, struct count_value, 0);
DEFINE_MAP(counts_odd, HASH, struct count_key, struct count_value, 0);
DEFINE_MAP(files, HASH, __u64, struct file_entry, 0);
DEFINE_MAP(stacks, ARRAY, __u32, struct stack_record, 0);
DEFINE_MAP(kept_rules, ARRAY, __u32, struct kept_rule, BPF_F_MMAPABLE); /* a range for each CPU */
DEFINE_MAP(root_pids, HASH, __u32, __u32, 0);

/* Hashes sent in this segment, each at the place that its own bits give. A collision resends. */
DEFINE_MAP(seen, ARRAY, __u32, __u64, 0);

/* One element, as large as the budget, in which the agent places every unwind table. */
DEFINE_MAP(tables, ARRAY, __u32, __u64, BPF_F_MMAPABLE);

/*
 * User memory is copied only into these elements, which come from kmalloc. Until "mm: Fix
 * copy_from_user_nofault()" (6.5), HARDENED_USERCOPY took vmap_area_lock for a destination in
 * vmalloc space, as arrays and interrupt stacks are, and deadlocked if it had interrupted a holder.
 */
DEFINE_MAP(walks, HASH, __u32, char[WALK_BYTES], BPF_F_NO_PREALLOC);

/* A sample can be an NMI, which must never wait for a lock that the scheduler's programs hold. */
DEFINE_RING(sample_ring);
DEFINE_RING(task_ring);

/* New files again, without their paths, for agent/files/catcher.c. */
DEFINE_RING(catch_ring);

INLINE void *array_element(void *map, __u32 index)
{
    return bpf_map_lookup_elem(map, &index);
}

INLINE struct control *get_control(void)
{
    return array_element(&control, 0);
}

INLINE struct cpu_state *get_cpu_state(void)
{
    return array_element(&cpu_states, bpf_get_smp_processor_id());
}

INLINE void counter_add(enum counter counter)
{
    struct cpu_state *cpu = get_cpu_state();

    if (cpu)
        __sync_fetch_and_add(&cpu->counters[counter], 1);
}

/* A budget is the time up to which it has been spent. It allows `burst` items ahead of now. */
INLINE bool budget_take(__u64 *spent_until_ns, __u64 now_ns, __u64 spacing_ns, __u64 burst)
{
    __u64 spent = *spent_until_ns > now_ns ? *spent_until_ns : now_ns;

    if (spent - now_ns >= burst * spacing_ns)
        return false;
    *spent_until_ns = spent + spacing_ns;
    return true;
}
