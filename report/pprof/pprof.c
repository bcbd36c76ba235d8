#include "report/pprof/pprof.h"

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "report/pprof/code.h"

#define VALUES_PER_EVENT 2 /* samples, then their period */

struct sample_writer {
    struct pprof_output *output;
    struct profile *profile;
    const struct shown_event *events;
    guint n_events;
    GPtrArray **task_labels; /* by task, made at first need: Pprof__Label */
    gboolean *used_frames;
    GArray *locations;
    int64_t *values;
};

static Pprof__Label *add_label(struct pprof_output *output, GPtrArray *labels, const char *key)
{
    Pprof__Label *label = g_new(Pprof__Label, 1);
    pprof__label__init(label);
    label->key = pprof_output_string(output, key);
    g_ptr_array_add(labels, label);
    return label;
}

static void add_text_label(struct pprof_output *output, GPtrArray *labels, const char *key,
                           const char *text)
{
    g_autofree char *printable_key = text_printable(key), *printable = text_printable(text);
    if (*printable)
        add_label(output, labels, printable_key)->text = pprof_output_string(output, printable);
}

/* The last label is "state", which each sample fills in or leaves out. */
static GPtrArray *label_task(struct sample_writer *writer, task_id id)
{
    const struct catalog *catalog = writer->profile->catalog;
    const struct task *task = &catalog->tasks[id];
    const struct cgroup *cgroup = &catalog->cgroups[task->cgroup];
    const struct origin *origin = &catalog->origins[task->origin];
    const struct {
        const char *key;
        string_id text;
    } texts[] = {
        {"comm", task->comm},
        {"process", task->leader_comm},
        {"cgroup", cgroup->path},
        {"unit", cgroup->unit},
        {"container", cgroup->container ? cgroup->container : cgroup->container_id},
        {"pod", cgroup->pod},
        {"namespace", cgroup->pod_namespace},
        {"host", origin->host},
    };
    GPtrArray *labels = g_ptr_array_new_with_free_func(g_free);
    add_label(writer->output, labels, "pid")->number = task->tgid;
    add_label(writer->output, labels, "tid")->number = task->tid;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        add_text_label(writer->output, labels, texts[i].key, catalog->strings[texts[i].text]);

    g_auto(GStrv) pairs = g_strsplit(catalog->strings[origin->labels], "\n", -1);
    for (char **pair = pairs; *pair; pair++) {
        g_auto(GStrv) parts = g_strsplit(*pair, "=", 2);
        if (parts[0] && parts[1])
            add_text_label(writer->output, labels, parts[0], parts[1]);
    }
    add_label(writer->output, labels, "state");
    return labels;
}

static gboolean fill_values(struct sample_writer *writer, const struct sample *sample)
{
    gboolean any = FALSE;
    for (size_t i = 0; i < writer->n_events; i++) {
        gboolean counts = shown_event_has(&writer->events[i], sample->event);
        writer->values[i * VALUES_PER_EVENT] = counts ? (int64_t)sample->samples : 0;
        writer->values[i * VALUES_PER_EVENT + 1] = counts ? (int64_t)sample->period : 0;
        any |= counts;
    }
    return any;
}

static void write_sample(struct sample_writer *writer, const struct sample *sample)
{
    const struct stack *stacks = writer->profile->catalog->stacks;
    if (!fill_values(writer, sample))
        return;
    guint depth = 0;
    for (stack_id stack = sample->stack; stack; stack = stacks[stack].caller) {
        if (depth == writer->locations->len)
            g_array_set_size(writer->locations, 2 * depth + 1);
        g_array_index(writer->locations, uint64_t, depth++) = stacks[stack].frame;
        writer->used_frames[stacks[stack].frame] = TRUE;
    }
    if (!writer->task_labels[sample->task])
        writer->task_labels[sample->task] = label_task(writer, sample->task);

    GPtrArray *labels = writer->task_labels[sample->task];
    gboolean waiting = sample->state != STATE_RUNNING;
    if (waiting)
        ((Pprof__Label *)labels->pdata[labels->len - 1])->text =
            pprof_output_string(writer->output, task_state_names[sample->state]);

    Pprof__Sample message = PPROF__SAMPLE__INIT, *messages = &message;
    message.n_locations = depth;
    message.locations = (uint64_t *)writer->locations->data;
    message.n_values = (size_t)writer->n_events * VALUES_PER_EVENT;
    message.values = writer->values;
    message.n_labels = labels->len - !waiting;
    message.labels = (Pprof__Label **)labels->pdata;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_samples = 1;
    part.samples = &messages;
    pprof_output_part(writer->output, &part);
}

static void write_samples(struct pprof_output *output, struct profile *profile, GArray *events,
                          gboolean *used_frames)
{
    g_autofree GPtrArray **task_labels = g_new0(GPtrArray *, profile->catalog->n_tasks);
    g_autofree int64_t *values = g_new(int64_t, (size_t)events->len *VALUES_PER_EVENT);
    g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    struct sample_writer writer = {
        .output = output,
        .profile = profile,
        .events = (const struct shown_event *)events->data,
        .n_events = events->len,
        .task_labels = task_labels,
        .used_frames = used_frames,
        .locations = locations,
        .values = values,
    };
    for (guint i = 0; i < profile->samples->len; i++)
        write_sample(&writer, &g_array_index(profile->samples, struct sample, i));
    for (task_id task = 0; task < profile->catalog->n_tasks; task++)
        g_clear_pointer(&task_labels[task], g_ptr_array_unref);
}

static Pprof__ValueType value_type(struct pprof_output *output, const char *name,
                                   enum event_unit unit)
{
    Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
    type.type = pprof_output_string(output, name);
    type.unit = pprof_output_string(output, unit == UNIT_NANOSECONDS ? "nanoseconds" : "count");
    return type;
}

/* Go's CPU profiles set the names that other tools look for: "samples" and "cpu". */
static Pprof__ValueType period_type(struct pprof_output *output, const struct shown_event *event)
{
    return value_type(output, g_str_equal(event->name, EVENT_CPU_CLOCK) ? "cpu" : event->name,
                      event->unit);
}

static void write_sample_types(struct pprof_output *output, const struct shown_event *event,
                               gboolean first)
{
    g_autofree char *name = g_strconcat(event->name, "-samples", NULL);
    Pprof__ValueType samples = value_type(output, first ? "samples" : name, UNIT_COUNT);
    Pprof__ValueType period = period_type(output, event), *types[] = {&samples, &period};
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_sample_types = VALUES_PER_EVENT;
    part.sample_types = types;
    pprof_output_part(output, &part);
}

static void write_summary(struct pprof_output *output, struct profile *profile, GArray *events)
{
    const struct shown_event *first = (const struct shown_event *)events->data;
    Pprof__ValueType period = period_type(output, first);
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.period_type = &period;
    part.period = first->total.samples ? (int64_t)(first->total.period / first->total.samples) : 0;
    part.default_sample_type = period.type;
    for (guint i = 0; i < profile->covered->len; i++) {
        const struct span *span = &g_array_index(profile->covered, struct span, i);
        part.start_ns = i ? part.start_ns : span->start_ns;
        part.duration_ns += span->end_ns - span->start_ns;
    }

    g_auto(GStrv) header = profile_header(profile, first, events->len);
    g_autofree int64_t *comments = g_new(int64_t, g_strv_length(header));
    for (part.comments = comments; header[part.n_comments]; part.n_comments++)
        comments[part.n_comments] = pprof_output_string(output, header[part.n_comments]);
    pprof_output_part(output, &part);
}

gboolean pprof_write(struct profile *profile, const struct pprof_options *options, int fd,
                     GError **error)
{
    g_autoptr(GArray) events = profile_events(profile, options->events, error);
    if (!events)
        return FALSE;
    if (options->events && event_is_chosen(EVENT_MEM, options->events))
        return fail_usage(error, "the event " EVENT_MEM " has no stacks for pprof; use --archive");
    g_autoptr(pprof_output) output = pprof_output_new(fd, error);
    if (!output)
        return FALSE;

    g_autofree gboolean *used_frames = g_new0(gboolean, profile->catalog->n_frames);
    for (guint i = 0; i < events->len; i++)
        write_sample_types(output, &g_array_index(events, struct shown_event, i), i == 0);
    write_summary(output, profile, events);
    write_samples(output, profile, events, used_frames);
    pprof_write_code(output, profile, used_frames, options->inlines);
    return pprof_output_finish(output, error);
}
