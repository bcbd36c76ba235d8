#include "report/hist/inlines.h"

struct profile *inlines_load(const struct selection *selection,
                             const struct profile_options *options, GError **error)
{
    struct selection wider = *selection;
    wider.dsos = wider.symbols = NULL;
    wider.ignore_callees = wider.focus = wider.ignore = NULL;
    struct profile_options more = *options;
    more.needs |= NEED_OFFSETS;
    if (selection_filters_callers(selection))
        more.needs |= NEED_CALLERS;
    /* Only a stack's root says whether a sample that is left out had counted as truncated. */
    if (selection->dsos || selection->symbols)
        more.needs |= NEED_CALLERS;

    struct profile *profile = profile_load(&wider, &more, error);
    if (profile) {
        g_free(profile->filters);
        profile->filters = selection_describe(selection);
    }
    return profile;
}

static gboolean is_truncated(const struct catalog *catalog, stack_id stack)
{
    while (catalog->stacks[stack].caller)
        stack = catalog->stacks[stack].caller;
    return catalog_is_marker(catalog, catalog->stacks[stack].frame, MARKER_TRUNCATED);
}

static void leave_out(struct dataset *dataset, struct sample *sample)
{
    gboolean truncated = is_truncated(dataset->catalog, sample->stack);
    for (guint i = 0; i < dataset->events->len; i++) {
        struct shown_event *event = &g_array_index(dataset->events, struct shown_event, i);
        if (!shown_event_has(event, sample->event))
            continue;
        event->total.samples -= sample->samples;
        event->total.period -= sample->period;
        event->total.truncated_samples -= sample->samples * truncated;
        event->total.truncated_period -= sample->period * truncated;
    }
    sample->event = EVENT_NOT_SHOWN;
}

static gboolean leaf_is_listed(struct dataset *dataset, const struct selection *selection,
                               stack_id stack)
{
    const struct catalog *catalog = dataset->catalog;
    return (!selection->dsos && !selection->symbols) ||
           names_function_is_listed(dataset->profile->names, selection,
                                    catalog->frames[catalog->stacks[stack].frame].function);
}

static void drop_left_out(GArray *samples)
{
    struct sample *all = (struct sample *)samples->data;
    guint kept = 0;
    for (guint i = 0; i < samples->len; i++) {
        if (all[i].event != EVENT_NOT_SHOWN)
            all[kept++] = all[i];
    }
    g_array_set_size(samples, kept);
}

void inlines_expand(struct dataset *dataset, const struct selection *selection)
{
    g_autofree stack_id *expanded = debug_expand_inlines(dataset->debug);
    g_autofree stack_id *cut = dataset_find_matches(dataset, selection->ignore_callees, TRUE);
    g_autofree stack_id *focused = dataset_find_matches(dataset, selection->focus, TRUE);
    g_autofree stack_id *ignored = dataset_find_matches(dataset, selection->ignore, TRUE);
    for (guint i = 0; i < dataset->samples->len; i++) {
        struct sample *sample = &g_array_index(dataset->samples, struct sample, i);
        stack_id whole = expanded[sample->stack];
        sample->stack = cut && cut[whole] ? cut[whole] : whole;
        if ((focused && !focused[whole]) || (ignored && ignored[whole]) ||
            !leaf_is_listed(dataset, selection, sample->stack))
            leave_out(dataset, sample);
    }
    /* Memory samples find their accesses by their places. */
    if (!selection_wants_accesses(selection))
        drop_left_out(dataset->samples);
}
