#include "report/annotate/counts.h"

/* Of each frame, the instruction that holds it. */
static guint *locate_frames(const struct annotation *annotation, const struct catalog *catalog)
{
    guint *instructions = g_new(guint, catalog->n_frames);

    for (frame_id frame = 0; frame < catalog->n_frames; frame++)
        instructions[frame] =
            annotation_find(annotation, annotation_frame_address(annotation, catalog, frame));
    return instructions;
}

/* A thread in a system call has its saved address just after the instruction. */
static guint blocking_instruction(const struct annotation *annotation,
                                  const struct catalog *catalog, frame_id frame, guint index)
{
    return index != NO_INSTRUCTION && index &&
                   annotation_at(annotation, index - 1)->flow == FLOW_SYSCALL &&
                   annotation_at(annotation, index)->address ==
                       annotation_frame_address(annotation, catalog, frame)
               ? index - 1
               : index;
}

/* Of each stack, the instruction of its innermost frame in the function: recursion counts once. */
static guint *locate_stacks(const struct annotation *annotation, const struct catalog *catalog,
                            const guint *of_frame)
{
    guint *instructions = g_new(guint, catalog->n_stacks);

    instructions[0] = NO_INSTRUCTION;
    for (stack_id id = 1; id < catalog->n_stacks; id++) {
        const struct stack *stack = &catalog->stacks[id];
        guint own = blocking_instruction(annotation, catalog, stack->frame, of_frame[stack->frame]);
        instructions[id] = own != NO_INSTRUCTION ? own : instructions[stack->caller];
    }
    return instructions;
}

static void add_weight(struct annotation *annotation, guint instruction, guint column,
                       struct weight weight)
{
    weight_add(&annotation_weights(annotation, instruction)[column], weight);
    weight_add(&annotation_column(annotation, column)->own, weight);
}

static void add_marks(struct annotation *annotation, const struct marks *marks,
                      const guint *of_frame)
{
    struct event_column *column = annotation_column(annotation, 0);

    column->name = marks->column;
    for (const struct mark *mark = marks->marks; mark < marks->marks + marks->count; mark++) {
        column->total.period = column->total.samples += mark->samples;
        if (of_frame[mark->frame] == NO_INSTRUCTION)
            continue;
        annotation_at(annotation, of_frame[mark->frame])->marked = TRUE;
        add_weight(annotation, of_frame[mark->frame], 0,
                   (struct weight){mark->samples, mark->samples});
    }
}

static void add_event(struct annotation *annotation, const struct annotator *annotator,
                      guint column, const struct shown_event *event, const guint *of_frame)
{
    const struct catalog *catalog = annotator->catalog;
    const GArray *samples = annotator->profile->samples, *accesses = annotator->profile->accesses;
    gboolean at_calls = shown_event_has(event, annotator->off_cpu);
    g_autofree guint *of_stack = at_calls ? locate_stacks(annotation, catalog, of_frame) : NULL;

    *annotation_column(annotation, column) = (struct event_column){
        .name = event->name,
        .unit = event->unit,
        .total = {event->total.samples, event->total.period},
        .at_calls = at_calls,
    };
    for (guint i = 0; i < samples->len; i++) {
        const struct sample *sample = &g_array_index(samples, struct sample, i);
        if (!shown_event_has(event, sample->event))
            continue;
        guint at = at_calls && sample->event == annotator->off_cpu
                       ? of_stack[sample->stack]
                       : of_frame[catalog->stacks[sample->stack].frame];
        if (at != NO_INSTRUCTION)
            add_weight(annotation, at, column, (struct weight){sample->samples, sample->period});
    }
    for (guint i = 0; g_str_equal(event->name, EVENT_MEM) && i < accesses->len; i++) {
        const struct access *access = &g_array_index(accesses, struct access, i);
        /* A watchpoint's hits show who writes, and are no measure of cost. */
        if (of_frame[access->frame] != NO_INSTRUCTION && access->source != ACCESS_WATCHPOINT)
            add_weight(annotation, of_frame[access->frame], column,
                       (struct weight){access->samples, access->period});
    }
}

void counts_add(struct annotation *annotation, const struct annotator *annotator)
{
    guint n_marks = annotator->marks != NULL, n_columns = n_marks + annotator->events->len;
    g_autofree guint *of_frame = locate_frames(annotation, annotator->catalog);

    annotation->columns = g_array_new(FALSE, TRUE, sizeof(struct event_column));
    g_array_set_size(annotation->columns, n_columns);
    annotation->weights = g_new0(struct weight, (size_t)annotation->instructions->len * n_columns);
    if (annotator->marks)
        add_marks(annotation, annotator->marks, of_frame);
    for (guint i = 0; i < annotator->events->len; i++)
        add_event(annotation, annotator, n_marks + i,
                  &g_array_index(annotator->events, struct shown_event, i), of_frame);
}

function_id counts_callee(const struct annotation *annotation, const struct annotator *annotator,
                          guint instruction)
{
    const struct catalog *catalog = annotator->catalog;
    g_autofree guint *of_frame = locate_frames(annotation, catalog);
    g_autofree guint *seen = g_new0(guint, catalog->n_functions);
    function_id best = 0;

    for (stack_id id = 1; id < catalog->n_stacks; id++) {
        const struct stack *stack = &catalog->stacks[id];
        function_id callee = catalog->frames[stack->frame].function;
        const struct function *function = &catalog->functions[callee];
        if (of_frame[catalog->stacks[stack->caller].frame] == instruction &&
            catalog->objects[function->object].kind ==
                catalog->objects[annotation->code->object].kind &&
            !g_str_has_suffix(catalog->strings[function->name], "@plt") &&
            ++seen[callee] > seen[best])
            best = callee;
    }
    return best;
}
