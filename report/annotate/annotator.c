#include "report/annotate/annotator.h"

#include "report/annotate/source_file.h"
#include "report/fleet/source.h"

struct annotator *annotator_new(struct profile *profile, char **events,
                                const struct annotate_options *options, GError **error)
{
    GArray *shown = profile_events(profile, events, error);
    if (!shown)
        return NULL;

    struct annotator *annotator = g_new(struct annotator, 1);
    *annotator = (struct annotator){
        .profile = profile,
        .catalog = profile->catalog,
        .debug = debug_new(profile->catalog, profile->binary_dirs),
        .events = shown,
        .options = *options,
        .sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                         (GDestroyNotify)source_file_free),
    };
    for (event_id id = 1; id < profile->catalog->n_events; id++)
        if (g_str_equal(profile->catalog->strings[profile->catalog->events[id].name],
                        EVENT_OFF_CPU))
            annotator->off_cpu = id;
    debug_set_vmlinux(annotator->debug, options->vmlinux);
    return annotator;
}

struct annotator *annotator_load(const struct selection *selection,
                                 const struct annotate_options *options, GError **error)
{
    g_autoptr(selection) all_code = selection_copy(selection);
    struct profile_options needed = {.needs = clickhouse_trim_needs(selection, ANNOTATE_NEEDS)};

    g_clear_pointer(&all_code->dsos, g_strfreev);
    g_clear_pointer(&all_code->symbols, g_strfreev);
    if (selection->events && event_is_chosen(EVENT_MEM, selection->events))
        needed.needs |= NEED_ACCESSES;
    g_autoptr(profile) profile = profile_load(all_code, &needed, error);
    struct annotator *annotator =
        profile ? annotator_new(profile, selection->events, options, error) : NULL;
    if (!annotator)
        return NULL;
    annotator->profile = g_steal_pointer(&profile);
    annotator->loaded = g_steal_pointer(&all_code);
    return annotator;
}

void annotator_free(struct annotator *annotator)
{
    g_clear_pointer(&annotator->kallsyms, symbol_index_free);
    g_hash_table_unref(annotator->sources);
    g_array_unref(annotator->events);
    debug_free(annotator->debug);
    if (annotator->loaded) {
        profile_free(annotator->profile);
        selection_free(annotator->loaded);
    }
    g_free(annotator);
}

gboolean objects_are_alike(const struct catalog *catalog, object_id a, object_id b)
{
    const struct object *left = &catalog->objects[a], *right = &catalog->objects[b];

    if (left->content && right->content)
        return left->content == right->content;
    return a == b || (left->build_id && left->build_id == right->build_id);
}

void annotator_describe(const struct annotator *annotator, const char *prefix, GStrvBuilder *lines)
{
    g_auto(GStrv) header =
        profile_header(annotator->profile, (const struct shown_event *)annotator->events->data,
                       annotator->events->len);

    for (char **line = header; *line; line++)
        header_add(lines, "%s%s", prefix, *line);
}
