#include "report/annotate/annotate.h"

#include "lib/base/text.h"
#include "report/annotate/browser.h"
#include "report/annotate/choice.h"
#include "report/annotate/export.h"
#include "report/annotate/listing.h"
#include "report/tui/dialog.h"

#include <stdio.h>

#define MAX_RUNNERS_UP 5

static void print(const struct annotation *annotation, const struct annotator *annotator,
                  enum format format)
{
    struct view view = view_of(annotation, &annotator->options);
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();

    /* The view that made the marks has described the profile. */
    if (!annotator->marks)
        annotator_describe(annotator, "", lines);
    listing_describe(&view, lines);
    g_auto(GStrv) header = g_strv_builder_end(lines);
    if (format == FORMAT_JSON) {
        annotation_print_json(&view, header);
    } else if (format == FORMAT_CSV) {
        annotation_print_csv(annotation, header);
    } else {
        g_autoptr(page) heading = listing_heading(&view);
        g_autoptr(page) listing = listing_new(&view, NULL);
        output_print_header(header);
        page_print(heading);
        page_print(listing);
    }
}

static gboolean show(struct annotator *annotator, struct annotation *annotation,
                     const struct output *output, GError **error)
{
    if (output->format == FORMAT_TUI)
        return browser_run(annotator, annotation, error);
    output_begin(output);
    print(annotation, annotator, output->format);
    annotation_free(annotation);
    return TRUE;
}

static struct annotation *annotate_hottest(struct annotator *annotator, const GArray *candidates,
                                           GError **error)
{
    const struct candidate *ranked = (const struct candidate *)candidates->data;
    struct annotation *annotation = annotation_new(annotator, ranked[0].function, error);

    if (annotation || candidates->len == 1 || !error)
        return annotation;
    GString *message = g_string_new((*error)->message);
    g_string_append(message, "\nThat is the hottest function. The next are:");
    for (guint i = 1; i < MIN(candidates->len, 1 + MAX_RUNNERS_UP); i++)
        g_string_append_printf(message, "\n  %s",
                               profile_function_name(annotator->profile, ranked[i].function));
    g_free((*error)->message);
    (*error)->message = g_string_free(message, FALSE);
    return NULL;
}

gboolean annotate_symbol(const struct selection *selection, const char *symbol,
                         const struct annotate_options *options, const struct output *output,
                         GError **error)
{
    g_autoptr(annotator) annotator = annotator_load(selection, options, error);
    g_autoptr(GArray) candidates =
        annotator ? candidates_find(annotator, symbol, selection, error) : NULL;
    struct annotation *annotation;

    if (!candidates)
        return FALSE;
    if (symbol) {
        function_id function = candidates_pick(annotator, candidates, symbol, error);
        annotation = function ? annotation_new(annotator, function, error) : NULL;
    } else {
        annotation = annotate_hottest(annotator, candidates, error);
    }
    return annotation && show(annotator, annotation, output, error);
}

static void put_event_first(struct annotator *annotator, const char *name)
{
    GArray *events = annotator->events;
    g_autoptr(GArray) first =
        profile_events(annotator->profile, (char *[]){(char *)name, NULL}, NULL);

    if (!first)
        return;
    for (guint i = events->len; i--;)
        if (g_str_equal(g_array_index(events, struct shown_event, i).name,
                        g_array_index(first, struct shown_event, 0).name))
            g_array_remove_index(events, i);
    g_array_prepend_vals(events, first->data, 1);
}

static gboolean browse_row(const struct selection *selection, const char *symbol, const char *event,
                           const struct annotate_options *options, GError **error)
{
    g_autoptr(annotator) annotator = annotator_load(selection, options, error);
    int chosen = 0;

    if (!annotator)
        return FALSE;
    if (event)
        put_event_first(annotator, event);
    g_autoptr(GArray) candidates = candidates_find(annotator, symbol, selection, error);
    if (!candidates)
        return FALSE;
    if (options->candidate && (guint)options->candidate <= candidates->len) {
        chosen = options->candidate - 1;
    } else if (candidates->len > 1) {
        g_auto(GStrv) lines = candidates_describe(annotator, candidates);
        if ((chosen = tui_menu("Which function?", (const char *const *)lines, 0)) < 0)
            return TRUE;
    }
    struct annotation *annotation = annotation_new(
        annotator, g_array_index(candidates, struct candidate, chosen).function, error);
    return annotation && browser_run(annotator, annotation, error);
}

void annotate_browse(const struct selection *selection, const char *symbol, const char *dso,
                     const char *event, const struct annotate_options *options)
{
    g_autoptr(selection) narrowed = selection_copy(selection);
    g_autoptr(GError) error = NULL;

    g_clear_pointer(&narrowed->symbols, g_strfreev);
    /* Memory samples are loaded only if they are asked for by name. */
    g_strfreev(narrowed->events);
    narrowed->events = g_strcmp0(event, EVENT_MEM) == 0 ? g_strsplit(event, ",", 1) : NULL;
    if (dso) {
        g_strfreev(narrowed->dsos);
        narrowed->dsos = g_strdupv((char *[]){(char *)dso, NULL});
    }
    tui_busy("Reading the code…");
    if (!browse_row(narrowed, symbol, event, options, &error))
        tui_show("Annotate", error->message);
}

static gboolean is_in_any(const GPtrArray *annotations, const struct catalog *catalog,
                          frame_id frame)
{
    for (guint i = 0; i < annotations->len; i++)
        if (annotation_frame_address(annotations->pdata[i], catalog, frame))
            return TRUE;
    return FALSE;
}

/* One function that cannot be shown must not hide the others. */
static void print_marked(struct annotator *annotator)
{
    const struct marks *marks = annotator->marks;
    g_autoptr(GPtrArray) printed = g_ptr_array_new_with_free_func((GDestroyNotify)annotation_free);
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);

    output_styled(STYLE_BOLD, "# %s\n", marks->title);
    for (const struct mark *mark = marks->marks; mark < marks->marks + marks->count; mark++) {
        function_id function = annotator->catalog->frames[mark->frame].function;
        g_autoptr(GError) error = NULL;
        if (is_in_any(printed, annotator->catalog, mark->frame) ||
            !g_hash_table_add(tried, GUINT_TO_POINTER(function)))
            continue;
        struct annotation *annotation = annotation_new(annotator, function, &error);
        if (annotation) {
            print(annotation, annotator, FORMAT_TEXT);
            g_ptr_array_add(printed, annotation);
        } else {
            g_autofree char *why = text_printable(error->message);
            printf("# %s\n", why);
        }
        putchar('\n');
    }
}

gboolean annotate_marks(struct profile *profile, const struct marks *marks,
                        const struct annotate_options *options, const struct output *output,
                        GError **error)
{
    g_autoptr(annotator) annotator = annotator_new(profile, NULL, options, error);

    if (!annotator)
        return FALSE;
    annotator->marks = marks;
    if (output->format != FORMAT_TUI) {
        print_marked(annotator);
        return TRUE;
    }
    struct annotation *annotation =
        annotation_new(annotator, profile->catalog->frames[marks->marks[0].frame].function, error);
    return annotation && browser_run(annotator, annotation, error);
}
