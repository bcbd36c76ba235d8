#include "report/input/names.h"

#include "lib/base/text.h"

#include <inttypes.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

/* Back-references let a short hostile name expand without end. */
#define MAX_DEMANGLED_LENGTH 65536

struct names {
    const struct catalog *catalog;
    GPtrArray *functions, *objects, *texts; /* char *, by id */
    GHashTable *symbols; /* those of --symbols, which a file can make thousands */
};

struct demangling {
    GString *text;
    jmp_buf too_long;
};

static void append_piece(const char *piece, size_t length, void *context)
{
    struct demangling *demangling = context;
    if (g_string_append_len(demangling->text, piece, (gssize)length)->len > MAX_DEMANGLED_LENGTH)
        longjmp(demangling->too_long, 1);
}

/* Rust's older names are valid C++ ones too, so Rust comes first. */
static gboolean demangle_into(const char *name, GString *text)
{
    struct demangling demangling = {.text = text};
    if (setjmp(demangling.too_long))
        return FALSE;
    if (rust_demangle_callback(name, DMGL_NO_OPTS, append_piece, &demangling))
        return TRUE;
    g_string_truncate(text, 0);
    return cplus_demangle_v3_callback(name, DMGL_NO_OPTS, append_piece, &demangling);
}

static char *demangle(const char *name)
{
    if (name[0] != '_')
        return g_strdup(name);
    const char *suffix = strchrnul(name, '@'); /* "@plt", or a symbol's version */
    g_autofree char *mangled = g_strndup(name, suffix - name);
    g_autoptr(GString) text = g_string_new(NULL);
    return demangle_into(mangled, text) ? g_strconcat(text->str, suffix, NULL) : g_strdup(name);
}

char *symbol_display_name(const char *mangled)
{
    g_autofree char *demangled = demangle(mangled);
    return text_printable(demangled);
}

struct names *names_new(const struct catalog *catalog)
{
    struct names *names = g_new(struct names, 1);
    *names = (struct names){catalog, g_ptr_array_new_with_free_func(g_free),
                            g_ptr_array_new_with_free_func(g_free),
                            g_ptr_array_new_with_free_func(g_free), NULL};
    return names;
}

void names_free(struct names *names)
{
    g_ptr_array_unref(names->functions);
    g_ptr_array_unref(names->objects);
    g_ptr_array_unref(names->texts);
    g_clear_pointer(&names->symbols, g_hash_table_unref);
    g_free(names);
}

static const char *look_up(struct names *names, GPtrArray *known, uint32_t id,
                           char *(*work_out)(struct names *, uint32_t))
{
    if (id >= known->len)
        g_ptr_array_set_size(known, (int)id + 1);
    if (!known->pdata[id])
        known->pdata[id] = work_out(names, id);
    return known->pdata[id];
}

static char *printable_string(struct names *names, string_id string)
{
    return text_printable(names->catalog->strings[string]);
}

const char *names_text(struct names *names, string_id string)
{
    return look_up(names, names->texts, string, printable_string);
}

static char *object_name(struct names *names, object_id object)
{
    const char *path = names->catalog->strings[names->catalog->objects[object].path];
    const char *slash = strrchr(path, '/');
    return text_printable(!*path ? MARKER_UNKNOWN : slash && slash[1] ? slash + 1 : path);
}

const char *names_object(struct names *names, object_id object)
{
    return look_up(names, names->objects, object, object_name);
}

static char *function_name(struct names *names, function_id id)
{
    const struct function *function = &names->catalog->functions[id];
    if (!id)
        return g_strdup(MARKER_UNKNOWN);
    if (!function->name)
        return g_strdup_printf("%s+0x%" PRIx64, names_object(names, function->object),
                               function->offset);
    return symbol_display_name(names->catalog->strings[function->name]);
}

const char *names_function(struct names *names, function_id function)
{
    return look_up(names, names->functions, function, function_name);
}

static gboolean symbol_is_listed(struct names *names, char **symbols, function_id function)
{
    if (!names->symbols) {
        names->symbols = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (char **symbol = symbols; *symbol; symbol++)
            g_hash_table_add(names->symbols, g_strdup(*symbol));
    }
    const char *mangled = names->catalog->strings[names->catalog->functions[function].name];
    /* The list's items were trimmed, so a name's own outer spaces do not count either. */
    g_autofree char *shown = g_strstrip(g_strdup(names_function(names, function)));
    return g_hash_table_contains(names->symbols, mangled) ||
           g_hash_table_contains(names->symbols, shown);
}

gboolean names_function_is_listed(struct names *names, const struct selection *selection,
                                  function_id function)
{
    const struct catalog *catalog = names->catalog;
    const struct function *entry = &catalog->functions[function];
    const char *path = catalog->strings[catalog->objects[entry->object].path];
    return (selection_lists(selection->dsos, path) ||
            selection_lists(selection->dsos, names_object(names, entry->object))) &&
           (!selection->symbols || symbol_is_listed(names, selection->symbols, function));
}
