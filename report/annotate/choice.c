#include "report/annotate/choice.h"

#include "lib/base/error.h"
#include "lib/base/numbers.h"
#include "report/annotate/builds.h"
#include "report/annotate/code.h"
#include "report/input/names.h"

#include <inttypes.h>

#define MAX_SUGGESTIONS 8

static function_id function_of(const struct catalog *catalog, stack_id stack)
{
    return catalog->frames[catalog->stacks[stack].frame].function;
}

/* A wait counts for every function on its stack, and is ranked at the innermost in user space. */
static function_id mark_waiters(const struct catalog *catalog, stack_id leaf, uint8_t *marked,
                                struct candidate *all)
{
    for (stack_id stack = leaf; stack && !marked[stack]; stack = catalog->stacks[stack].caller) {
        marked[stack] = TRUE;
        all[function_of(catalog, stack)].has_counts = TRUE;
    }
    stack_id stack = leaf;
    while (catalog->stacks[stack].caller &&
           catalog_frame_object(catalog, catalog->stacks[stack].frame)->kind == OBJECT_KERNEL)
        stack = catalog->stacks[stack].caller;
    return function_of(catalog, stack);
}

static void credit(struct candidate *candidate, guint column, uint64_t samples, uint64_t period)
{
    candidate->has_counts = TRUE;
    candidate->samples += column ? 0 : samples;
    candidate->period += column ? 0 : period;
}

/* By function id. */
static struct candidate *weigh_functions(const struct annotator *annotator)
{
    const struct catalog *catalog = annotator->catalog;
    const GArray *samples = annotator->profile->samples, *accesses = annotator->profile->accesses;
    struct candidate *all = g_new0(struct candidate, catalog->n_functions);
    g_autofree uint8_t *marked = g_malloc0(catalog->n_stacks);

    for (guint column = 0; column < annotator->events->len; column++) {
        const struct shown_event *event =
            &g_array_index(annotator->events, struct shown_event, column);
        for (guint i = 0; i < samples->len; i++) {
            const struct sample *sample = &g_array_index(samples, struct sample, i);
            if (!shown_event_has(event, sample->event))
                continue;
            function_id function = sample->event == annotator->off_cpu
                                       ? mark_waiters(catalog, sample->stack, marked, all)
                                       : function_of(catalog, sample->stack);
            credit(&all[function], column, sample->samples, sample->period);
        }
        for (guint i = 0; g_str_equal(event->name, EVENT_MEM) && i < accesses->len; i++) {
            const struct access *access = &g_array_index(accesses, struct access, i);
            if (access->source != ACCESS_WATCHPOINT)
                credit(&all[catalog->frames[access->frame].function], column, access->samples,
                       access->period);
        }
    }
    return all;
}

static gboolean is_exact(const char *shown, const char *mangled, const char *name)
{
    return g_str_equal(shown, name) || g_str_equal(mangled, name);
}

/* "ns::name", "name.isra.0" and "name<int>". */
static gboolean is_variant(const char *shown, [[maybe_unused]] const char *mangled,
                           const char *name)
{
    size_t length = strlen(name), template = strcspn(shown, "<");

    for (const char *at = shown; length && (at = strstr(at, name)); at++)
        if ((at == shown || at[-1] == ':') &&
            (!at[length] || at[length] == '.' || at + length == shown + template))
            return TRUE;
    return FALSE;
}

static gboolean is_similar(const char *shown, [[maybe_unused]] const char *mangled,
                           const char *name)
{
    return strcasestr(shown, name) != NULL;
}

typedef gboolean (*name_test)(const char *shown, const char *mangled, const char *name);

static gboolean is_wanted(const struct annotator *annotator, function_id id,
                          const struct selection *within, name_test test, const char *name)
{
    const struct catalog *catalog = annotator->catalog;
    const struct function *function = &catalog->functions[id];
    const struct object *object = &catalog->objects[function->object];

    return object->kind != OBJECT_MARKER && !function_is_inlined(function) &&
           names_function_is_listed(annotator->profile->names, within, id) &&
           (!name || test(profile_function_name(annotator->profile, id),
                          catalog->strings[function->name], name));
}

/* One function may be in the catalog for each path of its file, and for each boot of a kernel. */
static char *sameness_key(const struct catalog *catalog, function_id id)
{
    const struct function *function = &catalog->functions[id];
    const struct object *object = &catalog->objects[function->object];
    string_id identity = object->content ?: object->build_id;

    return g_strdup_printf(
        "%u %u %u %" PRIx64, identity, identity ? 0 : function->object, function->name,
        object->kind == OBJECT_KERNEL ? function->offset % KERNEL_SHIFT_UNIT : function->offset);
}

static GArray *collect(const struct annotator *annotator, const struct candidate *all,
                       const struct selection *within, name_test test, const char *name,
                       gboolean need_counts)
{
    GArray *found = g_array_new(FALSE, TRUE, sizeof(struct candidate));
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (function_id id = 1; id < annotator->catalog->n_functions; id++) {
        if ((need_counts && !all[id].has_counts) || !is_wanted(annotator, id, within, test, name))
            continue;
        char *key = sameness_key(annotator->catalog, id);
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key))
                          ?: g_array_set_size(found, found->len + 1)->len;
        g_hash_table_insert(places, key, GUINT_TO_POINTER(place));
        struct candidate *candidate = &g_array_index(found, struct candidate, place - 1);
        /* The latest stands for all: of a kernel, only the latest boot can still be running. */
        *candidate = (struct candidate){id, candidate->samples + all[id].samples,
                                        candidate->period + all[id].period, need_counts};
    }
    return found;
}

static int hottest_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;

    return COMPARE(b->period, a->period);
}

/* An order that other samples would not change, so that a number keeps its meaning. */
static int by_place(const void *left, const void *right, void *context)
{
    const struct catalog *catalog = context;
    const struct function *a = &catalog->functions[((const struct candidate *)left)->function];
    const struct function *b = &catalog->functions[((const struct candidate *)right)->function];
    const struct object *in_a = &catalog->objects[a->object], *in_b = &catalog->objects[b->object];

    return strcmp(catalog->strings[in_a->path], catalog->strings[in_b->path])
               ?: strcmp(catalog->strings[in_a->content], catalog->strings[in_b->content])
                      ?: COMPARE(a->offset, b->offset);
}

static void fail_unknown(const struct annotator *annotator, const struct candidate *all,
                         const char *name, const struct selection *within, GError **error)
{
    g_autoptr(GArray) similar = collect(annotator, all, within, is_similar, name, TRUE);
    gboolean any_similar = similar->len > 0;
    g_autoptr(GString) names = g_string_new(NULL);

    if (!any_similar) {
        g_array_unref(similar);
        similar = collect(annotator, all, within, NULL, NULL, TRUE);
    }
    g_array_sort(similar, hottest_first);
    for (guint i = 0; i < MIN(similar->len, MAX_SUGGESTIONS); i++)
        g_string_append_printf(
            names, "\n  %s",
            profile_function_name(annotator->profile,
                                  g_array_index(similar, struct candidate, i).function));
    if (!similar->len)
        fail(error, "the selection has no samples in any function%s",
             within->dsos || within->symbols ? " that --dsos and --symbols allow" : "");
    else
        fail(error,
             "no function named '%s' has samples in the selection (an inlined one counts in "
             "its callers); %s:%s",
             name, any_similar ? "similar names" : "the hottest are", names->str);
}

GArray *candidates_find(const struct annotator *annotator, const char *name,
                        const struct selection *within, GError **error)
{
    /* A function that is only a caller has nothing to count, and so makes no name ambiguous. */
    static const struct {
        name_test test;
        gboolean need_counts;
    } attempts[] = {{is_exact, TRUE}, {is_exact, FALSE}, {is_variant, TRUE}, {is_variant, FALSE}};
    g_autofree struct candidate *all = weigh_functions(annotator);

    for (size_t i = 0; i < (name ? G_N_ELEMENTS(attempts) : 1); i++) {
        g_autoptr(GArray) found =
            collect(annotator, all, within, attempts[i].test, name, attempts[i].need_counts);
        if (name)
            g_array_sort_with_data(found, by_place, (void *)annotator->catalog);
        else
            g_array_sort(found, hottest_first);
        if (found->len)
            return g_steal_pointer(&found);
    }
    fail_unknown(annotator, all, name, within, error);
    return NULL;
}

char **candidates_describe(const struct annotator *annotator, const GArray *candidates)
{
    struct profile *profile = annotator->profile;
    char **lines = g_new0(char *, candidates->len + 1);
    g_autofree object_id *objects = g_new(object_id, candidates->len);

    for (guint i = 0; i < candidates->len; i++)
        objects[i] =
            annotator->catalog->functions[g_array_index(candidates, struct candidate, i).function]
                .object;
    g_auto(GStrv) ages = builds_describe(annotator, objects, candidates->len);
    for (guint i = 0; i < candidates->len; i++) {
        const struct candidate *candidate = &g_array_index(candidates, struct candidate, i);
        const struct function *function = &annotator->catalog->functions[candidate->function];
        const struct object *object = &annotator->catalog->objects[function->object];
        const char *shown = profile_function_name(profile, candidate->function);
        const char *mangled = profile_text(profile, function->name);
        gboolean differs = *mangled && !g_str_equal(shown, mangled);
        lines[i] = g_strdup_printf("%u: %" PRIu64 " samples%s, %s%s%s at %#" PRIx64 " in %s (%.8s)",
                                   i + 1, candidate->samples, ages[i], shown, differs ? " = " : "",
                                   differs ? mangled : "", function->offset + object->bias,
                                   profile_text(profile, object->path),
                                   profile_text(profile, object->build_id ?: object->content));
    }
    return lines;
}

function_id candidates_pick(const struct annotator *annotator, const GArray *candidates,
                            const char *name, GError **error)
{
    guint chosen = annotator->options.candidate;

    if (chosen <= candidates->len && (chosen || candidates->len == 1))
        return g_array_index(candidates, struct candidate, MAX(chosen, 1) - 1).function;
    g_auto(GStrv) lines = candidates_describe(annotator, candidates);
    g_autofree char *list = g_strjoinv("\n  ", lines);
    if (chosen)
        fail_usage(error, "'%s' has no candidate %u:\n  %s", name, chosen, list);
    else
        fail(error, "'%s' is ambiguous; choose with --candidate N, --dsos or a time range:\n  %s",
             name, list);
    return 0;
}
