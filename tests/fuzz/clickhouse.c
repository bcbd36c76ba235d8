/*
 * A server's replies, through the loader and into a page. This file stands in for server.c. An
 * input is a byte of needs and then the replies, each after its length.
 */
#include "lib/base/error.h"
#include "report/fleet/server.h"
#include "report/html/html.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct reply *input;

struct server *server_new([[maybe_unused]] const char *url,
                          [[maybe_unused]] const char *credentials, [[maybe_unused]] GError **error)
{
    return (struct server *)input;
}

void server_free([[maybe_unused]] struct server *server)
{
}

void server_show_progress([[maybe_unused]] struct server *server)
{
}

struct reply *server_select([[maybe_unused]] struct server *server,
                            [[maybe_unused]] const char *sql, [[maybe_unused]] const GString *ids,
                            [[maybe_unused]] GError **error)
{
    size_t length = reply_length(input, 1);
    input->at += length;
    return reply_new(g_string_new_len(input->bytes->str + input->at - length, (gssize)length));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(reply) all = input = reply_new(g_string_new_len((const char *)data, (gssize)size));
    struct profile_options options = {.needs = reply_number(all, 1)};
    g_autoptr(selection) selection = selection_new(NULL);
    selection->inputs = g_strsplit("clickhouse://fuzz/fuzz", " ", 1);
    g_autoptr(profile) profile = profile_load(selection, &options, NULL);
    g_autoptr(GArray) events = profile ? profile_events(profile, NULL, NULL) : NULL;
    static FILE *nowhere;
    nowhere = nowhere ?: fopen("/dev/null", "w");
    if (events)
        html_write_report(nowhere, profile, events, NULL);
    return 0;
}
