/* The settings of `lookback agent` and `lookback record`, from the command line and config file. */
#pragma once

#include "lib/base/auto.h"

#include <stdint.h>

enum mem_mode {
    MEM_AUTO,
    MEM_HARDWARE,
    MEM_ESTIMATED,
    MEM_OFF,
};

struct options {
    gboolean record; /* `record`, not `agent` */
    char **command;  /* what `record` runs; NULL with --pid or --cgroup alone */
    char *output;
    char *cache_dir;
    char *metrics_file;
    char *host_root; /* where the host's / is mounted, with its /proc; default "/" */
    char *host_name; /* as stored in struct origin; default: this machine's */
    char *labels;    /* as struct origin has them */
    char **events;   /* names as typed, each once; the probes check them */
    GArray *pids;    /* pid_t; may be empty */
    char *cgroup;
    unsigned frequency_hz;
    gboolean all_cpus; /* `record -a`: the whole host, for as long as the command runs */
    gboolean off_cpu;
    gboolean idle_kernel_threads;
    gboolean verbose;
    enum mem_mode mem;
    uint64_t off_cpu_threshold_ns;
    uint64_t interval_ns;
    uint64_t rotate_ns;
    uint64_t duration_ns; /* 0: no limit */
    uint64_t max_age_ns;
    uint64_t max_bytes;
    uint64_t cache_max_bytes;     /* --cache-size */
    uint64_t unwind_memory_bytes; /* --unwind-memory */
};

/* argv[1] is "agent" or "record". Prints and exits only for --help. */
struct options *options_from_arguments(int argc, char **argv, GError **error);
void options_free(struct options *options);
DEFINE_AUTO(options, options_free)
