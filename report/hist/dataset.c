#include "report/hist/dataset.h"

#include "lib/base/error.h"
#include "lib/base/units.h"
#include "report/hist/inlines.h"

#define DEFAULT_PARENT "^(__x64_)?sys_|^(do|exc)_page_fault"
#define TEXT_BLOCK_BYTES 16384

gboolean selection_wants_accesses(const struct selection *selection)
{
    return selection->events && g_strv_contains((const char *const *)selection->events, EVENT_MEM);
}

/* Accesses become samples, so that they are grouped like any others. */
static GArray *samples_of_accesses(const struct dataset *dataset)
{
    const struct profile *profile = dataset->profile;
    GArray *samples = g_array_new(FALSE, FALSE, sizeof(struct sample));
    for (guint i = 0; i < profile->accesses->len; i++) {
        const struct access *access = &g_array_index(profile->accesses, struct access, i);
        struct sample sample = {
            /* A watchpoint's hits show who writes, and are no measure of cost. */
            .event = access->source == ACCESS_WATCHPOINT ? EVENT_NOT_SHOWN
                                                         : dataset_event(dataset, 0)->parts[0],
            .task = access->task,
            .stack = catalog_add_stack(dataset->catalog, 0, access->frame),
            .samples = access->samples,
            .period = access->period,
        };
        if (dataset->options.profile.needs & NEED_TIME)
            sample.slice = g_array_index(profile->access_slices, uint32_t, i);
        g_array_append_val(samples, sample);
    }
    return samples;
}

stack_id *dataset_find_matches(struct dataset *dataset, const GRegex *regex, gboolean outermost)
{
    if (!regex)
        return NULL;
    const struct catalog *catalog = dataset->catalog;
    g_autofree guint8 *matches = g_new0(guint8, catalog->n_functions);
    for (function_id function = 1; function < catalog->n_functions; function++)
        matches[function] =
            g_regex_match(regex, profile_function_name(dataset->profile, function), 0, NULL);

    stack_id *found = g_new0(stack_id, catalog->n_stacks);
    for (stack_id id = 1; id < catalog->n_stacks; id++) {
        struct stack stack = catalog->stacks[id];
        gboolean settled = outermost && found[stack.caller];
        found[id] =
            !settled && matches[catalog->frames[stack.frame].function] ? id : found[stack.caller];
    }
    return found;
}

static void name_missing_stacks(struct dataset *dataset)
{
    for (guint i = 0; i < dataset->samples->len; i++) {
        struct sample *sample = &g_array_index(dataset->samples, struct sample, i);
        if (!sample->stack)
            sample->stack = catalog_add_stack(dataset->catalog, 0,
                                              catalog_add_marker(dataset->catalog, MARKER_UNKNOWN));
    }
}

static gboolean are_coarse(const GArray *slices)
{
    const struct span *spans = (const struct span *)slices->data;
    int64_t second = NS_PER_S, longest_ns = 0;
    for (guint i = 0; i < slices->len; i++) {
        if (i && spans[i].start_ns / second == spans[i - 1].start_ns / second)
            return FALSE;
        longest_ns = MAX(longest_ns, spans[i].end_ns - spans[i].start_ns);
    }
    return longest_ns >= 2 * second;
}

struct dataset *dataset_load(const struct selection *selection,
                             const struct dataset_options *options, GError **error)
{
    gboolean accesses = selection_wants_accesses(selection);
    if (accesses && selection->events[1]) {
        fail_usage(error, "the event " EVENT_MEM " cannot be shown beside others");
        return NULL;
    }
    if (!accesses && options->profile.needs & NEED_ACCESSES) {
        fail_usage(error, "symbol_daddr, dcacheline, mem and snoop are keys of -e " EVENT_MEM);
        return NULL;
    }

    g_autoptr(dataset) dataset = g_new0(struct dataset, 1);
    dataset->options = *options;
    dataset->options.profile.needs |= accesses ? NEED_ACCESSES : 0;
    dataset->texts = g_string_chunk_new(TEXT_BLOCK_BYTES);
    dataset->profile = (options->inlines ? inlines_load : profile_load)(
        selection, &dataset->options.profile, error);
    if (!dataset->profile)
        return NULL;
    dataset->catalog = dataset->profile->catalog;
    dataset->coarse_slices = are_coarse(dataset->profile->slices);
    dataset->debug = debug_new(dataset->catalog, dataset->profile->binary_dirs);
    debug_set_vmlinux(dataset->debug, options->code.vmlinux);
    dataset->events = profile_events(dataset->profile, selection->events, error);
    if (!dataset->events)
        return NULL;
    if (!selection->events && !options->all_events)
        g_array_set_size(dataset->events, 1);
    dataset->samples =
        accesses ? samples_of_accesses(dataset) : g_array_ref(dataset->profile->samples);
    name_missing_stacks(dataset);
    if (options->inlines)
        inlines_expand(dataset, selection);
    catalog_drop_index(dataset->catalog, TABLE_STACKS);
    return g_steal_pointer(&dataset);
}

void dataset_free(struct dataset *dataset)
{
    g_free(dataset->parents);
    g_string_chunk_free(dataset->texts);
    g_clear_pointer(&dataset->samples, g_array_unref);
    g_clear_pointer(&dataset->events, g_array_unref);
    g_clear_pointer(&dataset->debug, debug_free);
    g_clear_pointer(&dataset->profile, profile_free);
    g_free(dataset);
}

gboolean dataset_has_callers(const struct dataset *dataset)
{
    for (stack_id stack = 1; stack < dataset->catalog->n_stacks; stack++) {
        if (dataset->catalog->stacks[stack].caller)
            return TRUE;
    }
    return FALSE;
}

frame_id dataset_parent(struct dataset *dataset, stack_id stack)
{
    if (!dataset->parents) {
        GRegex *given = dataset->options.parent;
        g_autoptr(GRegex) regex =
            given ? g_regex_ref(given) : g_regex_new(DEFAULT_PARENT, 0, 0, NULL);
        dataset->parents = dataset_find_matches(dataset, regex, FALSE);
    }
    return dataset->catalog->stacks[dataset->parents[stack]].frame;
}

const char *dataset_intern(struct dataset *dataset, const char *text)
{
    return g_string_chunk_insert_const(dataset->texts, text);
}

const char *dataset_printf(struct dataset *dataset, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    return dataset_intern(dataset, text);
}
