/* The lines that say what a view is of, and what is missing from it. */
#include "report/input/profile.h"

#include "lib/base/units.h"
#include "report/input/time.h"
#include "report/output/output.h"

#include <inttypes.h>

#define MAX_GAPS 3
#define MAX_INPUTS 4
#define MAX_NOTES 10

static void add_inputs(GStrvBuilder *lines, char **inputs)
{
    guint count = g_strv_length(inputs);
    g_autofree char *all = g_strjoinv(", ", inputs);
    if (count <= MAX_INPUTS)
        header_add(lines, "Input: %s", all);
    else
        header_add(lines, "Input: %s and %u more", inputs[0], count - 1);
}

static void add_event(GStrvBuilder *lines, const struct profile *profile,
                      const struct shown_event *event)
{
    const struct event_total *total = &event->total;
    uint32_t frequency_hz = profile->catalog->events[event->parts[0]].frequency_hz;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%" PRIu64, total->samples);
    if (total->samples != total->range_samples)
        g_string_append_printf(text, " of %" PRIu64, total->range_samples);
    g_string_append(text, total->range_samples == 1 ? " sample" : " samples");
    if (frequency_hz && event->parts[0] == event->parts[1])
        g_string_append_printf(text, " at %u Hz", frequency_hz);
    g_autofree char *period = event->unit == UNIT_NANOSECONDS
                                  ? duration_format(total->period)
                                  : g_strdup_printf("period %" PRIu64, total->period);
    header_add(lines, "Event: %s, %s, %s", event->name, text->str, period);
}

static void add_span(GStrvBuilder *lines, const char *label, int64_t start_ns, int64_t end_ns)
{
    g_autofree char *span = time_format_span(start_ns, end_ns);
    header_add(lines, "%s: %s", label, span);
}

static void add_coverage(GStrvBuilder *lines, const GArray *covered)
{
    const struct span *spans = (const struct span *)covered->data;
    if (!covered->len)
        return;
    add_span(lines, "Range", spans[0].start_ns, spans[covered->len - 1].end_ns);
    uint64_t unlisted_ns = 0;
    for (guint i = 1; i < covered->len; i++) {
        if (i <= MAX_GAPS)
            add_span(lines, "Gap", spans[i - 1].end_ns, spans[i].start_ns);
        else
            unlisted_ns += spans[i].start_ns - spans[i - 1].end_ns;
    }
    g_autofree char *unlisted = duration_format(unlisted_ns);
    if (unlisted_ns)
        header_add(lines, "Gap: %u more, %s in all", covered->len - 1 - MAX_GAPS, unlisted);
}

char **profile_coverage(const struct profile *profile)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    add_coverage(lines, profile->covered);
    return g_strv_builder_end(lines);
}

/* Returns the sum of the tallies of one kind, and lists them as "CAUSE N, CAUSE N". */
static uint64_t list_tallies(const struct profile *profile, const char *kind, GString *causes)
{
    uint64_t sum = 0;
    g_string_truncate(causes, 0);
    for (guint i = 0; i < profile->tallies->len; i++) {
        const struct tally *tally = &g_array_index(profile->tallies, struct tally, i);
        const char *name = profile->catalog->strings[tally->name];
        if (!g_str_has_prefix(name, kind))
            continue;
        g_string_append_printf(causes, "%s%s %" PRIu64, causes->len ? ", " : "",
                               name + strlen(kind), tally->value);
        sum += tally->value;
    }
    return sum;
}

/* The share is by period, since one off-CPU sample may stand for any length of time. */
static void add_truncated(GStrvBuilder *lines, const struct profile *profile,
                          const struct shown_event *events, guint count)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const struct shown_event *event = events; event < events + count; event++) {
        const struct event_total *total = &event->total;
        if (total->truncated_period && total->period)
            g_string_append_printf(text, "%s%.2f%% of %s (%" PRIu64 " samples)",
                                   text->len ? ", " : "",
                                   100.0 * (double)total->truncated_period / (double)total->period,
                                   event->name, total->truncated_samples);
    }
    g_autoptr(GString) causes = g_string_new(NULL);
    if (text->len && list_tallies(profile, TALLY_TRUNCATED, causes))
        g_string_append_printf(text, "; causes over all events: %s", causes->str);
    if (text->len)
        header_add(lines, "Truncated: %s", text->str);
}

static void add_losses(GStrvBuilder *lines, const struct profile *profile)
{
    g_autoptr(GString) causes = g_string_new(NULL);
    uint64_t lost = list_tallies(profile, TALLY_LOST, causes);
    if (lost)
        header_add(lines, "Lost: %" PRIu64 " samples or waits (%s)", lost, causes->str);
    if (list_tallies(profile, TALLY_THINNED, causes))
        header_add(lines, "Thinned: sampling was thinned to cap its cost (%s); totals stay right",
                   causes->str);
}

char **profile_header(const struct profile *profile, const struct shown_event *events, guint count)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    add_inputs(lines, profile->inputs);
    for (guint i = 0; i < count; i++)
        add_event(lines, profile, &events[i]);
    g_autofree char *others = profile_event_names(profile, events, count);
    if (*others)
        header_add(lines, "%s (-e): %s", count ? HEADER_OTHER_EVENTS : "Events", others);
    add_coverage(lines, profile->covered);
    if (*profile->filters)
        header_add(lines, "Filters: %s", profile->filters);
    add_losses(lines, profile);
    add_truncated(lines, profile, events, count);
    for (guint i = 0; i < MIN(profile->notes->len, MAX_NOTES); i++)
        header_add(lines, "Note: %s", (const char *)profile->notes->pdata[i]);
    if (profile->notes->len > MAX_NOTES)
        header_add(lines, "Note: and %u more", profile->notes->len - MAX_NOTES);
    return g_strv_builder_end(lines);
}
