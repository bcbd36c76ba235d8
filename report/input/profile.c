#include "report/input/profile.h"

#include "lib/base/error.h"
#include "report/input/loader.h"
#include "report/input/time.h"

struct profile *profile_new(const struct selection *selection)
{
    struct profile *profile = g_new0(struct profile, 1);
    profile->catalog = catalog_new();
    profile->samples = g_array_new(FALSE, FALSE, sizeof(struct sample));
    profile->waits = g_array_new(FALSE, FALSE, sizeof(struct wait));
    profile->accesses = g_array_new(FALSE, FALSE, sizeof(struct access));
    profile->access_slices = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    profile->tallies = g_array_new(FALSE, FALSE, sizeof(struct tally));
    profile->totals = g_array_new(FALSE, TRUE, sizeof(struct event_total));
    profile->slices = g_array_new(FALSE, FALSE, sizeof(struct span));
    profile->covered = g_array_new(FALSE, FALSE, sizeof(struct span));
    profile->notes = g_ptr_array_new_with_free_func(g_free);
    profile->binary_dirs = g_ptr_array_new_with_free_func(g_free);
    profile->inputs = g_strdupv(selection->inputs);
    profile->filters = selection_describe(selection);
    profile->names = names_new(profile->catalog);
    return profile;
}

void profile_free(struct profile *profile)
{
    GArray *arrays[] = {profile->samples,       profile->waits,   profile->accesses,
                        profile->access_slices, profile->tallies, profile->totals,
                        profile->slices,        profile->covered};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_ptr_array_unref(profile->notes);
    g_ptr_array_unref(profile->binary_dirs);
    g_strfreev(profile->inputs);
    g_free(profile->filters);
    names_free(profile->names);
    catalog_free(profile->catalog);
    g_free(profile);
}

static void append_bound(GString *text, const char *word, int64_t ns)
{
    if (ns == INT64_MIN || ns == INT64_MAX)
        return;
    g_autofree char *time = time_format(ns, "%F %T %Z");
    g_string_append_printf(text, " %s %s", word, time);
}

static void append_coverage(GString *text, const struct selection *selection)
{
    struct selection whole = {
        .inputs = selection->inputs, .since_ns = INT64_MIN, .until_ns = INT64_MAX};
    g_autoptr(profile) outline = loader_run(&whole, &(struct profile_options){}, TRUE, NULL);
    if (!outline || !outline->covered->len)
        return;
    g_auto(GStrv) lines = profile_coverage(outline);
    g_autofree char *coverage = g_strjoinv("\n  ", lines);
    g_autofree char *events = profile_event_names(outline, NULL, 0);
    g_string_append_printf(text, ". It covers:\n  %s\n  events: %s", coverage, events);
}

gboolean profile_fail_empty(const struct selection *selection, const GPtrArray *notes,
                            GError **error)
{
    g_autofree char *inputs = g_strjoinv(", ", selection->inputs);
    g_autoptr(GString) text = g_string_new(inputs);
    g_string_append(text, " has no data");
    struct selection origins = {.hosts = selection->hosts, .labels = selection->labels};
    g_autofree char *filters = selection_describe(&origins);
    if (*filters)
        g_string_append_printf(text, " for %s", filters);
    append_bound(text, "since", selection->since_ns);
    append_bound(text, "until", selection->until_ns);
    if ((*filters || selection_limits_time(selection)) && source_can_read_again(selection))
        append_coverage(text, selection);
    for (guint i = 0; i < notes->len; i++)
        g_string_append_printf(text, "\n  %s", (const char *)notes->pdata[i]);
    return fail(error, "%s", text->str);
}

struct profile *profile_load(const struct selection *selection,
                             const struct profile_options *options, GError **error)
{
    g_autoptr(profile) profile = loader_run(selection, options, FALSE, error);
    if (!profile || profile->covered->len)
        return g_steal_pointer(&profile);
    profile_fail_empty(selection, profile->notes, error);
    return NULL;
}

const char *profile_function_name(struct profile *profile, function_id function)
{
    return names_function(profile->names, function);
}

const char *profile_object_name(struct profile *profile, object_id object)
{
    return names_object(profile->names, object);
}

const char *profile_text(struct profile *profile, string_id string)
{
    return names_text(profile->names, string);
}
