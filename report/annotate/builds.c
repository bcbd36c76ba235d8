#include "report/annotate/builds.h"

#include "lib/base/numbers.h"
#include "report/fleet/source.h"
#include "report/input/time.h"

/* The times are right to one such part of the range. More would cost memory for each stack. */
#define SLICES 100

/* All zeros is no time at all. */
static void widen(struct span *span, struct span more)
{
    if (!span->end_ns)
        *span = more;
    else if (more.end_ns)
        *span = (struct span){MIN(span->start_ns, more.start_ns), MAX(span->end_ns, more.end_ns)};
}

/* By object: from the first slice in which it is on a stack to the last, within `whole`. */
static struct span *find_spans(const struct profile *profile, struct span whole)
{
    const struct catalog *catalog = profile->catalog;
    g_autofree struct span *of_stack = g_new0(struct span, catalog->n_stacks);
    struct span *of_object = g_new0(struct span, catalog->n_objects);

    for (guint i = 0; i < profile->samples->len; i++) {
        const struct sample *sample = &g_array_index(profile->samples, struct sample, i);
        struct span slice = g_array_index(profile->slices, struct span, sample->slice);
        widen(&of_stack[sample->stack],
              (struct span){MAX(slice.start_ns, whole.start_ns), MIN(slice.end_ns, whole.end_ns)});
    }
    for (stack_id id = catalog->n_stacks; --id;) {
        const struct stack *stack = &catalog->stacks[id];
        widen(&of_stack[stack->caller], of_stack[id]);
        widen(&of_object[catalog_frame_function(catalog, stack->frame)->object], of_stack[id]);
    }
    return of_object;
}

/* Unlike an id, this is the same in two catalogs. */
static const char *build_of(const struct catalog *catalog, object_id id)
{
    const struct object *object = &catalog->objects[id];

    return catalog->strings[object->content ?: object->build_id ?: object->path];
}

/* Fills the struct span that `spans` has for each build. */
static void load_spans(const struct annotator *annotator, GHashTable *spans)
{
    const GArray *covered = annotator->profile->covered;
    struct span whole = {g_array_index(covered, struct span, 0).start_ns,
                         g_array_index(covered, struct span, covered->len - 1).end_ns};
    struct profile_options options = {
        clickhouse_trim_needs(annotator->loaded, NEED_TIME | NEED_CALLERS),
        ((uint64_t)whole.end_ns - whole.start_ns) / SLICES};
    g_autoptr(profile) profile = profile_load(annotator->loaded, &options, NULL);

    if (!profile || !profile->slices->len)
        return;
    g_autofree struct span *of_object = find_spans(profile, whole);
    for (object_id id = 1; id < profile->catalog->n_objects; id++) {
        struct span *span = g_hash_table_lookup(spans, build_of(profile->catalog, id));
        if (span)
            widen(span, of_object[id]);
    }
}

static int compare_spans(const struct span *a, const struct span *b)
{
    return COMPARE(a->start_ns, b->start_ns) ?: COMPARE(a->end_ns, b->end_ns);
}

static char *describe(GHashTable *spans, const struct span *span, gboolean one_file)
{
    gboolean oldest = one_file, newest = one_file;
    GHashTableIter others;
    void *other;

    if (!span->end_ns)
        return g_strdup("");
    for (g_hash_table_iter_init(&others, spans); g_hash_table_iter_next(&others, NULL, &other);) {
        oldest &= other == span || compare_spans(span, other) < 0;
        newest &= other == span || compare_spans(span, other) > 0;
    }
    g_autofree char *times = time_format_span(span->start_ns, span->end_ns);
    return g_strconcat(oldest ? ", oldest" : newest ? ", newest" : "", ", sampled ", times, NULL);
}

char **builds_describe(const struct annotator *annotator, const object_id *objects, guint count)
{
    g_autoptr(GHashTable) spans = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    char **texts = g_new0(char *, count + 1);
    gboolean one_file = TRUE;

    for (guint i = 0; i < count; i++) {
        g_hash_table_insert(spans, (char *)build_of(annotator->catalog, objects[i]),
                            g_new0(struct span, 1));
        one_file &= g_str_equal(profile_object_name(annotator->profile, objects[i]),
                                profile_object_name(annotator->profile, objects[0]));
    }
    if (g_hash_table_size(spans) > 1 && source_can_read_again(annotator->loaded))
        load_spans(annotator, spans);
    for (guint i = 0; i < count; i++)
        texts[i] = describe(
            spans, g_hash_table_lookup(spans, build_of(annotator->catalog, objects[i])), one_file);
    return texts;
}
