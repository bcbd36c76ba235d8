#include "report/input/selection.h"

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/base/text_file.h"
#include "lib/base/units.h"
#include "lib/model/folder.h"
#include "report/input/time.h"

#define COMM_LENGTH 15
#define LIST_FILE_PREFIX "file://"
#define MAX_LIST_FILE_BYTES (64 << 20)

enum value_kind {
    VALUE_TEXT,
    VALUE_WHOLE, /* a list that grows by one with each use of the option */
    VALUE_LIST,  /* the same, split at commas */
    VALUE_IDS,
    VALUE_REGEX,
};

struct option {
    const char *name;
    char letter;
    enum value_kind kind;
    size_t field;
    const char *argument, *help;
};

#define FIELD(name) offsetof(struct selection, name)
#define FIRST_FILTER 4

static const struct option options[] = {
    {"input", 'i', VALUE_WHOLE, FIELD(inputs), "PATH",
     "A folder, segment, archive, perf.data or clickhouse:// URL; repeatable (default: "
     "./" FOLDER_RECORD_DEFAULT ", else " FOLDER_AGENT_DEFAULT ")"},
    {"since", 0, VALUE_TEXT, FIELD(since), "TIME",
     "Start: 1h, \"2 hours ago\", yesterday, 03:00, \"2027-01-02 03:00\", RFC 3339 or @EPOCH"},
    {"until", 0, VALUE_TEXT, FIELD(until), "TIME", "End, in the same forms"},
    {"event", 'e', VALUE_LIST, FIELD(events), "LIST",
     "Events to show; wall joins cpu-clock and offcpu-time"},
    {"pid", 0, VALUE_IDS, FIELD(pids), "LIST", "Only these processes"},
    {"tid", 0, VALUE_IDS, FIELD(tids), "LIST", "Only these threads"},
    {"comms", 'c', VALUE_LIST, FIELD(comms), "LIST", "Only threads with these names"},
    {"dsos", 'd', VALUE_LIST, FIELD(dsos), "LIST", "Only samples in these files"},
    {"symbols", 'S', VALUE_LIST, FIELD(symbols), "LIST", "Only samples in these functions"},
    {"cgroup", 0, VALUE_LIST, FIELD(cgroups), "LIST", "Only these cgroups and those below them"},
    {"unit", 0, VALUE_LIST, FIELD(units), "LIST", "Only these systemd units"},
    {"container", 0, VALUE_LIST, FIELD(containers), "LIST",
     "Only these containers, by name or the start of an id"},
    {"pod", 0, VALUE_LIST, FIELD(pods), "LIST", "Only these pods"},
    {"namespace", 0, VALUE_LIST, FIELD(namespaces), "LIST", "Only pods in these namespaces"},
    {"host", 0, VALUE_LIST, FIELD(hosts), "LIST", "Only these hosts"},
    {"label", 0, VALUE_WHOLE, FIELD(labels), "KEY=VALUE",
     "Only agents with this label or, as KEY!=VALUE, without it; repeatable"},
    {"ignore-callees", 0, VALUE_REGEX, FIELD(ignore_callees), "REGEX",
     "A matching function absorbs everything that it calls"},
    {"focus", 0, VALUE_REGEX, FIELD(focus), "REGEX", "Only stacks with a matching function"},
    {"ignore", 0, VALUE_REGEX, FIELD(ignore), "REGEX", "No stacks with a matching function"},
};

static const struct option blackbox = {
    "blackbox", 0, VALUE_REGEX, FIELD(ignore_callees), "REGEX", "The same as --ignore-callees"};

#define END_OF_OPTIONS (options + G_N_ELEMENTS(options))

static void *field_of(const struct selection *selection, const struct option *option)
{
    return (char *)selection + option->field;
}

static void list_take(char ***list, char *item)
{
    guint length = *list ? g_strv_length(*list) : 0;
    *list = g_renew(char *, *list, length + 2);
    (*list)[length] = item;
    (*list)[length + 1] = NULL;
}

/* Commas within brackets belong to a C++ name, and within slashes to a PMU's event. */
static size_t item_length(const char *text, gboolean is_event)
{
    const char *at = text;
    for (int depth = 0; *at && (*at != ',' || depth > 0); at++) {
        if (is_event && *at == '/')
            depth = !depth;
        else
            depth += (*at == '<' || *at == '(') - (depth && (*at == '>' || *at == ')'));
    }
    return at - text;
}

static void add_trimmed(GPtrArray *items, const char *text, size_t length)
{
    g_autofree char *item = g_strstrip(g_strndup(text, length));
    if (*item)
        g_ptr_array_add(items, g_steal_pointer(&item));
}

static gboolean add_lines(GPtrArray *items, const char *path, GError **error)
{
    g_autofree char *text = text_file_read(path, MAX_LIST_FILE_BYTES, error);
    if (!text)
        return FALSE;
    const char *line = text;
    for (size_t length; *line; line += length + (line[length] != '\0'))
        add_trimmed(items, line, length = strcspn(line, "\n"));
    return TRUE;
}

static GPtrArray *split(const struct option *option, const char *value, GError **error)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(g_free);
    for (size_t length; *value; value += length + (value[length] != '\0')) {
        length = item_length(value, option->field == FIELD(events));
        g_autofree char *item = g_strstrip(g_strndup(value, length));
        if (!g_str_has_prefix(item, LIST_FILE_PREFIX))
            add_trimmed(items, value, length);
        else if (!add_lines(items, item + strlen(LIST_FILE_PREFIX), error))
            return NULL;
    }
    if (items->len)
        return g_steal_pointer(&items);
    fail_usage(error, "--%s: the list is empty", option->name);
    return NULL;
}

/* As the kernel names it, whether or not it was typed with its mount point. */
static char *cgroup_path(const char *typed)
{
    g_autofree char *path = g_canonicalize_filename(typed, "/");
    const char *mounts[] = {"/sys/fs/cgroup/unified", "/sys/fs/cgroup"};
    for (size_t i = 0; i < G_N_ELEMENTS(mounts); i++)
        if (cgroup_path_is_within(path, mounts[i]))
            return g_canonicalize_filename(path + strlen(mounts[i]), "/");
    return g_steal_pointer(&path);
}

static gboolean add_names(char ***list, const struct option *option, const char *value,
                          GError **error)
{
    g_autoptr(GPtrArray) items = split(option, value, error);
    if (!items)
        return FALSE;
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    if (*list)
        g_strv_builder_addv(all, (const char **)*list);
    for (guint i = 0; i < items->len; i++) {
        const char *item = items->pdata[i];
        g_autofree char *stored = NULL;
        if (option->field == FIELD(cgroups))
            stored = cgroup_path(item);
        else if (option->field == FIELD(units) && !strchr(item, '.'))
            stored = g_strconcat(item, ".service", NULL);
        g_strv_builder_add(all, stored ? stored : item);
        if (option->field == FIELD(comms) && strlen(item) > COMM_LENGTH)
            g_strv_builder_add(all, stored = g_strndup(item, COMM_LENGTH));
    }
    g_strfreev(*list);
    *list = g_strv_builder_end(all);
    return TRUE;
}

static gboolean add_ids(GArray **ids, const struct option *option, const char *value,
                        GError **error)
{
    g_auto(GStrv) items = g_strsplit_set(value, ", \t\r\n", -1);
    if (!*ids)
        *ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (char **item = items; *item; item++) {
        guint64 id;
        if (!**item)
            continue;
        if (!g_ascii_string_to_unsigned(*item, 10, 0, UINT32_MAX, &id, NULL))
            return fail_usage(error, "--%s: '%s' is not an id; write a list as 1234,5678",
                              option->name, *item);
        g_array_append_vals(*ids, &(uint32_t){id}, 1);
    }
    return (*ids)->len || fail_usage(error, "--%s: the list is empty", option->name);
}

/* An option that is given again adds an alternative. */
static gboolean add_regex(GRegex **regex, const struct option *option, const char *value,
                          GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *pattern =
        *regex ? g_strconcat(g_regex_get_pattern(*regex), "|", value, NULL) : g_strdup(value);
    g_clear_pointer(regex, g_regex_unref);
    if (*value && g_utf8_validate(value, -1, NULL))
        *regex = g_regex_new(pattern, 0, 0, &cause);
    return *regex ||
           fail_usage(error, "--%s: '%s' is not a regular expression, such as '^gc_|malloc': %s",
                      option->name, value, cause ? cause->message : "it is empty, or not UTF-8");
}

static gboolean add_label(char ***labels, const char *value, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(value, "=", 2);
    if (!parts[0] || !parts[1] || !*g_strstrip(parts[0]) || *parts[0] == '!')
        return fail_usage(error, "--label: '%s' is not KEY=VALUE or KEY!=VALUE", value);
    gboolean negated = g_str_has_suffix(parts[0], "!");
    parts[0][strlen(parts[0]) - negated] = '\0';
    list_take(labels,
              g_strconcat(g_strstrip(parts[0]), negated ? "!=" : "=", g_strstrip(parts[1]), NULL));
    return TRUE;
}

static const struct option *find_option(const char *typed)
{
    for (const struct option *option = options; option < END_OF_OPTIONS; option++)
        if (typed[1] == '-' ? g_str_equal(typed + 2, option->name) : typed[1] == option->letter)
            return option;
    return &blackbox;
}

static gboolean set_option(const char *typed, const char *value, void *selection, GError **error)
{
    const struct option *option = find_option(typed);
    void *field = field_of(selection, option);
    switch (option->kind) {
    case VALUE_TEXT:
        g_free(*(char **)field);
        *(char **)field = g_strdup(value);
        return TRUE;
    case VALUE_WHOLE:
        if (option->field == FIELD(labels))
            return add_label(field, value, error);
        list_take(field, g_strdup(value));
        return TRUE;
    case VALUE_LIST:
        return add_names(field, option, value, error);
    case VALUE_IDS:
        return add_ids(field, option, value, error);
    default:
        return add_regex(field, option, value, error);
    }
}

static gboolean finish(GOptionContext *, GOptionGroup *, void *data, GError **error)
{
    struct selection *selection = data;
    if (!selection->inputs) {
        gboolean recorded = g_file_test(FOLDER_RECORD_DEFAULT, G_FILE_TEST_EXISTS);
        list_take(&selection->inputs,
                  g_strdup(recorded ? FOLDER_RECORD_DEFAULT : FOLDER_AGENT_DEFAULT));
    }
    return time_range_parse((struct time_range_text){selection->since, selection->until, "--"},
                            g_get_real_time() * (int64_t)NS_PER_US, &selection->since_ns,
                            &selection->until_ns, error);
}

static void add_entry(GOptionGroup *group, const struct option *option)
{
    /* G_OPTION_FLAG_FILENAME passes the bytes as typed, whatever the locale. */
    GOptionEntry entries[2] = {{option->name, option->letter, G_OPTION_FLAG_FILENAME,
                                G_OPTION_ARG_CALLBACK, set_option, option->help, option->argument}};
    g_option_group_add_entries(group, entries);
}

struct selection *selection_new(GOptionContext *context)
{
    struct selection *selection = g_new0(struct selection, 1);
    selection->since_ns = INT64_MIN;
    selection->until_ns = INT64_MAX;
    if (!context)
        return selection;
    GOptionGroup *group = g_option_group_new(
        "selection", "Selection Options:", "Show the selection's options", selection, NULL);
    for (const struct option *option = options; option < END_OF_OPTIONS; option++)
        add_entry(group, option);
    add_entry(group, &blackbox);
    g_option_group_set_parse_hooks(group, NULL, finish);
    g_option_context_add_group(context, group);
    return selection;
}

struct selection *selection_copy(const struct selection *selection)
{
    struct selection *copy = g_memdup2(selection, sizeof *selection);
    for (const struct option *option = options; option < END_OF_OPTIONS; option++) {
        void **field = field_of(copy, option);
        if (!*field)
            continue;
        *field = option->kind == VALUE_TEXT    ? (void *)g_strdup(*field)
                 : option->kind == VALUE_IDS   ? (void *)g_array_copy(*field)
                 : option->kind == VALUE_REGEX ? (void *)g_regex_ref(*field)
                                               : (void *)g_strdupv(*field);
    }
    return copy;
}

void selection_free(struct selection *selection)
{
    static const GDestroyNotify release[] = {
        [VALUE_TEXT] = g_free,
        [VALUE_WHOLE] = (GDestroyNotify)g_strfreev,
        [VALUE_LIST] = (GDestroyNotify)g_strfreev,
        [VALUE_IDS] = (GDestroyNotify)g_array_unref,
        [VALUE_REGEX] = (GDestroyNotify)g_regex_unref,
    };
    for (const struct option *option = options; option < END_OF_OPTIONS; option++)
        g_clear_pointer((void **)field_of(selection, option), release[option->kind]);
    g_free(selection);
}

static void describe_value(GString *out, enum value_kind kind, void *value)
{
    if (kind == VALUE_REGEX) {
        g_string_append(out, g_regex_get_pattern(value));
    } else if (kind == VALUE_IDS) {
        const GArray *ids = value;
        for (guint i = 0; i < ids->len; i++)
            g_string_append_printf(out, "%s%u", i ? "," : "", g_array_index(ids, uint32_t, i));
    } else {
        g_autofree char *names = g_strjoinv(",", value);
        g_string_append(out, names);
    }
}

char *selection_describe(const struct selection *selection)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (const struct option *option = options; option < END_OF_OPTIONS; option++) {
        void *value = *(void **)field_of(selection, option);
        if (!value || option < options + FIRST_FILTER)
            continue;
        g_string_append_printf(out, "%s--%s ", out->len ? " " : "", option->name);
        describe_value(out, option->kind, value);
    }
    return text_printable(out->str);
}
