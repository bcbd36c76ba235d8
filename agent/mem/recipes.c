#include "agent/mem/recipes.h"

#include "lib/base/sort.h"

#include <bpf/bpf.h>

/* A request is worth its child for a frame with this many samples. */
#define SAMPLES_MIN 4
#define FRAMES_PER_REQUEST 128
/* An access is at most a function away from its sample. */
#define CODE_DISTANCE_MAX (4 << 20)

/* BPF checks the rest. A recipe must not point its samples at another file's code. */
static gboolean is_sound(const struct mem_recipe *recipe, uint64_t frame)
{
    for (size_t i = 0; i < MEM_RECIPE_OPERANDS; i++) {
        int64_t distance = recipe->operands[i].code_distance;
        if (ABS(distance) > CODE_DISTANCE_MAX || (frame ^ (frame + distance)) >> FRAME_OFFSET_BITS)
            return FALSE;
    }
    return TRUE;
}

/* A frame with no recipe gets an empty one, so that it is not asked about again. */
static void on_reply(void *context, GBytes *reply)
{
    struct recipe_supply *supply = context;
    g_autoptr(GArray) frames = g_steal_pointer(&supply->asked);
    gboolean answered = reply && g_bytes_get_size(reply) == frames->len * sizeof(struct mem_recipe);
    const struct mem_recipe *recipes = answered ? g_bytes_get_data(reply, NULL) : NULL;

    g_debug("%s for %u frames", answered ? "recipes" : "no answer", frames->len);
    for (guint i = 0; i < frames->len; i++) {
        uint64_t frame = g_array_index(frames, uint64_t, i);
        struct mem_recipe_entry entry = {};
        struct mem_hot_frame *hot = &supply->state->hot[mem_hot_frame_place(frame)];
        if (recipes && is_sound(&recipes[i], frame))
            entry.recipe = recipes[i];
        if (recipes)
            bpf_map_update_elem(supply->map_fd, &frame, &entry, BPF_ANY);
        if (hot->frame == frame)
            hot->samples = 0;
    }
}

/* 0 if there is none. Frames of files that cannot be decoded give up their places. */
static uint64_t hottest_frame(const struct recipe_supply *supply)
{
    struct mem_hot_frame best = {0, SAMPLES_MIN - 1};

    for (size_t i = 0; i < G_N_ELEMENTS(supply->state->hot); i++) {
        struct mem_hot_frame hot = supply->state->hot[i];
        if (hot.samples <= best.samples)
            continue;
        const struct file *file = files_find(supply->sources.files, hot.frame);
        if (file && *file->names)
            best = hot;
        else if (!file || !file->indexing)
            supply->state->hot[i].samples = 0;
    }
    return best.frame;
}

/* The frames of the same file, in ascending order. If there are too many, the hotter ones. */
static GArray *frames_beside(const struct recipe_supply *supply, uint64_t frame)
{
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(uint64_t));

    for (uint64_t least = 1; least == 1 || frames->len > FRAMES_PER_REQUEST; least *= 2) {
        g_array_set_size(frames, 0);
        g_array_append_val(frames, frame);
        for (size_t i = 0; i < G_N_ELEMENTS(supply->state->hot); i++) {
            struct mem_hot_frame hot = supply->state->hot[i];
            if (hot.samples >= least && hot.frame != frame &&
                !((hot.frame ^ frame) >> FRAME_OFFSET_BITS))
                g_array_append_val(frames, hot.frame);
        }
    }
    sort_by_leading_key(frames, sizeof(uint64_t));
    return frames;
}

gboolean recipe_supply_ask(struct recipe_supply *supply)
{
    uint64_t frame = supply->asked ? 0 : hottest_frame(supply);

    if (!frame)
        return FALSE;
    supply->asked = frames_beside(supply, frame);

    const struct file *file = files_find(supply->sources.files, frame);
    uint64_t *offsets = g_new(uint64_t, supply->asked->len);
    for (guint i = 0; i < supply->asked->len; i++)
        offsets[i] = g_array_index(supply->asked, uint64_t, i) & FRAME_OFFSET_MASK;
    g_autoptr(GBytes) request = g_bytes_new_take(offsets, supply->asked->len * sizeof(*offsets));
    indexer_run(supply->sources.indexer, file->content, file->names, request, on_reply, supply);
    return TRUE;
}

void recipe_supply_clear(struct recipe_supply *supply)
{
    g_clear_pointer(&supply->asked, g_array_unref);
}
