#include "agent/mem/watcher.h"

#include "agent/clock.h"
#include "agent/mem/questions.h"

/*
 * Hits slow a thread, which can push it into another's turn at a line that they otherwise use at
 * different times. So rounds are short, start at random moments, and most must agree.
 */
#define ROUNDS 9
#define ROUNDS_TO_AGREE 7
#define ROUND_MS 2
#define ROUND_JITTER_US 1000
#define TURNS_MIN 4
#define WRITES_MIN 2
/* In pauses. */
#define BACKOFF_MAX 32
#define RECHECK_AFTER 12
#define PROOF_LASTS 24
#define FORGET_AFTER (2 * BACKOFF_MAX)

struct case_file {
    struct line_id id;
    uint64_t due_ns, proven_until_ns;
    uint64_t changed; /* the bytes that its last watch saw change */
    unsigned attempts;
};

struct watcher {
    const struct bpf_program *program;
    struct mem_state *state;
    uint64_t pause_ns;
    GArray *cases; /* struct case_file; few, as watches are rare */
    struct watch_plan plan;
    GArray *armed;
    struct line_id watched;
    guint timer, rounds, rounds_with_turns;
};

struct watcher *watcher_new(const struct bpf_program *program, struct mem_state *state,
                            uint64_t pause_ns)
{
    struct watcher *watcher = g_new0(struct watcher, 1);

    watcher->program = program;
    watcher->state = state;
    watcher->pause_ns = pause_ns;
    watcher->cases = g_array_new(FALSE, FALSE, sizeof(struct case_file));
    return watcher;
}

void watcher_free(struct watcher *watcher)
{
    g_clear_handle_id(&watcher->timer, g_source_remove);
    g_clear_pointer(&watcher->armed, g_array_unref);
    g_array_unref(watcher->cases);
    g_free(watcher);
}

static struct case_file *find_case(const struct watcher *watcher, struct line_id id)
{
    for (guint i = 0; i < watcher->cases->len; i++) {
        struct case_file *file = &g_array_index(watcher->cases, struct case_file, i);
        if (file->id.space == id.space && file->id.index == id.index)
            return file;
    }
    return NULL;
}

static gboolean on_round_end(void *context);

static void start_round(struct watcher *watcher)
{
    watcher->rounds++;
    watcher->state->turns = (struct mem_turns){};
    watcher->armed = watchpoints_arm(&watcher->plan, watcher->program);
    watcher->timer = g_timeout_add_full(G_PRIORITY_HIGH, ROUND_MS, on_round_end, watcher, NULL);
}

static void end_watch(struct watcher *watcher)
{
    struct case_file *file = find_case(watcher, watcher->watched);
    uint64_t now_ns = clock_now_ns();

    g_debug("watched %u threads: they took turns in %u of %u rounds", watcher->plan.count,
            watcher->rounds_with_turns, watcher->rounds);
    if (watcher->rounds_with_turns == ROUNDS_TO_AGREE) {
        file->attempts = 0;
        file->due_ns = now_ns + RECHECK_AFTER * watcher->pause_ns;
        file->proven_until_ns = now_ns + PROOF_LASTS * watcher->pause_ns;
    }
}

static gboolean on_round_end(void *context)
{
    struct watcher *watcher = context;

    const struct mem_turns *turns = &watcher->state->turns;
    g_clear_pointer(&watcher->armed, g_array_unref);
    find_case(watcher, watcher->watched)->changed |= turns->changed;
    watcher->rounds_with_turns += turns->count >= TURNS_MIN && turns->writes >= WRITES_MIN;
    if (watcher->rounds_with_turns == ROUNDS_TO_AGREE ||
        watcher->rounds - watcher->rounds_with_turns > ROUNDS - ROUNDS_TO_AGREE) {
        watcher->timer = 0;
        end_watch(watcher);
        return G_SOURCE_REMOVE;
    }
    g_usleep(g_random_int_range(0, ROUND_JITTER_US));
    start_round(watcher);
    return G_SOURCE_REMOVE;
}

static void start_watch(struct watcher *watcher, struct line_id id, const struct watch_plan *plan)
{
    if (!find_case(watcher, id))
        g_array_append_vals(watcher->cases, &(struct case_file){.id = id}, 1);

    struct case_file *file = find_case(watcher, id);
    uint64_t pauses = MIN(1ULL << MIN(file->attempts, BACKOFF_MAX), BACKOFF_MAX);
    file->attempts++;
    file->changed = 0;
    file->due_ns = clock_now_ns() + pauses * watcher->pause_ns;
    watcher->watched = id;
    watcher->plan = *plan;
    watcher->rounds = watcher->rounds_with_turns = 0;
    start_round(watcher);
}

static void forget_old_cases(struct watcher *watcher, uint64_t now_ns)
{
    for (guint i = watcher->cases->len; i-- > 0;)
        if (g_array_index(watcher->cases, struct case_file, i).due_ns +
                FORGET_AFTER * watcher->pause_ns <
            now_ns)
            g_array_remove_index_fast(watcher->cases, i);
}

gboolean watcher_consider(struct watcher *watcher, const GArray *lines, uint64_t elapsed_ns)
{
    uint64_t now_ns = clock_now_ns();
    struct watch_plan plan;

    if (watcher->armed)
        return FALSE;
    forget_old_cases(watcher, now_ns);
    for (guint i = 0; i < lines->len; i++) {
        const struct raw_line *line = &g_array_index(lines, struct raw_line, i);
        const struct case_file *file = find_case(watcher, line->id);
        if (file && file->due_ns > now_ns)
            continue;
        if ((!line->cost && plan_turn_count(line, elapsed_ns, &plan)) ||
            plan_writer_search(line, watcher->state->runners, file ? file->attempts : 0, &plan)) {
            start_watch(watcher, line->id, &plan);
            return TRUE;
        }
    }
    return FALSE;
}

/* Of the bytes that changed, those that several threads touch are changed by others. */
static void mark_contended(struct raw_line *line, uint64_t changed)
{
    uint64_t touched = 0, shared = 0;
    struct line_user user;

    for (guint at = 0; line_next_user(line, &at, &user); touched |= user.bytes)
        shared |= touched & user.bytes;
    line->cost = line->samples;
    for (struct raw_access *access = line->accesses; access < line->accesses + line->count;
         access++) {
        if (access->key.source == ACCESS_ESTIMATED) {
            access->value.contended = access->value.samples;
            access->value.changed |= changed & shared & raw_access_bytes(access);
        }
    }
}

void watcher_apply(struct watcher *watcher, GArray *lines, uint64_t elapsed_ns)
{
    uint64_t start_ns = clock_now_ns() - elapsed_ns;
    struct watch_plan plan;

    for (guint i = 0; i < lines->len; i++) {
        struct raw_line *line = &g_array_index(lines, struct raw_line, i);
        const struct case_file *file = find_case(watcher, line->id);
        if (!file || file->proven_until_ns < start_ns || !plan_turn_count(line, elapsed_ns, &plan))
            continue;
        mark_contended(line, file->changed);
    }
}
