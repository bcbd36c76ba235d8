#include "report/waits/waits.h"

#include "lib/base/numbers.h"

static gboolean is_shown(const struct wait *wait, const struct waits_options *options)
{
    return wait->duration_ns >= options->min_duration_ns && options->states & 1U << wait->state &&
           !(wait->flags & WAIT_OPEN ? options->only_ended : options->only_open) &&
           wait->start_ns < options->until_ns &&
           wait->start_ns + (int64_t)wait->duration_ns > options->since_ns;
}

static int earliest_first(const void *a, const void *b, void *catalog)
{
    const struct wait *x = a, *y = b;
    const struct task *tasks = ((const struct catalog *)catalog)->tasks;
    return COMPARE(x->start_ns, y->start_ns) ?: COMPARE(tasks[x->task].tid, tasks[y->task].tid);
}

static int longest_first(const void *a, const void *b, void *catalog)
{
    const struct wait *x = a, *y = b;
    return COMPARE(y->duration_ns, x->duration_ns) ?: earliest_first(a, b, catalog);
}

static string_id host_of(const struct catalog *catalog, const struct wait *wait)
{
    return catalog->origins[catalog->tasks[wait->task].origin].host;
}

static char **header_of(const struct wait_list *list, guint matching, guint open)
{
    g_autoptr(GArray) events = profile_events(list->profile, (char *[]){EVENT_OFF_CPU, NULL}, NULL);
    g_auto(GStrv) common = profile_header(list->profile, (struct shown_event *)events->data, 1);
    g_autoptr(GString) count = g_string_new(NULL);
    g_string_printf(count, "Waits: %u at or over the recording's --off-cpu-thresh", matching);
    if (open)
        g_string_append_printf(count, ", %u still open", open);
    if (list->waits->len < matching)
        g_string_append_printf(count, "; %u shown", list->waits->len);
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    for (char **line = common; *line; line++)
        if (!g_str_has_prefix(*line, HEADER_OTHER_EVENTS))
            g_strv_builder_add(lines, *line);
    g_strv_builder_add(lines, count->str);
    return g_strv_builder_end(lines);
}

struct wait_list *wait_list_new(struct profile *profile, const struct waits_options *options)
{
    struct wait_list *list = g_new0(struct wait_list, 1);
    GArray *waits = list->waits = g_array_new(FALSE, FALSE, sizeof(struct wait));
    list->profile = profile;
    list->max_stack = options->max_stack;
    guint open = 0;
    for (guint i = 0; i < profile->waits->len; i++) {
        const struct wait *wait = &g_array_index(profile->waits, struct wait, i);
        if (!is_shown(wait, options))
            continue;
        g_array_append_vals(waits, wait, 1);
        open += (wait->flags & WAIT_OPEN) != 0;
        list->many_hosts |= host_of(profile->catalog, wait) !=
                            host_of(profile->catalog, (struct wait *)waits->data);
    }
    guint matching = waits->len;
    g_array_sort_with_data(waits, options->by_start ? earliest_first : longest_first,
                           profile->catalog);
    if (options->limit)
        g_array_set_size(waits, MIN(options->limit, matching));
    list->header = header_of(list, matching, open);
    return list;
}

void wait_list_free(struct wait_list *list)
{
    g_array_unref(list->waits);
    g_strfreev(list->header);
    g_free(list);
}

GArray *wait_list_frames(const struct wait_list *list, const struct wait *wait)
{
    const struct stack *stacks = list->profile->catalog->stacks;
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(frame_id));
    for (stack_id id = wait->stack; id && frames->len < list->max_stack; id = stacks[id].caller)
        g_array_append_vals(frames, &stacks[id].frame, 1);
    return frames;
}
