/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* How a program hands results to the agent: records in the rings, and counts in the maps. */
#pragma once

#include "bpf/maps.h"

/* Programs that the agent itself runs, one at a time, take no part in the per-CPU slots. */
#define SLOT_AGENT SLOTS

struct output {
    __u32 epoch;
    __u32 slot;
    __u64 start_ns;
};

/* Between begin and end the agent will not drain the epoch, nor reuse a table's memory. */
INLINE struct output output_begin(__u32 slot)
{
    struct output out = {.slot = slot};
    struct cpu_state *cpu = get_cpu_state();
    struct control *ctl = get_control();

    if (cpu && slot < SLOTS) {
        __sync_fetch_and_add(&cpu->sequence[slot], 1);
        out.start_ns = bpf_ktime_get_ns();
    }
    out.epoch = ctl ? READ_ONCE(ctl->epoch) : 0;
    return out;
}

INLINE void output_end(const struct output *out)
{
    struct cpu_state *cpu = get_cpu_state();
    __u64 slot = out->slot;

    UNWIND_OPAQUE(slot);
    if (cpu && slot < SLOTS) {
        __sync_fetch_and_add(&cpu->counters[COUNTER_BUSY_NS], bpf_ktime_get_ns() - out->start_ns);
        __sync_fetch_and_add(&cpu->sequence[slot], 1);
    }
}

/* The index of the running program's working memory, in a map that has `slots` for each CPU. */
INLINE __u32 output_workspace(const struct output *out, __u32 slots)
{
    return out->slot == SLOT_AGENT ? 0 : 1 + bpf_get_smp_processor_id() * slots + out->slot;
}

INLINE __u64 hash_add(__u64 hash, __u64 value)
{
    hash = (hash ^ value) * HASH_MULTIPLIER;
    return hash ^ hash >> 29;
}

/* Hashes differ from segment to segment, so that each segment is sent all that it needs. */
INLINE __u64 hash_begin(const struct output *out, enum record_kind kind)
{
    return hash_add(settings.secret, (__u64)EPOCH_SEGMENT(out->epoch) << 8 | kind);
}

INLINE __u64 *seen_place(__u64 hash)
{
    return array_element(&seen, (hash >> 32) & settings.seen_mask);
}

/* An NMI only tries the ring's lock, and fails while another CPU holds it (kernel/bpf/ringbuf.c).
 */
#define RING_TRIES 4

INLINE bool ring_send(void *ring, void *record, __u64 size, bool urgent, int tries)
{
    bool wake = urgent || bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) > settings.ring_watermark;

    for (int i = 0; i < tries; i++)
        if (!bpf_ringbuf_output(ring, record, size, wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
            return true;
    return false;
}

/* The agent sleeps on unless the record is urgent or the ring is filling. */
INLINE bool output_send(const struct output *out, enum record_kind kind, struct record *record,
                        __u64 size, bool urgent)
{
    record->kind = kind;
    record->epoch = out->epoch;
    if (out->slot == SLOT_SAMPLE)
        return ring_send(&sample_ring, record, size, urgent, RING_TRIES);
    return ring_send(&task_ring, record, size, urgent, 1);
}

/* The watermark is a quarter of the ring. The last quarter is not for copies of stacks. */
INLINE bool output_is_crowded(const struct output *out)
{
    __u64 used = out->slot == SLOT_SAMPLE ? bpf_ringbuf_query(&sample_ring, BPF_RB_AVAIL_DATA)
                                          : bpf_ringbuf_query(&task_ring, BPF_RB_AVAIL_DATA);

    return used > 3ULL * settings.ring_watermark;
}

INLINE void output_signal(const struct output *out, enum record_kind kind)
{
    struct record record;

    output_send(out, kind, &record, sizeof(record), true);
}

/* A byte for each task visited. The agent reads a few at a time, and empties the ring between. */
INLINE void iterator_pace(struct bpf_iter_meta *meta)
{
    char byte = 0;

    bpf_seq_write(meta->seq, &byte, 1);
}

INLINE bool count_in_map(const struct output *out, void *map, const struct count_key *key,
                         __u64 period)
{
    struct count_value *value = bpf_map_lookup_elem(map, key);

    if (!value) {
        struct count_value first = {1, period};
        if (!bpf_map_update_elem(map, key, &first, BPF_NOEXIST)) {
            struct control *ctl = get_control();
            if (ctl && __sync_fetch_and_add(&ctl->counts_used[EPOCH_SIDE(out->epoch)], 1) ==
                           settings.crowded_counts)
                output_signal(out, RECORD_CROWDED);
            return true;
        }
        value = bpf_map_lookup_elem(map, key);
        if (!value)
            return false;
    }
    __sync_fetch_and_add(&value->samples, 1);
    __sync_fetch_and_add(&value->period, period);
    return true;
}

/* Counts one sample. What the map cannot take, because it is full or busy, goes by the ring. */
VERIFIED_ONCE int output_count(const struct output *out, const struct count_key *key, __u64 period)
{
    if (!out || !key)
        return 0;
    struct credit_record credit = {.key = *key, .value = {1, period}};

    if (out->slot != SLOT_AGENT &&
        (EPOCH_SIDE(out->epoch) ? count_in_map(out, &counts_odd, &credit.key, period)
                                : count_in_map(out, &counts_even, &credit.key, period)))
        return 0;
    if (!output_send(out, RECORD_CREDIT, &credit.record, sizeof(credit), false))
        counter_add(key->event == EVENT_INDEX_OFF_CPU ? COUNTER_LOST_WAITS : COUNTER_LOST_MAP_FULL);
    return 0;
}
