/* Names for JIT code, from the perf-PID.map files that runtimes write in their own /tmp. */
#pragma once

#include "lib/model/catalog.h"

struct jit_symbols;

struct jit_symbols *jit_symbols_new(void);
void jit_symbols_free(struct jit_symbols *symbols);
DEFINE_AUTO(jit_symbols, jit_symbols_free)

/*
 * Announces a process that runs JIT code, soon after it is first seen doing so, and again in each
 * segment. `id` is never reused. `proc_fd`, borrowed, is its /proc/PID, or -1 if it is gone;
 * `inner_pid` is its pid in its own namespace.
 */
void jit_symbols_watch(struct jit_symbols *symbols, uint64_t id, int proc_fd, uint32_t inner_pid);

/* Bracket each window's look-ups: between them each map is read once; end forgets the dead. */
void jit_symbols_begin(struct jit_symbols *symbols);
void jit_symbols_end(struct jit_symbols *symbols);

frame_id jit_symbols_frame(struct jit_symbols *symbols, struct catalog *catalog, uint64_t id,
                           uint64_t address);
