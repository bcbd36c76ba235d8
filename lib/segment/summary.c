#include "lib/segment/summary.h"

#include "lib/base/error.h"
#include "lib/base/units.h"
#include "lib/model/folder.h"
#include "lib/segment/file.h"
#include "lib/segment/records.h"

#include <dirent.h>

#define NAME_TIME_LENGTH sizeof "20270102T030405.678"

static int is_segment(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && g_str_has_suffix(entry->d_name, SEGMENT_SUFFIX);
}

static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

char **segment_list(int dir_fd, GError **error)
{
    struct dirent **entries;
    int count = scandirat(dir_fd, ".", &entries, is_segment, compare_names);
    if (count < 0) {
        fail_errno(error, "cannot list the segments");
        return NULL;
    }
    char **names = g_new0(char *, count + 1);
    for (int i = 0; i < count; i++) {
        names[i] = g_strdup(entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return names;
}

char *segment_name(int64_t start_ns, uint32_t serial)
{
    uint64_t ns = MAX(start_ns, 0);
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc((gint64)(ns / NS_PER_S));
    g_autofree char *second = g_date_time_format(start, "%Y%m%dT%H%M%S");
    return g_strdup_printf("%s.%03uZ-%08u" SEGMENT_SUFFIX, second,
                           (unsigned)(ns % NS_PER_S / NS_PER_MS), serial % 100000000);
}

gboolean segment_name_start(const char *name, int64_t *start_ns)
{
    g_autofree char *time = g_strndup(name, NAME_TIME_LENGTH);
    g_autoptr(GDateTime) start = g_date_time_new_from_iso8601(time, NULL);
    if (!start || strlen(name) <= NAME_TIME_LENGTH || g_date_time_to_unix(start) < 0 ||
        g_date_time_to_unix(start) > MAX_TIME_NS / (int64_t)NS_PER_S)
        return FALSE;
    /* The fraction went through a double, and may have come back a microsecond short. */
    int milliseconds = (g_date_time_get_microsecond(start) + 1) / 1000;
    *start_ns = (int64_t)(g_date_time_to_unix(start) * NS_PER_S + milliseconds * NS_PER_MS);
    g_autofree char *same =
        segment_name(*start_ns, g_ascii_strtoull(name + NAME_TIME_LENGTH + 1, NULL, 10));
    return strcmp(name, same) == 0;
}

struct segment_summary *segment_summary_new(void)
{
    struct segment_summary *summary = g_new0(struct segment_summary, 1);
    summary->catalog = catalog_new();
    summary->tallies = g_array_new(FALSE, FALSE, sizeof(struct tally));
    summary->contents = g_ptr_array_new();
    return summary;
}

void segment_summary_free(struct segment_summary *summary)
{
    g_ptr_array_unref(summary->contents);
    g_array_unref(summary->tallies);
    catalog_free(summary->catalog);
    g_free(summary);
}

static void add_content(struct segment_summary *summary, const char *content)
{
    string_id next = summary->catalog->n_strings;
    if (catalog_add_string(summary->catalog, content) == next)
        g_ptr_array_add(summary->contents, (char *)summary->catalog->strings[next]);
}

void segment_summary_add(struct segment_summary *summary, const struct catalog *catalog,
                         const struct window *window)
{
    gboolean first = summary->windows++ == 0;
    summary->start_ns = first ? window->start_ns : MIN(summary->start_ns, window->start_ns);
    summary->end_ns = first ? window->end_ns : MAX(summary->end_ns, window->end_ns);
    for (event_id id = 1; id < catalog->n_events; id++) {
        struct event event = catalog->events[id];
        event.name = catalog_add_string(summary->catalog, catalog->strings[event.name]);
        catalog_add_event(summary->catalog, &event);
    }
    for (guint i = 0; i < window->tallies->len; i++) {
        const struct tally *tally = &g_array_index(window->tallies, struct tally, i);
        string_id name = catalog_add_string(summary->catalog, catalog->strings[tally->name]);
        tallies_add(summary->tallies, name, tally->value);
    }
    for (; summary->objects_seen < catalog->n_objects; summary->objects_seen++)
        add_content(summary, catalog->strings[catalog->objects[summary->objects_seen].content]);
}

void segment_summary_put(const struct segment_summary *summary, struct column *out)
{
    events_put(out, summary->catalog);
    tallies_put(out, summary->catalog, summary->tallies);
    for (guint i = 0; i < summary->contents->len; i++)
        put_string(out, summary->contents->pdata[i]);
}

static struct segment_summary *read_stored(struct segment_file *file)
{
    struct chunk_header header;
    const void *packed = segment_file_summary(file, &header);
    if (!packed)
        return NULL;
    struct cursor in;
    g_autofree uint8_t *bytes = chunk_unpack(&header, packed, NULL, &in);
    if (!bytes)
        return NULL;
    g_autoptr(segment_summary) summary = segment_summary_new();
    summary->start_ns = header.start_ns;
    summary->end_ns = header.end_ns;
    summary->windows = header.sequence;
    summary->finished = TRUE;
    g_array_unref(events_get(&in, summary->catalog));
    tallies_get(&in, summary->catalog, summary->tallies);
    while (cursor_left(&in))
        add_content(summary, get_string(&in));
    return in.bad ? NULL : g_steal_pointer(&summary);
}

static struct segment_summary *read_windows(int dir_fd, const char *name, GError **error)
{
    g_autoptr(segment_reader) reader = segment_reader_open(dir_fd, name, error);
    if (!reader)
        return NULL;
    struct segment_summary *summary = segment_summary_new();
    if (segment_name_start(name, &summary->start_ns))
        summary->end_ns = summary->start_ns;
    for (const struct window *window; (window = segment_reader_next(reader));)
        segment_summary_add(summary, segment_reader_catalog(reader), window);
    summary->finished = segment_reader_finished(reader);
    return summary;
}

struct segment_summary *segment_summary_read(int dir_fd, const char *name, GError **error)
{
    g_autoptr(segment_file) file = segment_file_open(dir_fd, name, error);
    if (!file)
        return NULL;
    struct segment_summary *summary = read_stored(file);
    if (!summary && !(summary = read_windows(dir_fd, name, error)))
        return NULL;
    g_strlcpy(summary->id, file->id, sizeof summary->id);
    summary->bytes = file->size;
    return summary;
}
