#include "report/archive/archive.h"

#include "lib/base/error.h"
#include "lib/model/translator.h"
#include "lib/segment/summary.h"
#include "lib/segment/writer.h"
#include "report/archive/scratch.h"
#include "report/debug/search.h"
#include "report/input/profile.h"
#include "report/output/progress.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <zstd.h>

#define BINARY_ZSTD_LEVEL 1
#define MAX_WORKERS 8

/* Each source catalog becomes one segment, in a scratch folder until the manifest is known. */
struct packing {
    struct sink sink;      /* first, so that a sink is its packing */
    struct profile *whole; /* its catalog gathers the objects and events; it has no rows */
    int scratch_fd;
    uint64_t rows;

    const struct catalog *from;
    struct catalog *catalog;
    struct names *names;
    struct rewriter *rewriter;
    struct segment_writer *writer;

    struct archive *tar;
    GHashTable *packed; /* the names of the binaries */
};

static void begin(struct sink *sink, const struct catalog *from)
{
    struct packing *packing = (struct packing *)sink;
    packing->from = from;
    packing->catalog = catalog_new();
    packing->names = names_new(packing->catalog);
    packing->rewriter = rewriter_new(sink, packing->catalog, packing->names);
    rewriter_keep_only(packing->rewriter, sink->selection->events);
    rewriter_begin(packing->rewriter, from);
}

static void note_event(struct packing *packing, const char *name)
{
    struct catalog *catalog = packing->whole->catalog;
    catalog_add_event(catalog, &(struct event){.name = catalog_add_string(catalog, name)});
    g_array_set_size(packing->whole->totals, catalog->n_events);
}

/* Copies of a window count once if they were filtered alike, so the filters are part of the id. */
static struct segment_writer *start_segment(struct packing *packing, int64_t start_ns,
                                            GError **error)
{
    const struct sink *sink = &packing->sink;
    const char *id = sink->segment_id;
    char filtered_id[CONTENT_ID_SIZE];
    if (id && (*packing->whole->filters || sink->selection->events)) {
        g_autofree char *events = g_strjoinv(",", sink->selection->events ?: (char *[]){NULL});
        g_autofree char *text = g_strjoin("\n", id, packing->whole->filters, events, NULL);
        content_id_compute(text, strlen(text), filtered_id);
        id = filtered_id;
    }
    return segment_writer_new_copy(packing->scratch_fd, start_ns, packing->catalog, id, error);
}

static gboolean add_window(struct sink *sink, const struct window *all, GError **error)
{
    struct packing *packing = (struct packing *)sink;
    g_autoptr(GArray) ignored = g_array_new(FALSE, TRUE, sizeof(struct event_total));
    const struct window *window =
        rewriter_window(packing->rewriter, all, &(struct totals){.events = ignored});
    if (!window)
        return TRUE;
    for (event_id id = 1; id < packing->from->n_events; id++)
        note_event(packing, packing->from->strings[packing->from->events[id].name]);
    if (all->accesses->len)
        note_event(packing, EVENT_MEM);
    sink->windows++;
    packing->rows += window->counts->len + window->waits->len + window->accesses->len;
    if (!packing->writer && !(packing->writer = start_segment(packing, window->start_ns, error)))
        return FALSE;
    if (sink->segment_id)
        segment_writer_skip_to(packing->writer, sink->sequence);
    return segment_writer_append(packing->writer, window, FALSE, error);
}

static void end(struct sink *sink)
{
    struct packing *packing = (struct packing *)sink;
    g_autoptr(translator) translator = translator_new(packing->catalog, packing->whole->catalog);
    for (object_id id = 1; packing->writer && id < packing->catalog->n_objects; id++)
        if (segment_writer_has_object(packing->writer, id))
            translator_object(translator, id);
    g_clear_pointer(&packing->writer, segment_writer_free);
    rewriter_free(packing->rewriter);
    names_free(packing->names);
    catalog_free(packing->catalog);
}

static void note(struct sink *sink, const char *text)
{
    g_ptr_array_add(((struct packing *)sink)->whole->notes, g_strdup(text));
}

static gboolean write_segments(struct packing *packing, const struct selection *selection,
                               GError **error)
{
    if (!source_read_all(&packing->sink, error))
        return FALSE;
    if (!packing->sink.windows)
        return profile_fail_empty(selection, packing->whole->notes, error);
    g_autoptr(GArray) events = profile_events(packing->whole, selection->events, error);
    if (events && !packing->rows)
        note(&packing->sink, "no sample matches the selection");
    return events != NULL;
}

static gboolean fail_tar(const struct packing *packing, GError **error)
{
    int cause = archive_errno(packing->tar);
    return fail(error, "cannot write the archive: %s",
                cause > 0 ? g_strerror(cause) : archive_error_string(packing->tar));
}

static gboolean put_file(struct packing *packing, const char *name, const void *bytes, size_t size,
                         GError **error)
{
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_size(entry, (la_int64_t)size);
    archive_entry_set_mode(entry, AE_IFREG | 0640);
    archive_entry_set_mtime(entry, g_get_real_time() / G_USEC_PER_SEC, 0);
    gboolean written = archive_write_header(packing->tar, entry) == ARCHIVE_OK &&
                       archive_write_data(packing->tar, bytes, size) == (la_ssize_t)size;
    archive_entry_free(entry);
    return written || fail_tar(packing, error);
}

static gboolean put_manifest(struct packing *packing, GError **error)
{
    const struct profile *whole = packing->whole;
    g_autoptr(GString) text = g_string_new(ARCHIVE_VERSION_LINE);
    if (*whole->filters)
        g_string_append_printf(text, "exported with %s\n", whole->filters);
    for (guint i = 0; i < whole->notes->len && text->len < ARCHIVE_MAX_MANIFEST_BYTES / 2; i++)
        g_string_append_printf(text, "%s\n", (const char *)whole->notes->pdata[i]);
    return put_file(packing, ARCHIVE_MANIFEST, text->str,
                    MIN(text->len, ARCHIVE_MAX_MANIFEST_BYTES), error);
}

static gboolean put_segments(struct packing *packing, const char *scratch, GError **error)
{
    g_auto(GStrv) names = segment_list(packing->scratch_fd, error);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(scratch, *name, NULL);
        g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
        if (!file || !put_file(packing, *name, g_mapped_file_get_contents(file),
                               g_mapped_file_get_length(file), error))
            return FALSE;
        unlink(path);
    }
    return names != NULL;
}

static gboolean put_elf(struct packing *packing, const struct elf_file *file, const char *id,
                        const char *suffix, GError **error)
{
    char *name = g_strconcat(ARCHIVE_BINARY_PREFIX, id, suffix, ARCHIVE_BINARY_SUFFIX, NULL);
    if (!g_hash_table_add(packing->packed, name))
        return TRUE;
    size_t room = ZSTD_compressBound(file->size);
    g_autofree char *packed = g_malloc(room);
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, BINARY_ZSTD_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_nbWorkers,
                           (int)MIN(g_get_num_processors(), MAX_WORKERS));
    size_t size = ZSTD_compress2(context, packed, room, file->data, file->size);
    ZSTD_freeCCtx(context);
    if (ZSTD_isError(size))
        return fail(error, "cannot compress %s: %s", name, ZSTD_getErrorName(size));
    return put_file(packing, name, packed, size, error);
}

/* The file to which dwz moved what several debug files share: its name, a NUL and its build id. */
static gboolean put_shared_debug_file(struct packing *packing, const struct identity *identity,
                                      const struct elf_file *file, GError **error)
{
    size_t size;
    const uint8_t *link = elf_file_section_bytes(file, ".gnu_debugaltlink", &size);
    const uint8_t *nul = link ? memchr(link, 0, size) : NULL;
    if (!nul)
        return TRUE;
    char build_id[BUILD_ID_SIZE];
    build_id_format(nul + 1, link + size - nul - 1, build_id);
    g_autoptr(elf_file) shared = search_shared_debug_file(identity, file, (const char *)link,
                                                          build_id, packing->whole->binary_dirs);
    return !shared || put_elf(packing, shared, build_id, ARCHIVE_DEBUG_SUFFIX, error);
}

static gboolean put_object(struct packing *packing, object_id object, GError **error)
{
    const struct profile *whole = packing->whole;
    struct identity identity = identity_of_object(whole->catalog, object);
    g_autoptr(elf_file) binary = search_binary(&identity, whole->binary_dirs, NULL);
    if (!binary) {
        g_autofree char *text =
            g_strconcat("no copy of the sampled ", identity.path, " was found", NULL);
        note(&packing->sink, text);
        return TRUE;
    }
    if (!put_elf(packing, binary, *identity.content ? identity.content : identity.build_id, "",
                 error))
        return FALSE;
    g_autoptr(elf_file) debug =
        file_has_dwarf(binary) ? NULL : search_debug_file(&identity, binary, whole->binary_dirs);
    if (debug && debug->size == binary->size && memcmp(debug->data, binary->data, debug->size) == 0)
        return TRUE;
    if (debug && !put_elf(packing, debug, *identity.build_id ? identity.build_id : identity.content,
                          ARCHIVE_DEBUG_SUFFIX, error))
        return FALSE;
    return put_shared_debug_file(packing, &identity, debug ?: binary, error);
}

static gboolean put_objects(struct packing *packing, GError **error)
{
    const struct catalog *catalog = packing->whole->catalog;
    for (object_id id = 1; id < catalog->n_objects; id++) {
        progress_update("packing binaries", id, catalog->n_objects);
        if (catalog->objects[id].kind == OBJECT_FILE && !put_object(packing, id, error))
            return FALSE;
    }
    progress_end();
    return TRUE;
}

static gboolean write_tar(struct packing *packing, int fd, const char *scratch, GError **error)
{
    packing->tar = archive_write_new();
    archive_write_set_format_gnutar(packing->tar);
    gboolean written =
        (archive_write_open_fd(packing->tar, fd) == ARCHIVE_OK || fail_tar(packing, error)) &&
        put_manifest(packing, error) && put_segments(packing, scratch, error) &&
        put_objects(packing, error) &&
        (archive_write_close(packing->tar) == ARCHIVE_OK || fail_tar(packing, error));
    archive_write_free(packing->tar);
    return written;
}

gboolean archive_export(const struct selection *selection, int fd, GPtrArray *notes, GError **error)
{
    g_autofree char *scratch = scratch_create(error);
    if (!scratch)
        return FALSE;
    auto_fd int scratch_fd = open(scratch, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(profile) whole = profile_new(selection);
    g_autoptr(GHashTable) packed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct packing packing = {.sink = {.selection = selection,
                                       .needs = NEED_ALL,
                                       .binary_dirs = whole->binary_dirs,
                                       .begin = begin,
                                       .window = add_window,
                                       .end = end,
                                       .note = note},
                              .whole = whole,
                              .scratch_fd = scratch_fd,
                              .packed = packed};
    gboolean written =
        write_segments(&packing, selection, error) && write_tar(&packing, fd, scratch, error);
    g_ptr_array_extend(notes, whole->notes, (GCopyFunc)(void *)g_strdup, NULL);
    return written;
}
