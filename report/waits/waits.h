/* The long waits of a profile, as a list that each format draws. */
#pragma once

#include "report/input/profile.h"

struct waits_options {
    int64_t since_ns, until_ns;
    uint64_t min_duration_ns;
    unsigned states; /* a bit for each enum task_state */
    gboolean only_open, only_ended;
    gboolean by_start;
    guint limit;     /* 0 for none */
    guint max_stack; /* innermost frames kept */
};

struct wait_list {
    struct profile *profile; /* borrowed */
    GArray *waits;           /* struct wait, in the order shown */
    char **header;
    guint max_stack;
    gboolean many_hosts;
};

struct wait_list *wait_list_new(struct profile *profile, const struct waits_options *options);
void wait_list_free(struct wait_list *list);
DEFINE_AUTO(wait_list, wait_list_free)

/* The frame_id of each frame shown, innermost first. The caller frees the array. */
GArray *wait_list_frames(const struct wait_list *list, const struct wait *wait);

void wait_list_print_text(const struct wait_list *list);
void wait_list_print_json(const struct wait_list *list);
void wait_list_print_csv(const struct wait_list *list);
