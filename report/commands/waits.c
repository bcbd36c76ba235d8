#include "report/waits/waits.h"

#include "lib/base/error.h"
#include "lib/base/units.h"
#include "report/command.h"
#include "report/output/options.h"
#include "report/output/output.h"

static const char examples[] =
    "  lookback waits --since 10m --container api\n"
    "  lookback waits --since 1m --open --focus pthread_mutex_lock\n"
    "  lookback waits --state uninterruptible --sort start --max-stack 0\n";

static gboolean parse_states(const char *list, unsigned *states, GError **error)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    *states = 0;
    for (char **name = names; *name; name++) {
        int index =
            options_choose("--state", g_strstrip(*name), task_state_names + STATE_SLEEPING, error);
        if (index < 0)
            return FALSE;
        *states |= 1U << (STATE_SLEEPING + index);
    }
    return *states || fail_usage(error, "--state needs at least one state");
}

static gboolean parse_order(const char *name, struct waits_options *options, GError **error)
{
    int index = options_choose("--sort", name, (const char *[]){"duration", "start", NULL}, error);
    options->by_start = index == 1;
    return index >= 0;
}

static gboolean show(struct selection *selection, struct waits_options *options,
                     const struct output *output, GError **error)
{
    if (!event_is_chosen(EVENT_OFF_CPU, selection->events))
        return fail_usage(error, "waits belong to the event " EVENT_OFF_CPU "; leave out -e");
    /* Waits have exact times, so any window that touches the range may hold one within it. */
    selection->overlapping = TRUE;
    options->since_ns = selection->since_ns;
    options->until_ns = selection->until_ns;
    g_autoptr(profile) profile =
        profile_load(selection, &(struct profile_options){.needs = NEED_WAITS}, error);
    g_autoptr(GArray) recorded =
        profile ? profile_events(profile, (char *[]){EVENT_OFF_CPU, NULL}, error) : NULL;
    if (!recorded)
        return FALSE;
    g_autoptr(wait_list) list = wait_list_new(profile, options);
    output_begin(output);
    if (output->format == FORMAT_JSON)
        wait_list_print_json(list);
    else if (output->format == FORMAT_CSV)
        wait_list_print_csv(list);
    else
        wait_list_print_text(list);
    return TRUE;
}

static gboolean run([[maybe_unused]] int argc, char **argv, GError **error)
{
    struct waits_options options = {.states = ~0U};
    g_autofree char *order = NULL, *states = NULL, *shortest = NULL;
    int limit = 0, max_stack = G_MAXINT;
    const GOptionEntry entries[] = {
        {"sort", 's', 0, G_OPTION_ARG_STRING, &order,
         "Longest or earliest first (default: duration)", "duration|start"},
        {"min-duration", 0, 0, G_OPTION_ARG_STRING, &shortest,
         "Only waits this long; a bare number is milliseconds", "TIME"},
        {"state", 0, 0, G_OPTION_ARG_STRING, &states,
         "Only these of sleeping, uninterruptible and runnable", "LIST"},
        {"open", 0, 0, G_OPTION_ARG_NONE, &options.only_open,
         "Only waits still going on at the end of the range", NULL},
        {"ended", 0, 0, G_OPTION_ARG_NONE, &options.only_ended, "Only waits that ended", NULL},
        {"limit", 0, 0, G_OPTION_ARG_INT, &limit, "Show only the first N waits", "N"},
        {"max-stack", 0, 0, G_OPTION_ARG_INT, &max_stack, "Show only the innermost N frames", "N"},
        {},
    };
    g_autoptr(GOptionContext) context = options_new(
        NULL, "List the waits at or over the recording's --off-cpu-thresh, longest first.",
        examples, entries);
    g_autoptr(selection) selection = selection_new(context);
    struct output output;
    output_add_options(&output, context, FORMAT_TEXT | FORMAT_JSON | FORMAT_CSV);
    g_auto(GStrv) arguments = options_parse(context, argv, 0, error);
    if (!arguments || (order && !parse_order(order, &options, error)) ||
        (states && !parse_states(states, &options.states, error)) ||
        (shortest && !duration_parse(shortest, NS_PER_MS, &options.min_duration_ns, error)))
        return FALSE;
    if (limit < 0 || max_stack < 0)
        return fail_usage(error, "--limit and --max-stack cannot be negative");
    if (options.only_open && options.only_ended)
        return fail_usage(error, "--open and --ended exclude each other");
    options.limit = limit;
    options.max_stack = max_stack;
    return show(selection, &options, &output, error);
}

const struct command command_waits = {"waits", "List long waits, with their stacks", run};
