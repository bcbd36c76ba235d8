/* The BPF programs and their maps: sized, loaded and attached. */
#pragma once

#include "agent/options.h"
#include "include/maps.h"

#include "lookback.skel.h"
#include "sleepers.skel.h"

/* How many entries the map `files` holds. */
#define FILE_ENTRIES 16384

/* `record` is valid only during the call. */
typedef void (*record_handler)(void *context, const struct record *record, size_t size);

struct probes {
    struct settings settings;
    struct lookback_bpf *programs;
    struct sleepers_bpf *sleepers; /* loaded at first need */
    volatile struct control *control;
    volatile struct cpu_state *cpus; /* settings.cpus of them */
    gboolean resume_by_kprobe;
    struct ring_buffer *rings;
    record_handler handler;
    void *context;
};

/* Loads and attaches all but the sampled events. `settings` brings the scope. */
struct probes *probes_new(const struct options *options, const struct settings *settings,
                          GError **error);
void probes_free(struct probes *probes);
DEFINE_AUTO(probes, probes_free)

/* Takes the programs off their hooks. The maps stay. */
void probes_detach(struct probes *probes);

/* For opening any of the BPF objects. */
extern const struct bpf_object_open_opts probes_open_options;

/* Has another object, not yet loaded, use the maps of the same names. */
void probes_share_maps(const struct probes *probes, struct bpf_object *object);

gboolean probes_load_sleepers(struct probes *probes, GError **error);

/* Readable when a program wants the agent awake. */
int probes_wake_fd(const struct probes *probes);
/* Passes each waiting record to `handler`, which must not call this in turn. */
void probes_consume(struct probes *probes);

/* Returns when every program that was running at the call has ended. */
void probes_quiesce(const struct probes *probes);
/* Also consumes all that those programs, and any before them, have sent. */
void probes_catch_up(struct probes *probes);

/* Sets the control's `identified` for the file that this process has mapped at `address`. */
gboolean probes_identify(const struct probes *probes, const void *address);

/* The sum over all CPUs since the start. */
uint64_t probes_counter(const struct probes *probes, enum counter counter);
