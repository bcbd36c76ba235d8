/* Opens the files and processes that records speak of, even after the process has exited. */
#pragma once

#include "agent/kernel/probes.h"

struct finder;

struct finder *finder_new(struct probes *probes, const char *host_root, GError **error);
void finder_free(struct finder *finder);

/* Call after each drain. */
void finder_tick(struct finder *finder);

/* The process's folder in /proc, or -1. */
int finder_open_process(const struct finder *finder, struct pid_pair pid);

/*
 * Opens for reading the very file that was mapped, or returns -1. `root_fd` gets the root under
 * which it has `path`, or -1.
 */
int finder_open_file(const struct finder *finder, const struct file_record *record,
                     const char *path, int *root_fd);

/* An absolute path; one that BPF could not follow to the root starts with "...". */
char *reversed_path_text(const struct reversed_path *path);
