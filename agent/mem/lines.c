#include "agent/mem/lines.h"

#include "lib/model/data_source.h"

/* A thread that finds a line contended less often than this has met a hand-over, not a fight. */
#define CONTENDED_ONE_IN 20
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static struct line_id line_of(const struct raw_access *access)
{
    return (struct line_id){access->value.space, access->value.position / CACHE_LINE};
}

static int compare_lines(struct line_id a, struct line_id b)
{
    return COMPARE(a.space, b.space) ?: COMPARE(a.index, b.index);
}

static int compare_accesses(const void *left, const void *right)
{
    const struct raw_access *a = left, *b = right;
    int order = compare_lines(line_of(a), line_of(b));

    if (!order)
        order = COMPARE(a->key.task, b->key.task);
    return order ?: COMPARE(b->value.period, a->value.period);
}

gboolean line_next_user(const struct raw_line *line, guint *at, struct line_user *user)
{
    if (*at == line->count)
        return FALSE;
    *user = (struct line_user){.hottest = &line->accesses[*at]};
    for (; *at < line->count && line->accesses[*at].key.task == user->hottest->key.task; ++*at) {
        const struct raw_access *access = &line->accesses[*at];
        if (access->key.source == ACCESS_WATCHPOINT)
            continue;
        user->samples += access->value.samples;
        user->period += access->value.period;
        user->contended += access->value.contended;
        user->bytes |= raw_access_bytes(access);
        user->writes |= (access->key.op & ACCESS_WRITE) != 0;
    }
    return TRUE;
}

static gboolean came_from_other_core(uint64_t data_src)
{
    enum served served = data_source_served(data_src);

    return served == SERVED_LOCAL_HITM || served == SERVED_REMOTE_HITM ||
           served == SERVED_LOCAL_PEER || served == SERVED_REMOTE_PEER;
}

static void sum_line(struct raw_line *line)
{
    gboolean contended = FALSE;
    struct line_user user;

    for (guint at = 0; line_next_user(line, &at, &user);) {
        line->samples += user.samples;
        line->period += user.period;
        line->cost += user.contended;
        contended |= user.contended && user.contended * CONTENDED_ONE_IN >= user.samples;
    }
    if (!contended)
        line->cost = 0;
    for (guint i = 0; i < line->count; i++)
        if (came_from_other_core(line->accesses[i].key.data_src))
            line->cost += line->accesses[i].value.samples;
}

GArray *lines_group(GArray *accesses)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(struct raw_line));

    g_array_sort(accesses, compare_accesses);
    for (guint i = 0; i < accesses->len;) {
        struct raw_line line = {.accesses = &g_array_index(accesses, struct raw_access, i)};
        line.id = line_of(line.accesses);
        for (; i < accesses->len && !compare_lines(line_of(&line.accesses[line.count]), line.id);
             i++)
            line.count++;
        sum_line(&line);
        g_array_append_val(lines, line);
    }
    return lines;
}

static int compare_worth(const void *left, const void *right)
{
    const struct raw_line *a = left, *b = right;

    return COMPARE(b->cost, a->cost) ?: COMPARE(b->samples, a->samples);
}

void lines_rank(GArray *lines)
{
    g_array_sort(lines, compare_worth);
}
