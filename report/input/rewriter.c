#include "report/input/rewriter.h"

#include "lib/model/id_map.h"
#include "lib/model/table.h"
#include "lib/model/translator.h"
#include "report/debug/late_names.h"
#include "report/input/marks.h"

/* A task's verdict. Any higher one is the id in `to`, plus this. */
enum {
    TASK_OUT_OF_SCOPE = 1,
    TASK_OTHER_COMM,
    TASK_SELECTED,
};

struct rewriter {
    const struct sink *sink;
    unsigned needs;
    char **only_events;
    struct catalog *to;
    struct names *names;
    struct late_names *late_names;
    struct window *window;

    /* Of the source catalog, by its ids. */
    const struct catalog *from;
    struct translator *translator;
    struct id_map events, tasks, functions;
    struct id_map leaves; /* by frame: the stack of that frame alone */
    struct marks marks;
    uint32_t events_seen;
};

struct rewriter *rewriter_new(struct sink *sink, struct catalog *to, struct names *names)
{
    struct rewriter *rewriter = g_new0(struct rewriter, 1);
    rewriter->sink = sink;
    rewriter->needs = sink->needs;
    if (selection_filters_callers(sink->selection))
        sink->needs |= NEED_CALLERS;
    rewriter->to = to;
    rewriter->names = names;
    rewriter->late_names = late_names_new(to, sink->binary_dirs);
    rewriter->window = window_new();
    return rewriter;
}

void rewriter_free(struct rewriter *rewriter)
{
    rewriter_end(rewriter);
    window_free(rewriter->window);
    late_names_free(rewriter->late_names);
    g_free(rewriter);
}

static function_id rewrite_function(void *context, function_id id)
{
    struct rewriter *rewriter = context;
    function_id known = id_map_get(&rewriter->functions, id);
    if (known)
        return known;
    struct function function = rewriter->from->functions[id];
    function.object = translator_object(rewriter->translator, function.object);
    function.name = translator_string(rewriter->translator, function.name);
    late_names_apply(rewriter->late_names, &function);
    return id_map_set(&rewriter->functions, id, catalog_add_function(rewriter->to, &function));
}

static frame_id rewrite_frame(struct rewriter *rewriter, frame_id id, gboolean exact)
{
    struct frame frame = rewriter->from->frames[id];
    function_id function = rewrite_function(rewriter, frame.function);
    return catalog_add_frame(rewriter->to, function,
                             exact ? frame.offset : rewriter->to->functions[function].offset);
}

static frame_id copy_frame(void *context, frame_id id)
{
    struct rewriter *rewriter = context;
    return rewrite_frame(rewriter, id, rewriter->needs & NEED_OFFSETS);
}

void rewriter_begin(struct rewriter *rewriter, const struct catalog *from)
{
    rewriter->from = from;
    rewriter->translator = translator_new(from, rewriter->to);
    translator_copy_frames_with(rewriter->translator, copy_frame, rewriter);
    rewriter->marks = (struct marks){.selection = rewriter->sink->selection,
                                     .from = from,
                                     .names = rewriter->names,
                                     .shown_function = rewrite_function,
                                     .context = rewriter};
    rewriter->events_seen = 1;
}

void rewriter_end(struct rewriter *rewriter)
{
    g_clear_pointer(&rewriter->translator, translator_free);
    id_map_clear(&rewriter->events);
    id_map_clear(&rewriter->tasks);
    id_map_clear(&rewriter->functions);
    id_map_clear(&rewriter->leaves);
    marks_clear(&rewriter->marks);
}

void rewriter_keep_only(struct rewriter *rewriter, char **events)
{
    rewriter->only_events = events;
    if (!event_is_chosen(EVENT_OFF_CPU, events))
        rewriter->needs &= ~NEED_WAITS;
    if (!event_is_chosen(EVENT_MEM, events))
        rewriter->needs &= ~NEED_ACCESSES;
}

static event_id add_event_once(struct catalog *catalog, struct event event)
{
    for (event_id id = 1; id < catalog->n_events; id++) {
        if (catalog->events[id].name != event.name)
            continue;
        /* Inputs that were recorded at different rates have no one rate. */
        if (catalog->events[id].frequency_hz != event.frequency_hz)
            catalog->events[id].frequency_hz = 0;
        return id;
    }
    return catalog_add_event(catalog, &event);
}

event_id rewriter_event(struct rewriter *rewriter, event_id event)
{
    for (; rewriter->events_seen < rewriter->from->n_events; rewriter->events_seen++) {
        struct event entry = rewriter->from->events[rewriter->events_seen];
        if (!event_is_chosen(rewriter->from->strings[entry.name], rewriter->only_events))
            continue;
        entry.name = translator_string(rewriter->translator, entry.name);
        id_map_set(&rewriter->events, rewriter->events_seen, add_event_once(rewriter->to, entry));
    }
    return id_map_get(&rewriter->events, event);
}

static inline stack_id rewrite_leaf(struct rewriter *rewriter, stack_id id)
{
    frame_id frame = rewriter->from->stacks[id].frame;
    stack_id known = id_map_get(&rewriter->leaves, frame);
    if (known || !id)
        return known;
    return id_map_set(&rewriter->leaves, frame,
                      catalog_add_stack(rewriter->to, 0, copy_frame(rewriter, frame)));
}

static stack_id rewrite_stack(struct rewriter *rewriter, stack_id id)
{
    if (!marks_too_deep(&rewriter->marks, id))
        return translator_stack(rewriter->translator, id);
    frame_id marker = catalog_add_marker(rewriter->to, MARKER_TRUNCATED);
    return catalog_add_stack(rewriter->to, catalog_add_stack(rewriter->to, 0, marker),
                             copy_frame(rewriter, rewriter->from->stacks[id].frame));
}

static task_id reduce_task(struct rewriter *rewriter, task_id id)
{
    struct translator *translator = rewriter->translator;
    const struct task *task = &rewriter->from->tasks[id];
    unsigned needs = rewriter->needs;
    struct task kept = {};
    if (needs & NEED_THREADS)
        kept = (struct task){.tid = task->tid,
                             .tgid = task->tgid,
                             .leader_comm = translator_string(translator, task->leader_comm)};
    if (needs & (NEED_COMMS | NEED_THREADS))
        kept.comm = translator_string(translator, task->comm);
    if (needs & NEED_CGROUPS)
        kept.cgroup = translator_cgroup(translator, task->cgroup);
    if (needs & (NEED_ORIGINS | NEED_LABELS))
        kept.origin = translator_origin(translator, task->origin);
    return catalog_add_task(rewriter->to, &kept);
}

static uint32_t judge_task(struct rewriter *rewriter, task_id id)
{
    const struct sink *sink = rewriter->sink;
    if (sink->tasks_selected || selection_has_task(sink->selection, rewriter->from, id))
        return TASK_SELECTED + reduce_task(rewriter, id);
    return selection_has_scope(sink->selection, rewriter->from, id) ? TASK_OTHER_COMM
                                                                    : TASK_OUT_OF_SCOPE;
}

static inline uint32_t task_verdict(struct rewriter *rewriter, task_id id)
{
    return id_map_get(&rewriter->tasks, id)
               ?: id_map_set(&rewriter->tasks, id, judge_task(rewriter, id));
}

static inline void prefetch_node(const struct rewriter *rewriter, stack_id id)
{
    __builtin_prefetch(&rewriter->from->stacks[id]);
    __builtin_prefetch(&rewriter->marks.nodes[id]);
}

static inline void add_to_total(struct event_total *total, const struct count *count,
                                gboolean truncated)
{
    total->samples += count->samples;
    total->period += count->period;
    total->truncated_samples += count->samples * truncated;
    total->truncated_period += count->period * truncated;
}

static void rewrite_counts(struct rewriter *rewriter, const GArray *counts,
                           struct event_total *totals)
{
    gboolean whole = rewriter->needs & NEED_CALLERS;
    struct count *kept =
        (struct count *)g_array_set_size(rewriter->window->counts, counts->len)->data;
    guint n_kept = 0;
    g_autoptr(GArray) deep = g_array_new(FALSE, FALSE, sizeof(struct count));
    for (guint i = 0; i < counts->len; i++) {
        struct count count = g_array_index(counts, struct count, i);
        if (i + PREFETCH_DISTANCE < counts->len)
            prefetch_node(rewriter,
                          g_array_index(counts, struct count, i + PREFETCH_DISTANCE).stack);
        uint32_t verdict = task_verdict(rewriter, count.task);
        count.event = id_map_get(&rewriter->events, count.event);
        if (verdict == TASK_OUT_OF_SCOPE || !count.event)
            continue;
        struct event_total *total = &totals[count.event];
        total->range_samples += count.samples;
        total->range_period += count.period;
        if (verdict < TASK_SELECTED || !marks_pass_stack(&rewriter->marks, &count.stack))
            continue;
        add_to_total(total, &count, marks_truncated(&rewriter->marks, count.stack));
        count.task = verdict - TASK_SELECTED;
        if (whole && marks_too_deep(&rewriter->marks, count.stack)) {
            count.stack = rewrite_stack(rewriter, count.stack);
            g_array_append_val(deep, count);
            continue;
        }
        count.stack = whole ? count.stack : rewrite_leaf(rewriter, count.stack);
        kept[n_kept++] = count;
    }
    if (whole)
        translator_count_stacks(rewriter->translator, kept, n_kept);
    g_array_append_vals(g_array_set_size(rewriter->window->counts, n_kept), deep->data, deep->len);
}

static void rewrite_waits(struct rewriter *rewriter, const GArray *waits)
{
    for (guint i = 0; i < waits->len; i++) {
        struct wait wait = g_array_index(waits, struct wait, i);
        if (task_verdict(rewriter, wait.task) < TASK_SELECTED ||
            !marks_pass_stack(&rewriter->marks, &wait.stack))
            continue;
        wait.task = translator_task(rewriter->translator, wait.task);
        wait.stack = rewrite_stack(rewriter, wait.stack);
        g_array_append_val(rewriter->window->waits, wait);
    }
}

static void rewrite_accesses(struct rewriter *rewriter, const GArray *accesses,
                             struct event_total *total)
{
    for (guint i = 0; i < accesses->len; i++) {
        struct access access = g_array_index(accesses, struct access, i);
        uint32_t verdict = task_verdict(rewriter, access.task);
        uint64_t samples = access.source == ACCESS_WATCHPOINT ? 0 : access.samples;
        if (verdict == TASK_OUT_OF_SCOPE)
            continue;
        total->range_samples += samples;
        total->range_period += access.period;
        if (verdict < TASK_SELECTED || !marks_pass_frame(&rewriter->marks, access.frame))
            continue;
        total->samples += samples;
        total->period += access.period;
        if (!(rewriter->needs & NEED_ACCESSES))
            continue;
        access.task = translator_task(rewriter->translator, access.task);
        access.object = translator_object(rewriter->translator, access.object);
        access.frame = rewrite_frame(rewriter, access.frame, TRUE);
        g_array_append_val(rewriter->window->accesses, access);
    }
}

struct window *rewriter_window(struct rewriter *rewriter, const struct window *window,
                               struct totals *totals)
{
    const struct sink *sink = rewriter->sink;
    if (window->origin && !sink->tasks_selected &&
        !selection_has_origin(sink->selection, rewriter->from, window->origin))
        return NULL;
    struct window *kept = rewriter->window;
    window_clear(kept);
    kept->start_ns = window->start_ns;
    kept->end_ns = window->end_ns;
    kept->origin = translator_origin(rewriter->translator, window->origin);
    rewriter_event(rewriter, 0);
    g_array_set_size(totals->events, rewriter->to->n_events);
    marks_update(&rewriter->marks);

    rewrite_counts(rewriter, window->counts, (struct event_total *)totals->events->data);
    if (rewriter->needs & NEED_WAITS)
        rewrite_waits(rewriter, window->waits);
    rewrite_accesses(rewriter, window->accesses, &totals->accesses);
    for (guint i = 0; i < window->tallies->len; i++) {
        struct tally tally = g_array_index(window->tallies, struct tally, i);
        tallies_add(kept->tallies, translator_string(rewriter->translator, tally.name),
                    tally.value);
    }
    return kept;
}
