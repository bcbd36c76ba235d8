#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/model/folder.h"
#include "report/command.h"
#include "report/fleet/pusher.h"
#include "report/output/options.h"

#include <signal.h>
#include <stdio.h>

#define FIRST_RETRY_NS NS_PER_S
#define LONGEST_RETRY_NS (300 * NS_PER_S)
#define SINGLE_RUN_ATTEMPTS 3
#define STOP_GRACE_S 10

static volatile sig_atomic_t stopping;

static void say(const char *text)
{
    g_autofree char *printable = text_printable(text);
    fprintf(stderr, "lookback push: %s\n", printable);
}

/* Any moment is a safe one to end: the next start asks the server where to go on. */
static void on_signal(int number)
{
    if (number == SIGALRM || stopping)
        _exit(0);
    stopping = TRUE;
    alarm(STOP_GRACE_S);
}

static void sleep_unless_stopping(uint64_t ns)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    struct timespec time = {(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
    if (!stopping)
        pselect(0, NULL, NULL, NULL, &time, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

/* The random part keeps a fleet from coming back to a restarted server all at once. */
static void back_off(const GError *error, guint failures)
{
    uint64_t ns = MIN(FIRST_RETRY_NS << MIN(failures - 1, 16), LONGEST_RETRY_NS);
    ns = g_random_int_range((gint32)(ns / NS_PER_MS / 2), (gint32)(ns / NS_PER_MS)) * NS_PER_MS;
    g_autofree char *text =
        g_strdup_printf("%s; trying again in %.1f s", error->message, (double)ns / NS_PER_S);
    say(text);
    sleep_unless_stopping(ns);
}

/* A signal brings one last round, so that a host that is shutting down sends what it has. */
static void follow(struct pusher *pusher, uint64_t interval_ns)
{
    signal(SIGTERM, on_signal);
    signal(SIGINT, on_signal);
    signal(SIGALRM, on_signal);
    for (guint failures = 0;;) {
        gboolean last = stopping;
        g_autoptr(GError) error = NULL;
        gboolean sent = pusher_round(pusher, &error);
        if (sent && failures)
            say("caught up");
        if (last && !sent)
            say(error->message);
        if (last)
            return;
        failures = sent ? 0 : failures + 1;
        if (sent)
            sleep_unless_stopping(interval_ns);
        else
            back_off(error, failures);
    }
}

static gboolean push_once(struct pusher *pusher, const char *folder, GError **error)
{
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return fail(error, "%s is not a folder; for a perf.data, run `lookback import` first",
                    folder);
    for (guint attempt = 1; !pusher_round(pusher, error); attempt++) {
        if (attempt == SINGLE_RUN_ATTEMPTS)
            return FALSE;
        back_off(*error, attempt);
        g_clear_error(error);
    }
    struct push_totals totals = pusher_totals(pusher);
    if (totals.segments == 0)
        return fail(error, "%s holds no segments", folder);
    g_autofree char *text =
        g_strdup_printf("sent %" G_GUINT64_FORMAT " new window%s", totals.windows_sent,
                        totals.windows_sent == 1 ? "" : "s");
    say(text);
    return totals.unreadable_segments == 0 || fail(error, "%u of %u segments could not be read",
                                                   totals.unreadable_segments, totals.segments);
}

static gboolean run([[maybe_unused]] int argc, char **argv, GError **error)
{
    g_auto(GStrv) inputs = NULL;
    g_autofree char *url = NULL, *credentials = NULL, *interval = NULL;
    gboolean following = FALSE;
    const GOptionEntry entries[] = {
        {"input", 'i', 0, G_OPTION_ARG_FILENAME_ARRAY, &inputs,
         "The folder of segments (default " FOLDER_AGENT_DEFAULT ")", "DIR"},
        {"clickhouse", 0, 0, G_OPTION_ARG_STRING, &url,
         "clickhouse://HOST[:PORT]/DATABASE, or clickhouses:// for TLS", "URL"},
        {"follow", 'f', 0, G_OPTION_ARG_NONE, &following,
         "Keep sending new windows, and wait out any outage", NULL},
        {"interval", 0, 0, G_OPTION_ARG_STRING, &interval,
         "With --follow, the time between two sends (default 30s)", "TIME"},
        {"credentials", 0, 0, G_OPTION_ARG_FILENAME, &credentials,
         "A file of `user = ...` and `password = ...` (default $LOOKBACK_CLICKHOUSE_CREDENTIALS)",
         "FILE"},
        {},
    };
    g_autoptr(GOptionContext) context = options_new(
        NULL,
        "Send a folder's finished windows to ClickHouse. Each counts once, however often it is\n"
        "sent. LOOKBACK_CLICKHOUSE_USER, LOOKBACK_CLICKHOUSE_PASSWORD and\n"
        "LOOKBACK_CLICKHOUSE_CA_FILE take precedence over the credentials file.",
        "  lookback push --follow --clickhouse clickhouses://db.example.com/lookback\n"
        "  lookback push -i lookback.data --clickhouse clickhouse://localhost/lookback\n",
        entries);
    g_auto(GStrv) rest = options_parse(context, argv, 0, error);
    uint64_t interval_ns;
    if (!rest || !duration_parse(interval ?: "30s", NS_PER_S, &interval_ns, error))
        return FALSE;
    if (interval_ns < 10 * NS_PER_MS)
        return fail_usage(error, "--interval must be at least 10ms");
    if (!url)
        return fail_usage(error, "push needs --clickhouse clickhouse://HOST[:PORT]/DATABASE");
    if (inputs && inputs[1])
        return fail_usage(error, "push takes one folder: run one for each");

    const char *folder = inputs ? inputs[0] : FOLDER_AGENT_DEFAULT;
    g_autoptr(server) server = server_new(url, credentials, error);
    if (!server)
        return FALSE;
    g_autoptr(pusher) pusher = pusher_new(folder, server, say);
    if (!following)
        return push_once(pusher, folder, error);
    follow(pusher, interval_ns);
    return TRUE;
}

const struct command command_push = {"push", "Send a folder's windows to ClickHouse", run};
