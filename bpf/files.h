/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* From a mapping to its file's number and unwind table. A file not met before is announced. */
#pragma once

#include "bpf/pids.h"
#include "bpf/vma.h"

#define HASH_TIME(hash, time) hash_add(hash_add(hash, (time).tv_sec), (time).tv_nsec)

INLINE __u64 hash_mtime(__u64 hash, struct inode *inode)
{
    struct inode___hidden_times *hidden = (void *)inode;
    struct inode___plain_times *plain = (void *)inode;

    if (bpf_core_field_exists(inode->i_mtime_sec))
        return hash_add(hash_add(hash, inode->i_mtime_sec), inode->i_mtime_nsec);
    if (bpf_core_field_exists(hidden->__i_mtime))
        return HASH_TIME(hash, hidden->__i_mtime);
    return HASH_TIME(hash, plain->i_mtime);
}

/* From 6.13, stat() sets the top bit of the nanoseconds (I_CTIME_QUERIED). */
INLINE __u64 hash_ctime(__u64 hash, struct inode *inode)
{
    struct inode___hidden_times *hidden = (void *)inode;
    struct inode___plain_times *plain = (void *)inode;

    if (bpf_core_field_exists(inode->i_ctime_sec))
        return hash_add(hash_add(hash, inode->i_ctime_sec), inode->i_ctime_nsec & ~(1U << 31));
    if (bpf_core_field_exists(hidden->__i_ctime))
        return HASH_TIME(hash, hidden->__i_ctime);
    return HASH_TIME(hash, plain->i_ctime);
}

/* A key stands for one version of one file. On overlayfs that is the file in the layer below. */
VERIFIED_ONCE int file_find_keys(struct walk *walk, kernel_address address, struct file_keys *keys)
{
    if (!walk || !keys)
        return false;
    struct file *file = (struct file *)address;
    struct inode *real = BPF_CORE_READ(file, f_inode);
    struct inode *inode = (struct inode *)walk->snapshot;

    if (bpf_probe_read_kernel(inode, SNAPSHOT_BYTES, real))
        return false;
    struct super_block *sb = inode->i_sb;
    __u64 hash = hash_add(settings.secret, (__u64)BPF_CORE_READ(sb, s_dev) << 32 |
                                               BPF_CORE_READ(real, i_generation));
    hash = hash_mtime(hash_add(hash_add(hash, inode->i_ino), inode->i_size), inode);
    keys->unlinked = hash;
    keys->current = inode->i_nlink ? hash_ctime(hash, inode) : hash;
    return true;
}

struct path_walk {
    kernel_address dentry, mount;
    kernel_address root_dentry, root_mount;
};

INLINE struct mount *mount_of(struct vfsmount *mnt)
{
    return kernel_container_of(mnt, struct mount, mnt);
}

/* Moves one name or one mount toward the root. Returns false at the end. */
VERIFIED_ONCE int path_climb(struct path_walk *at, struct reversed_path *path)
{
    if (!at || !path)
        return false;
    struct dentry *dentry = (struct dentry *)at->dentry;
    struct mount *mount = (struct mount *)at->mount;

    path->whole = true;
    if (at->dentry == at->root_dentry && at->mount == at->root_mount)
        return false;
    if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
        at->dentry = (kernel_address)BPF_CORE_READ(mount, mnt_mountpoint);
        at->mount = (kernel_address)BPF_CORE_READ(mount, mnt_parent);
        return at->mount != (kernel_address)mount;
    }
    at->dentry = (kernel_address)BPF_CORE_READ(dentry, d_parent);
    /* A memfd is its own parent. */
    path->whole = at->dentry == (kernel_address)dentry;
    return path_append(path, BPF_CORE_READ(dentry, d_name.name)) && !path->whole;
}

/*
 * Since "fs: store real path instead of fake path in backing file f_path" (6.7), a mapping on
 * overlayfs has the path in its layer, on an internal mount, and the user's path lies beside it.
 */
INLINE struct path *file_user_path(struct file *file)
{
    struct backing_file *backing = (struct backing_file *)file;
    struct mount *mount = mount_of(BPF_CORE_READ(file, f_path.mnt));

    if (bpf_core_field_exists(backing->user_path) &&
        BPF_CORE_READ(mount, mnt_ns) == MNT_NS_INTERNAL &&
        BPF_CORE_READ(backing, user_path.dentry, d_sb, s_magic) == OVERLAYFS_SUPER_MAGIC)
        return &backing->user_path;
    return &file->f_path;
}

VERIFIED_ONCE int file_announce(struct walk *walk)
{
    if (!walk)
        return false;
    struct task_struct *task = (struct task_struct *)walk->task;
    struct file_record *record = &walk->file;
    struct path *path = file_user_path((struct file *)walk->vma.file);
    struct fs_struct *fs = BPF_CORE_READ(task, fs);
    struct upid *inner = task_innermost_pid(task);
    struct path_walk *at = (struct path_walk *)walk->snapshot;

    *at = (struct path_walk){
        .dentry = (kernel_address)BPF_CORE_READ(path, dentry),
        .mount = (kernel_address)mount_of(BPF_CORE_READ(path, mnt)),
        .root_dentry = (kernel_address)BPF_CORE_READ(fs, root.dentry),
        .root_mount = (kernel_address)mount_of(BPF_CORE_READ(fs, root.mnt)),
    };
    record->start = walk->vma.start;
    record->end = walk->vma.end;
    record->holders[HOLDER_THREAD] = task_pids(task);
    record->holders[HOLDER_PARENT] = task_pids(BPF_CORE_READ(task, real_parent));
    record->holders[HOLDER_INIT] = task_pids(BPF_CORE_READ(inner, ns, child_reaper));
    record->idle = walk->priming;
    record->path.size = 0;
    for (int depth = 0; depth < PATH_DEPTH && path_climb(at, &record->path); depth++)
        ;
    return path_send(&walk->out, RECORD_FILE, &record->record, &record->path,
                     offsetof(struct file_record, path.names));
}

/* Returns the new file's number, or FILE_UNKNOWN if the agent could not be told of it. */
INLINE __u32 file_add(struct walk *walk, struct control *ctl, const struct file_keys *keys)
{
    struct file_entry entry = {
        .key = keys->current,
        .number =
            FILE_FIRST + __sync_fetch_and_add(&ctl->files_seen, 1) % (FILE_NUMBERS - FILE_FIRST),
        .used = ctl->tick,
    };

    if (bpf_map_update_elem(&files, &entry.key, &entry, BPF_NOEXIST)) {
        struct file_entry *winner = bpf_map_lookup_elem(&files, &entry.key);
        return winner ? winner->number : FILE_UNKNOWN;
    }
    walk->file.keys = *keys;
    walk->file.number = entry.number;
    if (file_announce(walk)) {
        ring_send(&catch_ring, &walk->file, offsetof(struct file_record, path), true, 1);
        return entry.number;
    }
    bpf_map_delete_elem(&files, &entry.key);
    return FILE_UNKNOWN;
}

/* Sets the walk's `mapping` from its `vma`. */
INLINE bool mapping_from_vma(struct walk *walk)
{
    struct control *ctl = get_control();

    if (!ctl)
        return false;
    struct mapping *mapping = &walk->mapping;
    struct file_keys keys = {};
    __u64 number = FILE_UNKNOWN;

    mapping->start = walk->vma.start;
    mapping->size = walk->vma.end - walk->vma.start;
    mapping->table.state = TABLE_AWAITED;
    /* Loaders map code privately. A shared mapping is a JIT's second view of its buffer. */
    if (!walk->vma.file || walk->vma.flags & VM_MAYSHARE) {
        if (walk->vma.start == walk->vdso) {
            mapping->frame_base = FILE_FRAME(FILE_VDSO, 0);
            mapping->table = ctl->vdso;
        } else {
            mapping->frame_base = FRAME_JIT | walk->vma.start;
            mapping->table.state = TABLE_NONE;
            walk->met_jit = true;
        }
        return true;
    }
    if (walk->vma.offset + mapping->size > FRAME_OFFSET_MASK ||
        !file_find_keys(walk, walk->vma.file, &keys))
        return false;

    struct file_entry *entry = bpf_map_lookup_elem(&files, &keys.current);
    if (entry) {
        mapping->table = entry->table;
        number = READ_ONCE(entry->number);
        if (READ_ONCE(entry->key) != keys.current)
            return false;
        if (entry->used != ctl->tick)
            entry->used = ctl->tick;
    } else {
        number = file_add(walk, ctl, &keys);
    }
    mapping->frame_base = FILE_FRAME(number, walk->vma.offset);
    return true;
}

/* Sets the walk's `mapping` to the code at `address`. */
VERIFIED_ONCE int mapping_find(struct walk *walk, __u64 address)
{
    if (!walk)
        return false;
    for (__u32 i = 0; i < MAPPINGS_KEPT && i < walk->view.n_mappings; i++) {
        if (address - walk->view.mappings[i].start < walk->view.mappings[i].size) {
            walk->mapping = walk->view.mappings[i];
            return true;
        }
    }
    if (!vma_find(walk, address) || !(walk->vma.flags & VM_EXEC) || !mapping_from_vma(walk))
        return false;
    walk->view.mappings[walk->view.n_mappings++ % MAPPINGS_KEPT] = walk->mapping;
    return true;
}
