#include "report/html/html.h"

#include "lib/base/error.h"
#include "lib/base/units.h"
#include "report/fleet/source.h"
#include "report/html/flame.h"
#include "report/output/json.h"

#include <string.h>

static const char html_markup[] = {
#embed "page/page.html" suffix(, )
    0};

static const char html_style[] = {
#embed "page/page.css" suffix(, )
    0};

static const char html_script[] = {
#embed "page/data.js" suffix(, )
#embed "page/tree.js" suffix(, )
#embed "page/format.js" suffix(, )
#embed "page/graph.js" suffix(, )
#embed "page/timeline.js" suffix(, )
#embed "page/table.js" suffix(, )
#embed "page/main.js" suffix(, )
    0};

#define MAX_BINS 400
#define BASE64_PIECE (3u << 14)

unsigned html_needs(const struct selection *selection, gboolean is_diff)
{
    unsigned needs = NEED_CALLERS | NEED_COMMS | NEED_CGROUPS | NEED_ORIGINS;
    needs |= is_diff ? 0 : NEED_TIME | NEED_THREADS;
    return clickhouse_trim_needs(selection, needs) & ~NEED_LABELS;
}

static gboolean slices_serve_as_bins(const GArray *slices)
{
    const struct span *spans = (const struct span *)slices->data;
    for (guint i = 1; i < slices->len; i++) {
        if (spans[i].start_ns < spans[i - 1].end_ns)
            return FALSE;
    }
    return slices->len <= MAX_BINS;
}

/* A whole number of typical slices, or some bins would hold one more than their neighbours. */
static uint64_t bin_width_ns(const GArray *slices)
{
    const struct span *spans = (const struct span *)slices->data;
    const struct span *middle = &spans[slices->len / 2];
    uint64_t typical = MAX((uint64_t)middle->end_ns - (uint64_t)middle->start_ns, 1);
    uint64_t range = (uint64_t)spans[slices->len - 1].start_ns - (uint64_t)spans[0].start_ns;
    return (range / MAX_BINS / typical + 1) * typical;
}

/* The timeline reads in the header's time zone, wherever the page is opened. */
static json_int_t zone_offset_ms(int64_t ns)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(ns / (int64_t)NS_PER_S);
    return g_date_time_get_utc_offset(time) / G_TIME_SPAN_MILLISECOND;
}

/* Returns the timeline's bins, as [start, end, zone] in milliseconds, and fills `bin_of_slice`. */
static json_t *make_bins(const GArray *slices, uint32_t *bin_of_slice)
{
    const struct span *spans = (const struct span *)slices->data;
    uint64_t width = slices_serve_as_bins(slices) ? 0 : bin_width_ns(slices);
    json_t *bins = json_array();

    for (guint i = 0; i < slices->len;) {
        struct span bin = spans[i];
        do {
            bin.end_ns = MAX(bin.end_ns, spans[i].end_ns);
            bin_of_slice[i++] = json_array_size(bins);
        } while (i < slices->len &&
                 (uint64_t)spans[i].start_ns - (uint64_t)bin.start_ns < width - width / MAX_BINS);
        if (i < slices->len)
            bin.end_ns = MIN(bin.end_ns, spans[i].start_ns);
        json_array_append_new(bins, json_pack("[ffI]", (double)bin.start_ns / NS_PER_MS,
                                              (double)bin.end_ns / NS_PER_MS,
                                              zone_offset_ms(bin.start_ns)));
    }
    return bins;
}

static json_t *describe_profile(const struct profile *profile, const struct shown_event *event)
{
    g_auto(GStrv) lines = profile_header(profile, event, 1);
    return json_strings(lines);
}

/* Takes `headers`: one array of lines for each profile. */
static json_t *describe_event(const struct shown_event *event, json_t *headers)
{
    return json_pack("{ss sb so}", "name", event->name, "isTime", event->unit == UNIT_NANOSECONDS,
                     "headers", headers);
}

static char *hash_in_base64(const char *text)
{
    guint8 digest[32];
    gsize size = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

static void write_base64(FILE *out, const char *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += BASE64_PIECE) {
        g_autofree char *text =
            g_base64_encode((const guchar *)bytes + at, MIN(size - at, BASE64_PIECE));
        fputs(text, out);
    }
}

/* All that came from a profile is written in base64, so no name can be taken for markup. */
static gboolean write_page(FILE *out, const json_t *about, struct flame *flame, GError **error)
{
    guint n_events = json_array_size(json_object_get(about, "events"));
    g_autoptr(GString) data = flame_encode(flame, n_events, error);
    if (!data)
        return FALSE;
    g_autofree char *json = json_dumps(about, JSON_COMPACT);
    g_autofree char *script_hash = hash_in_base64(html_script);

    g_auto(GStrv) pieces = g_strsplit(html_markup, "@@", -1);
    for (char **piece = pieces; *piece; piece++) {
        if (g_str_equal(*piece, "ABOUT"))
            write_base64(out, json, strlen(json));
        else if (g_str_equal(*piece, "DATA"))
            write_base64(out, data->str, data->len);
        else if (g_str_equal(*piece, "STYLE"))
            fputs(html_style, out);
        else if (g_str_equal(*piece, "SCRIPT"))
            fputs(html_script, out);
        else
            fputs(g_str_equal(*piece, "SCRIPT_HASH") ? script_hash : *piece, out);
    }
    return TRUE;
}

/* The event "mem" is never shown beside others. */
static gboolean check_event(const struct shown_event *first, GError **error)
{
    return !g_str_equal(first->name, EVENT_MEM) ||
           fail_usage(error,
                      "the event " EVENT_MEM " has no stacks to draw; choose another --format");
}

gboolean html_write_report(FILE *out, struct profile *profile, GArray *events, GError **error)
{
    const struct shown_event *shown = (const struct shown_event *)events->data;
    if (!check_event(shown, error))
        return FALSE;
    json_t *described = json_array();
    for (guint i = 0; i < events->len; i++) {
        json_t *headers = json_pack("[o]", describe_profile(profile, &shown[i]));
        json_array_append_new(described, describe_event(&shown[i], headers));
    }
    g_autofree uint32_t *bin_of_slice = g_new0(uint32_t, profile->slices->len + 1);
    json_auto_t *about = json_pack("{sb so so}", "isDiff", FALSE, "events", described, "bins",
                                   make_bins(profile->slices, bin_of_slice));

    g_autoptr(flame) flame = flame_new();
    flame_add(flame, profile, shown, events->len, bin_of_slice);
    return write_page(out, about, flame, error);
}

static void add_side(struct flame *flame, struct profile *profile, const struct shown_event *event,
                     uint32_t bin)
{
    g_autofree uint32_t *bin_of_slice = g_new(uint32_t, profile->slices->len + 1);
    for (guint i = 0; i <= profile->slices->len; i++)
        bin_of_slice[i] = bin;
    flame_add(flame, profile, event, 1, bin_of_slice);
}

gboolean html_write_diff(FILE *out, struct profile *before, const struct shown_event *before_event,
                         struct profile *after, const struct shown_event *after_event,
                         GError **error)
{
    if (!check_event(after_event, error))
        return FALSE;
    json_t *headers = json_pack("[oo]", describe_profile(before, before_event),
                                describe_profile(after, after_event));
    json_auto_t *about = json_pack("{sb s[o] s[]}", "isDiff", TRUE, "events",
                                   describe_event(after_event, headers), "bins");

    g_autoptr(flame) flame = flame_new();
    add_side(flame, before, before_event, 0);
    add_side(flame, after, after_event, 1);
    return write_page(out, about, flame, error);
}
