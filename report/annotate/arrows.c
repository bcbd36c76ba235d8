#include "report/annotate/arrows.h"

#include "lib/base/numbers.h"

#define MAX_LANES 5

enum {
    UP = 1,
    DOWN = 2,
    RIGHT = 4,
    LEFT = 8
};

static const char *const strokes[16] = {" ", "│", "│", "│", "─", "└", "┌", "├",
                                        "─", "┘", "┐", "┤", "─", "┴", "┬", "┼"};

struct arrows {
    const struct annotation *annotation;
    uint8_t (*cells)[MAX_LANES]; /* for each instruction; lane 0 is nearest to the code */
    uint8_t *lane_to;            /* for each instruction, 1 + the lane of the jumps to it, or 0 */
    int n_lanes;
    GString *text;
};

/* The stretch that the jumps to one instruction cover. */
struct bundle {
    guint target, first, last;
};

static int shortest_first(const void *left, const void *right)
{
    const struct bundle *a = left, *b = right;

    return COMPARE(a->last - a->first, b->last - b->first);
}

static GArray *list_bundles(const struct annotation *annotation, const gboolean *shown)
{
    guint count = annotation->instructions->len;
    g_autofree guint *bundle_to = g_new0(guint, count);
    GArray *bundles = g_array_new(FALSE, FALSE, sizeof(struct bundle));

    for (guint from = 0; from < count; from++) {
        guint to = annotation_at(annotation, from)->jumps_to;
        if (to == NO_INSTRUCTION || !shown[from] || !shown[to])
            continue;
        if (!bundle_to[to])
            bundle_to[to] = g_array_append_vals(bundles, &(struct bundle){to, to, to}, 1)->len;
        struct bundle *bundle = &g_array_index(bundles, struct bundle, bundle_to[to] - 1);
        bundle->first = MIN(bundle->first, from);
        bundle->last = MAX(bundle->last, from);
    }
    g_array_sort(bundles, shortest_first);
    return bundles;
}

/* What a lane holds is no longer than `bundle`, and so may lie wholly inside it. */
static gboolean lane_is_free(const struct arrows *arrows, int lane, const struct bundle *bundle)
{
    for (guint i = bundle->first; i <= bundle->last; i++)
        if (arrows->cells[i][lane])
            return FALSE;
    return TRUE;
}

static void draw_bundle(struct arrows *arrows, int lane, const struct bundle *bundle,
                        const gboolean *shown)
{
    for (guint i = bundle->first; i <= bundle->last; i++) {
        gboolean joins =
            i == bundle->target ||
            (shown[i] && annotation_at(arrows->annotation, i)->jumps_to == bundle->target);
        arrows->cells[i][lane] =
            (i > bundle->first ? UP : 0) | (i < bundle->last ? DOWN : 0) | (joins ? RIGHT : 0);
    }
    arrows->lane_to[bundle->target] = lane + 1;
    arrows->n_lanes = MAX(arrows->n_lanes, lane + 1);
}

struct arrows *arrows_new(const struct annotation *annotation, const gboolean *shown)
{
    struct arrows *arrows = g_new(struct arrows, 1);
    g_autoptr(GArray) bundles = list_bundles(annotation, shown);

    *arrows = (struct arrows){.annotation = annotation,
                              .cells = g_malloc0_n(annotation->instructions->len, MAX_LANES),
                              .lane_to = g_malloc0(annotation->instructions->len),
                              .text = g_string_new(NULL)};
    for (guint i = 0; i < bundles->len; i++) {
        const struct bundle *bundle = &g_array_index(bundles, struct bundle, i);
        int lane = 0;
        while (lane < MAX_LANES && !lane_is_free(arrows, lane, bundle))
            lane++;
        if (lane < MAX_LANES)
            draw_bundle(arrows, lane, bundle, shown);
    }
    return arrows;
}

void arrows_free(struct arrows *arrows)
{
    g_free(arrows->cells);
    g_free(arrows->lane_to);
    g_string_free(arrows->text, TRUE);
    g_free(arrows);
}

const char *arrows_beside(struct arrows *arrows, guint instruction)
{
    guint to = annotation_at(arrows->annotation, instruction)->jumps_to;
    unsigned across = 0;

    g_string_truncate(arrows->text, 0);
    for (int lane = arrows->n_lanes; lane--;) {
        unsigned cell = arrows->cells[instruction][lane];
        g_string_append(arrows->text, strokes[cell | across]);
        across |= cell & RIGHT ? LEFT | RIGHT : 0;
    }
    const char *tip = across ? "─" : " ";
    if (arrows->lane_to[instruction])
        tip = ">";
    else if (to != NO_INSTRUCTION && !arrows->lane_to[to])
        tip = to > instruction ? "↓" : "↑";
    return g_string_append(arrows->text, tip)->str;
}

const char *arrows_above(struct arrows *arrows, guint instruction)
{
    g_string_truncate(arrows->text, 0);
    for (int lane = arrows->n_lanes; lane--;)
        g_string_append(arrows->text, strokes[arrows->cells[instruction][lane] & UP]);
    return g_string_append_c(arrows->text, ' ')->str;
}
