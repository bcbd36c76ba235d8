#include "report/fleet/server.h"

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "report/output/progress.h"

#include <curl/curl.h>

static const char fleet_schema[] = {
#embed "../../deploy/clickhouse/schema.sql" suffix(, )
    0};

#define CONNECT_TIMEOUT_S 10L
/* A server is silent while it sums, which may rightly take long. Nothing else should. */
#define SELECT_SILENCE_S 3600L
#define STATEMENT_SILENCE_S 120L
#define MAX_MESSAGE 600

/*
 * A user's profile may allow partial results, so each way to get one is turned off. Without
 * wait_end_of_query, a late error would follow a status of 200. A row of `windows` holds hundreds
 * of counts, hence the small blocks.
 */
#define SELECT_SETTINGS                                                                      \
    "wait_end_of_query=1&buffer_size=67108864&skip_unavailable_shards=0&max_block_size=1024" \
    "&read_overflow_mode=throw&group_by_overflow_mode=throw&result_overflow_mode=throw"      \
    "&timeout_overflow_mode=throw&set_overflow_mode=throw&transfer_overflow_mode=throw"

struct server {
    struct address *address;
    CURL *curl;
    struct curl_slist *headers;
    char curl_error[CURL_ERROR_SIZE];
};

static size_t receive(char *bytes, size_t size, size_t count, void *body)
{
    g_string_append_len(body, bytes, (gssize)(size * count));
    return size * count;
}

static int show_progress(void *, [[maybe_unused]] curl_off_t expected, curl_off_t received,
                         [[maybe_unused]] curl_off_t to_send, [[maybe_unused]] curl_off_t sent)
{
    progress_update("Bytes from ClickHouse", received, 0);
    return 0;
}

void server_show_progress(struct server *server)
{
    curl_easy_setopt(server->curl, CURLOPT_XFERINFOFUNCTION, show_progress);
    curl_easy_setopt(server->curl, CURLOPT_NOPROGRESS, 0L);
}

static void configure(struct server *server)
{
    const struct address *address = server->address;
    CURL *curl = server->curl;
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "lookback/" LOOKBACK_VERSION);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, server->curl_error);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 256L << 10);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, server->headers);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    if (address->is_loopback)
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
    if (address->user || address->password) {
        curl_easy_setopt(curl, CURLOPT_USERNAME, address->user ?: "default");
        curl_easy_setopt(curl, CURLOPT_PASSWORD, address->password ?: "");
    }
    if (address->ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, address->ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
}

struct server *server_new(const char *url, const char *credentials, GError **error)
{
    g_autoptr(server) server = g_new0(struct server, 1);
    if (!(server->address = address_parse(url, credentials, error)))
        return NULL;
    if (!(server->curl = curl_easy_init())) {
        fail(error, "cannot start libcurl");
        return NULL;
    }
    server->headers = curl_slist_append(NULL, "Expect:");
    configure(server);
    return g_steal_pointer(&server);
}

void server_free(struct server *server)
{
    if (server->curl) {
        curl_easy_cleanup(server->curl);
        curl_slist_free_all(server->headers);
    }
    g_clear_pointer(&server->address, address_free);
    g_free(server);
}

/* UNKNOWN_USER, WRONG_PASSWORD, REQUIRED_PASSWORD and AUTHENTICATION_FAILED quote the user. */
static gboolean is_login_failure(long status, const char *text)
{
    return status == 401 || g_regex_match_simple("^Code: (19[234]|516)\\b", text, 0, 0);
}

static gboolean fail_with_reply(const struct server *server, long status, GString *body,
                                GError **error)
{
    const struct address *address = server->address;
    if (is_login_failure(status, body->str))
        return fail(error,
                    "%s refused the login: check LOOKBACK_CLICKHOUSE_USER and "
                    "LOOKBACK_CLICKHOUSE_PASSWORD, or the credentials file",
                    address->name);
    if (address->password)
        g_string_replace(body, address->password, "***", 0);
    g_string_truncate(body, MAX_MESSAGE);
    g_autofree char *text = text_printable(g_strstrip(g_strdelimit(body->str, "\r\n", ' ')));
    /* NETWORK_ERROR, SOCKET_TIMEOUT, ALL_CONNECTION_TRIES_FAILED, ATTEMPT_TO_READ_AFTER_EOF */
    gboolean is_shard = g_regex_match_simple("^Code: (210|209|279|32)\\b", text, 0, 0);
    return fail(error, "%s: %sHTTP status %ld: %s", address->name,
                is_shard ? "a shard did not answer: " : "", status, text);
}

/* Posts the body that the caller has set. Without `database`, it need not exist. */
static struct reply *post(struct server *server, const char *database, const char *parameters,
                          long silence_s, GError **error)
{
    const struct address *address = server->address;
    g_autofree char *url = g_strconcat(address->endpoint, "?", parameters,
                                       database ? "&database=" : NULL, database, NULL);
    g_autoptr(reply) reply = reply_new(g_string_new(NULL));
    curl_easy_setopt(server->curl, CURLOPT_URL, url);
    curl_easy_setopt(server->curl, CURLOPT_WRITEDATA, reply->bytes);
    curl_easy_setopt(server->curl, CURLOPT_LOW_SPEED_TIME, silence_s);

    long status = 0;
    CURLcode code = curl_easy_perform(server->curl);
    curl_easy_getinfo(server->curl, CURLINFO_RESPONSE_CODE, &status);
    if (status > 200)
        fail_with_reply(server, status, reply->bytes, error);
    else if (code != CURLE_OK)
        fail(error, "%s: %s", address->name,
             *server->curl_error ? server->curl_error : curl_easy_strerror(code));
    else
        return g_steal_pointer(&reply);
    return NULL;
}

static void set_body(struct server *server, const char *bytes, size_t size)
{
    curl_easy_setopt(server->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size);
    curl_easy_setopt(server->curl, CURLOPT_POSTFIELDS, bytes);
}

static struct reply *execute(struct server *server, const char *database, const char *sql,
                             GError **error)
{
    set_body(server, sql, strlen(sql));
    return post(server, database, "wait_end_of_query=1", STATEMENT_SILENCE_S, error);
}

static struct reply *select_with_ids(struct server *server, const char *sql, const GString *ids,
                                     GError **error)
{
    g_autofree char *escaped = g_uri_escape_string(sql, NULL, FALSE);
    g_autofree char *parameters = g_strconcat(
        SELECT_SETTINGS "&ids_format=RowBinary&ids_structure=id%20UInt64&query=", escaped, NULL);
    curl_mime *form = curl_mime_init(server->curl);
    curl_mimepart *part = curl_mime_addpart(form);
    curl_mime_name(part, "ids");
    curl_mime_filename(part, "ids");
    curl_mime_data(part, ids->str, ids->len);

    curl_easy_setopt(server->curl, CURLOPT_MIMEPOST, form);
    struct reply *reply =
        post(server, server->address->database, parameters, SELECT_SILENCE_S, error);
    curl_easy_setopt(server->curl, CURLOPT_MIMEPOST, NULL);
    curl_mime_free(form);
    return reply;
}

struct reply *server_select(struct server *server, const char *sql, const GString *ids,
                            GError **error)
{
    g_autofree char *query = g_strconcat(sql, " FORMAT RowBinary", NULL);
    if (ids)
        return select_with_ids(server, query, ids, error);
    set_body(server, query, strlen(query));
    return post(server, server->address->database, SELECT_SETTINGS, SELECT_SILENCE_S, error);
}

gboolean server_insert(struct server *server, const char *table, const char *columns,
                       const GString *rows, GError **error)
{
    g_autofree char *sql = g_strdup_printf("INSERT INTO %s (%s) FORMAT RowBinary", table, columns);
    g_autofree char *escaped = g_uri_escape_string(sql, NULL, FALSE);
    g_autofree char *parameters =
        g_strconcat("wait_end_of_query=1&insert_distributed_sync=1&query=", escaped, NULL);
    set_body(server, rows->str, rows->len);
    g_autoptr(reply) reply =
        post(server, server->address->database, parameters, STATEMENT_SILENCE_S, error);
    return reply != NULL;
}

/* Tables that are all plain may be a schema that a crash left half made; a cluster's are not. */
static gboolean lacks_tables(struct server *server, guint wanted, gboolean *lacks, GError **error)
{
    g_autofree char *sql = g_strdup_printf(
        "SELECT count(), countIf(engine NOT IN ('MergeTree', 'ReplacingMergeTree')) "
        "FROM system.tables WHERE database = '%s' AND name IN "
        "('windows', 'stacks', 'frames', 'names', 'cgroups', 'origins', 'events') FORMAT RowBinary",
        server->address->database);
    g_autoptr(reply) reply = execute(server, NULL, sql, error);
    if (!reply)
        return FALSE;
    uint64_t found = reply_number(reply, 8), special = reply_number(reply, 8);
    *lacks = found < wanted && special == 0;
    return reply_check(reply, error);
}

gboolean server_ensure_schema(struct server *server, GError **error)
{
    const char *database = server->address->database;
    g_auto(GStrv) statements = g_strsplit(fleet_schema, ";\n", -1);
    guint count = g_strv_length(statements) - 1;
    gboolean lacks;
    if (!lacks_tables(server, count, &lacks, error))
        return FALSE;
    if (!lacks)
        return TRUE;

    /* A user may have the right to make tables and not databases, so only the tables must work. */
    g_autofree char *create = g_strdup_printf("CREATE DATABASE IF NOT EXISTS `%s`", database);
    g_autoptr(reply) ignored = execute(server, NULL, create, NULL);
    for (guint i = 0; i < count; i++) {
        g_autoptr(reply) reply = execute(server, database, statements[i], error);
        if (!reply)
            return FALSE;
    }
    return TRUE;
}
