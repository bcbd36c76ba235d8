#include "report/waits/waits.h"

#include "lib/base/units.h"
#include "report/input/time.h"
#include "report/output/json.h"
#include "report/output/output.h"
#include "report/output/record.h"

#include <stdio.h>

#define MILLISECONDS_LENGTH strlen("2027-01-02 03:04:05.678")

/* A wait's thread, with printable names; "" where there is none. */
struct waiter {
    uint32_t pid, tid;
    const char *comm, *container, *pod, *host;
};

static struct waiter waiter_of(struct profile *profile, const struct wait *wait)
{
    const struct catalog *catalog = profile->catalog;
    const struct task *task = &catalog->tasks[wait->task];
    const struct cgroup *cgroup = &catalog->cgroups[task->cgroup];
    return (struct waiter){task->tgid,
                           task->tid,
                           profile_text(profile, task->comm),
                           profile_text(profile, cgroup->container ?: cgroup->container_id),
                           profile_text(profile, cgroup->pod),
                           profile_text(profile, catalog->origins[task->origin].host)};
}

static const char *frame_name(struct profile *profile, const GArray *frames, guint index)
{
    frame_id frame = g_array_index(frames, frame_id, index);
    return profile_function_name(profile, profile->catalog->frames[frame].function);
}

static void print_row(const struct wait_list *list, const struct wait *wait)
{
    struct waiter waiter = waiter_of(list->profile, wait);
    g_autofree char *length = duration_format(wait->duration_ns);
    g_autofree char *duration = g_strconcat(wait->flags ? ">" : "", length, NULL);
    g_autofree char *start = time_format(wait->start_ns, "%F %T.%f");
    output_styled(STYLE_BOLD, "%10s", duration);
    printf("  %.*s  %-15s %7u %7u  %s", (int)MILLISECONDS_LENGTH, start,
           task_state_names[wait->state], waiter.pid, waiter.tid, waiter.comm);
    if (*waiter.container)
        printf(" in %s%s%s", waiter.pod, *waiter.pod ? "/" : "", waiter.container);
    if (list->many_hosts)
        printf(" on %s", waiter.host);
    if (wait->flags & WAIT_OPEN)
        output_styled(STYLE_MARKED, "  [open]");
    if (wait->flags & WAIT_BEGAN_EARLIER)
        output_styled(STYLE_DIM, "  [began earlier]");
    putchar('\n');
}

void wait_list_print_text(const struct wait_list *list)
{
    struct profile *profile = list->profile;
    output_print_header(list->header);
    printf("# Duration  %-23s  %-15s %7s %7s  Command\n", "Start", "State", "Pid", "Tid");
    for (guint i = 0; i < list->waits->len && !ferror(stdout); i++) {
        const struct wait *wait = &g_array_index(list->waits, struct wait, i);
        g_autoptr(GArray) frames = wait_list_frames(list, wait);
        print_row(list, wait);
        for (guint depth = 0; depth < frames->len; depth++) {
            frame_id frame = g_array_index(frames, frame_id, depth);
            gboolean in_kernel =
                catalog_frame_object(profile->catalog, frame)->kind == OBJECT_KERNEL;
            output_styled(in_kernel ? STYLE_DIM : STYLE_PLAIN, "%12s[%c] %s\n", "",
                          in_kernel ? 'k' : '.', frame_name(profile, frames, depth));
        }
        if (frames->len)
            putchar('\n');
    }
}

static void add_json_stack(struct record *record, struct profile *profile, const GArray *frames)
{
    record_member(record, "stack");
    putchar('[');
    for (guint depth = frames->len; depth-- > 0;) {
        json_print_text(frame_name(profile, frames, depth));
        fputs_unlocked(depth ? ", " : "", stdout);
    }
    putchar(']');
}

static void add_folded_stack(struct record *record, struct profile *profile, const GArray *frames)
{
    g_autoptr(GString) stack = g_string_new(NULL);
    for (guint depth = frames->len; depth-- > 0;) {
        size_t start = stack->len;
        g_string_append(stack, frame_name(profile, frames, depth));
        g_strdelimit(stack->str + start, ";", ':');
        g_string_append(stack, depth ? ";" : "");
    }
    record_text(record, "stack", stack->str);
}

static void print_record(const struct wait_list *list, const struct wait *wait,
                         enum record_form form)
{
    struct waiter waiter = waiter_of(list->profile, wait);
    g_autoptr(GArray) frames = wait_list_frames(list, wait);
    struct record record = {.form = form};
    record_count(&record, "start_ns", MAX(wait->start_ns, 0));
    record_count(&record, "duration_ns", wait->duration_ns);
    record_count(&record, "pid", waiter.pid);
    record_count(&record, "tid", waiter.tid);
    record_text(&record, "comm", waiter.comm);
    record_text(&record, "state", task_state_names[wait->state]);
    record_flag(&record, "open", (wait->flags & WAIT_OPEN) != 0);
    record_flag(&record, "began_earlier", (wait->flags & WAIT_BEGAN_EARLIER) != 0);
    record_text(&record, "container", waiter.container);
    record_text(&record, "pod", waiter.pod);
    record_text(&record, "host", waiter.host);
    (form == RECORD_JSON ? add_json_stack : add_folded_stack)(&record, list->profile, frames);
    record_end(&record);
}

void wait_list_print_json(const struct wait_list *list)
{
    fputs("{\"header\": ", stdout);
    json_print_value(json_strings(list->header));
    fputs(", \"waits\": [", stdout);
    for (guint i = 0; i < list->waits->len; i++) {
        fputs(i ? ",\n" : "\n", stdout);
        print_record(list, &g_array_index(list->waits, struct wait, i), RECORD_JSON);
    }
    puts("]}");
}

void wait_list_print_csv(const struct wait_list *list)
{
    output_print_notes(list->header);
    print_record(list, &(struct wait){}, RECORD_CSV_TITLES);
    for (guint i = 0; i < list->waits->len; i++)
        print_record(list, &g_array_index(list->waits, struct wait, i), RECORD_CSV);
}
