#include "report/fleet/address.h"

#include "lib/base/error.h"
#include "lib/base/text_file.h"

#include <arpa/inet.h>
#include <string.h>

#define ENVIRONMENT_PREFIX "LOOKBACK_CLICKHOUSE_"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"
#define MAX_FILE_BYTES (64 * 1024UL)

enum setting {
    USER,
    PASSWORD,
    CA_FILE,
    ALLOW_PLAINTEXT,
    N_SETTINGS
};
static const char *const setting_names[] = {"USER", "PASSWORD", "CA_FILE", "ALLOW_PLAINTEXT"};

gboolean address_is_url(const char *text)
{
    return g_str_has_prefix(text, "clickhouse://") || g_str_has_prefix(text, "clickhouses://");
}

static gboolean is_loopback(const char *host)
{
    struct in_addr ip;
    if (inet_pton(AF_INET, host, &ip) == 1)
        return ntohl(ip.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return g_str_equal(host, "localhost") || g_str_equal(host, "::1");
}

static gboolean parse_url(struct address *address, const char *url, GError **error)
{
    if (strpbrk(url, "@?#"))
        return fail_usage(error, "a ClickHouse URL takes no user, password or parameters: set "
                                 "LOOKBACK_CLICKHOUSE_USER and LOOKBACK_CLICKHOUSE_PASSWORD");
    g_autoptr(GUri) uri = address_is_url(url) ? g_uri_parse(url, G_URI_FLAGS_NONE, NULL) : NULL;
    if (!uri || !*g_uri_get_host(uri) || strlen(g_uri_get_path(uri)) < 2)
        return fail_usage(error, "a ClickHouse URL reads clickhouse://HOST[:PORT]/DATABASE, or "
                                 "clickhouses://... for TLS");

    const char *database = g_uri_get_path(uri) + 1;
    size_t length = strspn(database, NAME_CHARACTERS);
    if (length == 0 || (database[length] && !g_str_equal(database + length, "/")))
        return fail_usage(error, "a database's name may have only letters, digits and '_'");

    gboolean secure = g_str_equal(g_uri_get_scheme(uri), "clickhouses");
    int port = g_uri_get_port(uri) >= 0 ? g_uri_get_port(uri) : secure ? 8443 : 8123;
    address->name = g_strdup(url);
    address->endpoint = g_uri_join(G_URI_FLAGS_NONE, secure ? "https" : "http", NULL,
                                   g_uri_get_host(uri), port, "/", NULL, NULL);
    address->database = g_strndup(database, length);
    address->is_loopback = is_loopback(g_uri_get_host(uri));
    return TRUE;
}

static char *unquoted(const char *value)
{
    size_t length = strlen(value);
    gboolean is_quoted = length >= 2 && strchr("\"'", value[0]) && value[length - 1] == value[0];
    return is_quoted ? g_strndup(value + 1, length - 2) : g_strdup(value);
}

static gboolean parse_line(char *line, char **settings)
{
    char *value = strchr(line, '=');
    if (!value)
        return FALSE;
    *value++ = '\0';
    g_strdelimit(g_strchomp(line), "-", '_');
    for (enum setting i = 0; i < N_SETTINGS; i++) {
        if (g_ascii_strcasecmp(line, setting_names[i]) == 0) {
            g_free(settings[i]);
            settings[i] = unquoted(g_strchug(value));
            return TRUE;
        }
    }
    return FALSE;
}

/* Not GKeyFile: its errors quote the line, and it takes a password's backslashes for escapes. */
static gboolean read_file(const char *path, char **settings, GError **error)
{
    g_autofree char *text = text_file_read(path, MAX_FILE_BYTES, error);
    if (!text)
        return FALSE;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (guint i = 0; lines[i]; i++) {
        char *line = g_strstrip(lines[i]);
        if (*line && *line != '#' && !parse_line(line, settings))
            return fail_usage(
                error,
                "%s, line %u: expected KEY = VALUE, where KEY is user, password, ca-file "
                "or allow-plaintext",
                path, i + 1);
    }
    return TRUE;
}

static const char *from_environment(const char *name)
{
    g_autofree char *variable = g_strconcat(ENVIRONMENT_PREFIX, name, NULL);
    const char *value = g_getenv(variable);
    return value && *value ? value : NULL;
}

static char *take_setting(char **settings, enum setting which)
{
    const char *value = from_environment(setting_names[which]) ?: settings[which];
    return value && *value ? g_strdup(value) : NULL;
}

static gboolean read_settings(struct address *address, const char *path, GError **error)
{
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(owned, N_SETTINGS);
    char **settings = (char **)owned->pdata;
    if (path && !read_file(path, settings, error))
        return FALSE;
    address->user = take_setting(settings, USER);
    address->password = take_setting(settings, PASSWORD);
    address->ca_file = take_setting(settings, CA_FILE);

    g_autofree char *plaintext = take_setting(settings, ALLOW_PLAINTEXT);
    if (address->password && !address->is_loopback &&
        !g_str_has_prefix(address->endpoint, "https") && g_strcmp0(plaintext, "true") != 0)
        return fail_usage(error,
                          "%s would send the password unencrypted: use clickhouses://, or set "
                          "LOOKBACK_CLICKHOUSE_ALLOW_PLAINTEXT=true",
                          address->name);
    return TRUE;
}

struct address *address_parse(const char *url, const char *credentials, GError **error)
{
    g_autoptr(address) address = g_new0(struct address, 1);
    if (!parse_url(address, url, error) ||
        !read_settings(address, credentials ?: from_environment("CREDENTIALS"), error))
        return NULL;
    return g_steal_pointer(&address);
}

void address_free(struct address *address)
{
    g_free(address->name);
    g_free(address->endpoint);
    g_free(address->database);
    g_free(address->user);
    g_free(address->password);
    g_free(address->ca_file);
    g_free(address);
}
