/* Keeps an output folder within its size and age, deleting the least recently written files. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct retention {
    uint64_t max_bytes;
    uint64_t max_age_ns;
    /* The folder as last listed, and what was added since: most windows need no listing. */
    uint64_t closed_bytes; /* all but the open segment */
    uint64_t binary_bytes;
    int64_t oldest_ns;
    int64_t listed_ns;        /* this and the next two are on the boot clock, which never steps */
    int64_t next_eviction_ns; /* after a listing that could not make room for a binary */
    int64_t ages_trusted_ns;  /* no file is deleted for its age before then */
    int64_t clock_offset_ns;
    int64_t clock_set_ns; /* the wall clock at the start, or just after its last step */
};

struct instant {
    int64_t wall_ns, boot_ns;
};

struct instant instant_now(void);

void retention_init(struct retention *retention, uint64_t max_bytes, uint64_t max_age_ns,
                    struct instant now);

/* Learns the sizes of what is there, and deletes nothing. */
void retention_measure(struct retention *retention, int folder_fd);

/* Call when files were added or removed other than through the functions below. */
void retention_forget(struct retention *retention);

/* `open_name`, which may be NULL, is never deleted. */
void retention_apply(struct retention *retention, int folder_fd, const char *open_name,
                     uint64_t open_bytes, struct instant now);

/* Binaries get half of the budget at most. Makes room among those that are no longer sampled. */
gboolean retention_admit_binary(struct retention *retention, int folder_fd, uint64_t bytes,
                                struct instant now);
