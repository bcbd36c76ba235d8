#include "lib/insn/recipe.h"

#include "include/mem_access.h"
#include "lib/insn/recipe_solve.h"

/* How many instructions before a sample an access may be, and still be blamed for it. */
#define SKID_MAX 4
/* Jumps are looked for this many instructions to either side, so that long functions stay cheap. */
#define JUMP_REACH 256
#define FUNCTION_MAX (4 << 20)
#define NO_INSN G_MAXUINT

struct recipe_finder {
    struct decoder *decoder;
    const uint8_t *code;
    size_t size;
    uint64_t offset;
    GArray *places; /* struct place, for each instruction in order */
};

struct place {
    uint32_t start;
    uint32_t target; /* of a jump within the function, else G_MAXUINT32 */
    uint8_t flow;    /* enum insn_flow */
    gboolean decoded;
};

struct recipe_finder *recipe_finder_new(const uint8_t *code, size_t size, uint64_t offset,
                                        GError **error)
{
    struct decoder *decoder = decoder_new(SYNTAX_INTEL, error);

    if (!decoder)
        return NULL;

    struct recipe_finder *finder = g_new(struct recipe_finder, 1);
    *finder = (struct recipe_finder){decoder, code, MIN(size, FUNCTION_MAX), offset,
                                     g_array_new(FALSE, FALSE, sizeof(struct place))};
    for (struct place place = {}; place.start < finder->size;) {
        uint32_t length = insn_length(code + place.start, finder->size - place.start);
        g_array_append_val(finder->places, place);
        place.start += MAX(length, 1);
    }
    return finder;
}

void recipe_finder_free(struct recipe_finder *finder)
{
    decoder_free(finder->decoder);
    g_array_unref(finder->places);
    g_free(finder);
}

static void decode(struct recipe_finder *finder, guint index, struct insn *insn)
{
    uint32_t start = g_array_index(finder->places, struct place, index).start;

    decoder_decode(finder->decoder, finder->code + start, finder->size - start,
                   finder->offset + start, insn);
}

static const struct place *place_at(struct recipe_finder *finder, guint index)
{
    struct place *place = &g_array_index(finder->places, struct place, index);
    struct insn insn;

    if (!place->decoded) {
        decode(finder, index, &insn);
        uint64_t target = insn.target - finder->offset;
        place->flow = insn.flow;
        place->target =
            insn.target && insn.flow != FLOW_CALL && target < finder->size ? target : G_MAXUINT32;
        place->decoded = TRUE;
    }
    return place;
}

static gboolean may_be_jump(const uint8_t *code, size_t size)
{
    return (code[0] & 0xf0) == 0x70 || code[0] == 0xe9 || code[0] == 0xeb ||
           (size > 1 && code[0] == 0x0f && (code[1] & 0xf0) == 0x80);
}

/* The instructions that may run just before one. */
struct ways_in {
    guint likeliest, other; /* or NO_INSN */
};

static void add_way(struct ways_in *ways, guint index)
{
    ways->other = ways->likeliest;
    ways->likeliest = index;
}

/* Most samples fall in loops, so a jump back is likelier than falling in, and that than a skip. */
static struct ways_in find_ways_in(struct recipe_finder *finder, guint index)
{
    struct ways_in ways = {NO_INSN, NO_INSN};
    uint32_t start = place_at(finder, index)->start;
    guint end = MIN(index + JUMP_REACH, finder->places->len);

    for (guint from = index - MIN(index, JUMP_REACH); from < end; from++) {
        uint32_t at = g_array_index(finder->places, struct place, from).start;
        if (from + 1 == index) {
            enum insn_flow flow = place_at(finder, from)->flow;
            if (flow != FLOW_JUMP && flow != FLOW_RETURN)
                add_way(&ways, from);
        } else if (may_be_jump(finder->code + at, finder->size - at) &&
                   place_at(finder, from)->target == start) {
            add_way(&ways, from);
        }
    }
    return ways;
}

/*
 * Walks back from the sample at `index` by the likeliest ways or, with `deviate`, by the other way
 * at the first join. Returns how many steps are sure.
 */
static unsigned follow(struct recipe_finder *finder, guint index, gboolean deviate,
                       struct trail *trail)
{
    unsigned sure = TRAIL_MAX;

    for (trail->length = 0; index != NO_INSN && trail->length < TRAIL_MAX; trail->length++) {
        struct insn insn;
        decode(finder, index, &insn);
        if (trail->length && insn.flow == FLOW_CALL)
            break;
        trail->offsets[trail->length] = insn.address;
        effect_of(finder->decoder, &insn, &trail->steps[trail->length]);

        struct ways_in ways = find_ways_in(finder, index);
        if (ways.other != NO_INSN)
            sure = MIN(sure, trail->length);
        index = deviate && sure == trail->length ? ways.other : ways.likeliest;
    }
    return sure;
}

static gboolean may_share_a_line(struct mem_operand a, struct mem_operand b)
{
    int64_t distance = (int64_t)a.sum.displacement - b.sum.displacement;

    a.sum.displacement = b.sum.displacement;
    return distance && ABS(distance) < CACHE_LINE && !memcmp(&a.sum, &b.sum, sizeof a.sum) &&
           !memcmp(a.loads, b.loads, sizeof a.loads);
}

/*
 * Whether the other way into a join has an access beside this one. A probe would find their line
 * contended whichever ran, and the wrong guess would turn false sharing into true.
 */
static gboolean has_rival(const struct trail *trail, unsigned step, const struct trail *other,
                          unsigned sure)
{
    struct mem_operand guess, rival;

    if (step <= sure || step >= trail->length || !trail_solve(trail, step, &guess))
        return FALSE;
    for (step = sure + 1; step <= SKID_MAX && step < other->length; step++)
        if (trail_solve(other, step, &rival) && may_share_a_line(guess, rival))
            return TRUE;
    return FALSE;
}

static void offer(struct mem_recipe *recipe, const struct trail *trail, unsigned step,
                  gboolean certain)
{
    struct mem_operand operand;

    if (step >= trail->length || !trail_solve(trail, step, &operand))
        return;
    operand.certain &= certain;
    for (unsigned i = 0; i < MEM_RECIPE_OPERANDS; i++) {
        struct mem_operand *taken = &recipe->operands[i];
        if (!taken->op)
            *taken = operand;
        if (!memcmp(&taken->sum, &operand.sum, sizeof operand.sum) &&
            !memcmp(taken->loads, operand.loads, sizeof operand.loads))
            return;
    }
}

/* A conditional jump is fused with the comparison before it, and the two retire as one. */
static unsigned stalled_step(struct recipe_finder *finder, guint before)
{
    return before != NO_INSN && place_at(finder, before)->flow == FLOW_BRANCH ? 2 : 1;
}

static int compare_starts(const void *a, const void *b)
{
    uint32_t left = ((const struct place *)a)->start, right = ((const struct place *)b)->start;

    return (left > right) - (left < right);
}

void recipe_finder_find(struct recipe_finder *finder, uint64_t offset, struct mem_recipe *recipe)
{
    struct place wanted = {.start = offset - finder->offset};
    struct trail trail, other = {};
    guint index;

    *recipe = (struct mem_recipe){};
    if (offset - finder->offset >= finder->size ||
        !g_array_binary_search(finder->places, &wanted, compare_starts, &index))
        return;

    struct ways_in ways = find_ways_in(finder, index);
    unsigned sure = follow(finder, index, FALSE, &trail);
    unsigned stalled = stalled_step(finder, ways.likeliest);

    /* An interrupt waits for the stalled instruction to retire, and so lands on the next. */
    offer(recipe, &trail, stalled, stalled <= sure);
    if (sure < SKID_MAX)
        follow(finder, index, TRUE, &other);
    if (ways.other != NO_INSN)
        offer(recipe, &other, stalled_step(finder, ways.other), FALSE);
    /* A store that finds the store buffer full is sampled before it runs. */
    offer(recipe, &trail, 0, FALSE);
    for (unsigned step = stalled + 1; step <= SKID_MAX; step++)
        if (!has_rival(&trail, step, &other, sure))
            offer(recipe, &trail, step, FALSE);
}

GBytes *recipes_answer(GBytes *file, const struct symbol_index *symbols, GBytes *request)
{
    size_t file_size, count = g_bytes_get_size(request) / sizeof(uint64_t);
    const uint8_t *bytes = g_bytes_get_data(file, &file_size);
    const uint64_t *offsets = g_bytes_get_data(request, NULL);
    struct mem_recipe *recipes = g_new0(struct mem_recipe, count);

    for (size_t i = 0; symbols && i < count;) {
        struct symbol function;
        if (!symbol_index_find(symbols, offsets[i], &function) || function.offset >= file_size) {
            i++;
            continue;
        }

        g_autoptr(recipe_finder) finder = recipe_finder_new(
            bytes + function.offset, MIN(function.size, file_size - function.offset),
            function.offset, NULL);
        if (!finder)
            break;
        do
            recipe_finder_find(finder, offsets[i], &recipes[i]);
        while (++i < count && offsets[i] - function.offset < function.size);
    }
    return g_bytes_new_take(recipes, count * sizeof *recipes);
}
