/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Counts memory samples, and says for each new address what kind of memory it lies in. */
#pragma once

#include "bpf/files.h"
#include "include/mem_maps.h"

#define VM_READ 0x1
#define VM_WRITE 0x2
#define VM_GROWSDOWN 0x100
#define STACK_GUARD_MAX (16 * PAGE_BYTES)

const volatile struct mem_settings mem_settings;
struct mem_state mem_state;

DEFINE_MAP(accesses_even, HASH, struct mem_key, struct mem_value, 0);
DEFINE_MAP(accesses_odd, HASH, struct mem_key, struct mem_value, 0);

/* What one sample adds. */
struct mem_sample {
    struct mem_key key;
    __u64 samples, period, latency, changed;
    __u32 content;
    bool contended;
};

INLINE bool is_kernel_address(__u64 address)
{
    return address >> 63;
}

/* Only files already known as code are named by number: a data file must not get indexed. */
INLINE void describe_file(struct walk *walk, struct mem_value *value, __u64 address)
{
    struct file *file = (struct file *)walk->vma.file;
    struct file_keys keys = {};

    value->data_offset = walk->vma.offset + address - walk->vma.start;
    bpf_probe_read_kernel_str(value->name, sizeof(value->name),
                              BPF_CORE_READ(file, f_path.dentry, d_name.name));
    if (walk->vma.flags & VM_MAYSHARE) {
        struct inode *inode = BPF_CORE_READ(file, f_inode);
        __u64 device = BPF_CORE_READ(inode, i_sb, s_dev);
        value->region = REGION_SHARED;
        value->position = value->data_offset;
        value->space = hash_add(hash_add(0, BPF_CORE_READ(inode, i_ino)),
                                device << 32 | BPF_CORE_READ(inode, i_generation));
        return;
    }
    value->region = REGION_FILE;
    file_find_keys(walk, walk->vma.file, &keys);
    struct file_entry *entry = bpf_map_lookup_elem(&files, &keys.current);
    if (entry)
        value->data_file = entry->number;
}

/* Anonymous memory is told by what lies below it: .bss follows .data, and a stack its guard. */
VERIFIED_ONCE int describe_data(struct walk *walk, struct mem_value *value, __u64 address)
{
    if (!walk || !value)
        return 0;
    value->position = address;
    if (is_kernel_address(address)) {
        value->space = 0;
        value->region = REGION_KERNEL;
        return 0;
    }
    if (!vma_find(walk, address))
        return 0;
    if (!walk->vma.file) {
        value->region = walk->vma.flags & VM_GROWSDOWN ? REGION_STACK : REGION_HEAP;
        if (value->region == REGION_STACK || !vma_find(walk, walk->vma.start - 1))
            return 0;
        if (!(walk->vma.flags & (VM_READ | VM_WRITE)) &&
            walk->vma.end - walk->vma.start <= STACK_GUARD_MAX)
            value->region = REGION_STACK;
        if (!walk->vma.file || (walk->vma.flags & (VM_WRITE | VM_MAYSHARE)) != VM_WRITE)
            return 0;
    }
    describe_file(walk, value, address);
    return 0;
}

INLINE void *accesses_of(const struct walk *walk)
{
    return EPOCH_SIDE(walk->out.epoch) ? (void *)&accesses_odd : (void *)&accesses_even;
}

INLINE bool accesses_crowded(const struct walk *walk)
{
    return mem_state.used[EPOCH_SIDE(walk->out.epoch)] >= mem_settings.crowded;
}

INLINE struct mem_value *access_add(struct walk *walk, const struct mem_key *key, __u32 content)
{
    static const struct mem_value empty;

    if (bpf_map_update_elem(accesses_of(walk), key, &empty, BPF_NOEXIST))
        return NULL;
    __sync_fetch_and_add(&mem_state.used[EPOCH_SIDE(walk->out.epoch)], 1);
    struct mem_value *value = bpf_map_lookup_elem(accesses_of(walk), key);
    if (value) {
        value->space = key->process;
        value->tid = task_local_pid(walk->task);
        value->content = content;
        describe_data(walk, value, key->address);
    }
    return value;
}

/* Returns false if there was no room. The key holds the CPU, so no other CPU has the entry. */
VERIFIED_ONCE int access_count(struct walk *walk, const struct mem_sample *sample, bool urgent)
{
    if (!walk || !sample)
        return false;
    struct mem_key key = sample->key; /* Linux 6.1 takes no key from a global function's argument */
    struct mem_value *value = bpf_map_lookup_elem(accesses_of(walk), &key);

    if (!value && (urgent || !accesses_crowded(walk)))
        value = access_add(walk, &key, sample->content);
    if (!value) {
        if (urgent)
            __sync_fetch_and_add(&mem_state.thinned, 1);
        return false;
    }
    value->samples += sample->samples;
    value->period += sample->period;
    value->latency += sample->latency;
    value->contended += sample->contended;
    value->changed |= sample->changed;
    value->content_varied |= value->content != sample->content;
    return true;
}
