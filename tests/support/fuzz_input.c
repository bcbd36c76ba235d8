#include "tests/support/fuzz_input.h"

#include "report/input/marks.h"
#include "report/input/profile.h"

#include <sys/mman.h>

static void check_stack(struct profile *profile, stack_id id)
{
    const struct catalog *catalog = profile->catalog;
    for (int depth = 1; id; id = catalog->stacks[id].caller, depth++) {
        g_assert(catalog->stacks[id].caller < id && id < catalog->n_stacks &&
                 depth <= MAX_STACK_DEPTH);
        function_id function = catalog->frames[catalog->stacks[id].frame].function;
        g_assert(g_utf8_validate(profile_function_name(profile, function), -1, NULL));
    }
}

void fuzz_input_load(const void *bytes, size_t size)
{
    auto_fd int fd = memfd_create("input", MFD_CLOEXEC);
    g_assert(write(fd, bytes, size) == (ssize_t)size);
    g_autoptr(selection) selection = selection_new(NULL);
    selection->inputs = g_new0(char *, 2);
    selection->inputs[0] = g_strdup_printf("/proc/self/fd/%d", fd);
    if (size % 2)
        selection->ignore_callees = g_regex_new("ai", 0, 0, NULL);
    struct profile_options options = {size % 3 ? NEED_ALL : NEED_TIME, size % 5 * 1000000000};
    g_autoptr(profile) profile = profile_load(selection, &options, NULL);
    if (!profile)
        return;
    for (guint i = 0; i < profile->samples->len; i++) {
        const struct sample *sample = &g_array_index(profile->samples, struct sample, i);
        g_assert(sample->slice < profile->slices->len && sample->state <= STATE_RUNNABLE);
        check_stack(profile, sample->stack);
    }
    for (guint i = 0; i < profile->waits->len; i++)
        check_stack(profile, g_array_index(profile->waits, struct wait, i).stack);
    g_autoptr(GArray) events = profile_events(profile, NULL, NULL);
    if (events)
        g_strfreev(profile_header(profile, (struct shown_event *)events->data, events->len));
}
