/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A sampled thread stands still while its sample is taken. If the cache line that it was waiting
 * for keeps changing in that time, another CPU is writing it at this very moment, and the bytes
 * that change tell whether the two share data or only the line.
 */
#pragma once

#include "bpf/mem_count.h"

/* A writer that is slower than this costs the line's other users a few percent at most. */
#define FIRST_CHANGE_WITHIN_NS 1500
/* One burst of stores is not contention: the writer must come back. */
#define SECOND_CHANGE_AFTER_NS 400
#define SECOND_CHANGE_WITHIN_NS 3000
#define LOOKS_MAX 128

#define VM_PFNMAP 0x400
#define VM_IO 0x4000
#define VM_MIXEDMAP 0x10000000

#define LINE_WORDS (CACHE_LINE / sizeof(__u64))

/* Lies in the walk's window. */
struct probe {
    __u64 copy[LINE_WORDS], last[LINE_WORDS];
    __u64 line;
    __u64 changed; /* a bit for each byte */
    __u64 deadline_ns, first_change_ns;
    __u32 content;
    __u32 contended;
};

INLINE struct probe *probe_of(struct walk *walk)
{
    return (struct probe *)walk->view.window;
}

/* Reading a device's registers has effects. Leaves the mapping in the walk's `vma`. */
INLINE bool is_plain_memory(struct walk *walk, __u64 address)
{
    return vma_find(walk, address) && !(walk->vma.flags & (VM_IO | VM_PFNMAP | VM_MIXEDMAP));
}

/* A bit for each byte that is not zero. */
INLINE __u64 nonzero_bytes(__u64 word)
{
    const __u64 low_bits = 0x7f7f7f7f7f7f7f7f;
    __u64 top_bits = (((word & low_bits) + low_bits) | word) & ~low_bits;

    return top_bits * 0x0002040810204081 >> 56;
}

/* Updates `last` from `copy`. Returns a bit for each byte that differed. */
INLINE __u64 line_update(__u64 *last, const __u64 *copy)
{
    __u64 changed = 0;

    for (size_t i = 0; i < LINE_WORDS; i++) {
        changed |= nonzero_bytes(copy[i] ^ last[i]) << i * sizeof(__u64);
        last[i] = copy[i];
    }
    return changed;
}

/* Takes a first copy of the line, and hashes it. */
VERIFIED_ONCE int probe_begin(struct walk *walk, __u64 address)
{
    if (!walk)
        return false;
    struct probe *probe = probe_of(walk);
    __u64 hash = settings.secret;

    probe->line = address & ~(CACHE_LINE - 1ULL);
    probe->changed = probe->first_change_ns = probe->contended = 0;
    if (bpf_probe_read_user(probe->last, CACHE_LINE, (void *)probe->line))
        return false;
    for (size_t i = 0; i < LINE_WORDS; i++)
        hash = hash_add(hash, probe->last[i]);
    probe->content = hash;
    return true;
}

/* Looks at the line once more. Returns true when the probe is over. */
VERIFIED_ONCE int probe_look(struct walk *walk)
{
    if (!walk)
        return true;
    struct probe *probe = probe_of(walk);
    __u64 now_ns = bpf_ktime_get_ns();

    if (bpf_probe_read_user(probe->copy, CACHE_LINE, (void *)probe->line))
        return true;
    __u64 changed = line_update(probe->last, probe->copy);
    probe->changed |= changed;
    if (changed && !probe->first_change_ns) {
        probe->first_change_ns = now_ns;
        probe->deadline_ns = now_ns + SECOND_CHANGE_WITHIN_NS;
    } else if (changed && now_ns - probe->first_change_ns >= SECOND_CHANGE_AFTER_NS) {
        probe->contended = true;
    }
    return probe->contended || now_ns >= probe->deadline_ns;
}

static long probe_loop([[maybe_unused]] __u32 index, struct walk **walk)
{
    return probe_look(*walk) ? 1 : 0;
}

/* Fills in what the line shows. Returns false if the memory cannot be shared or read. */
INLINE bool probe_line(struct walk *walk, struct mem_sample *sample)
{
    struct mm_struct *mm = (struct mm_struct *)walk->mm;
    struct probe *probe = probe_of(walk);

    if (!is_plain_memory(walk, sample->key.address))
        return false;
    if (!(walk->vma.flags & VM_MAYSHARE) &&
        (!(walk->vma.flags & VM_WRITE) || BPF_CORE_READ(mm, mm_users.counter) < 2))
        return false;
    if (!probe_begin(walk, sample->key.address))
        return false;
    probe->deadline_ns = bpf_ktime_get_ns() + FIRST_CHANGE_WITHIN_NS;
    bpf_loop(LOOKS_MAX, probe_loop, &walk, 0);
    sample->content = probe->content;
    sample->contended = probe->contended;
    sample->changed = probe->contended ? probe->changed : 0;
    return true;
}
