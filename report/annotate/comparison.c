/*
 * The source was usually edited between the builds, so equal numbers need not be equal lines, and
 * the older text may be gone. Lines are therefore paired as diff pairs them, keeping their order,
 * by how alike they are: in text where both are known, in the columns at which code begins, in
 * that code, and in place within the function.
 */
#include "report/annotate/comparison.h"

#include "lib/base/numbers.h"
#include "report/annotate/cells.h"

#define MNEMONIC_KINDS 64
#define MAX_PAIRS (16U << 20) /* past it, lines are paired by their place alone */
#define SCORE_SAME_TEXT 8.0f
#define SCORE_SAME_COLUMNS 5.0f
#define SCORE_SAME_CODE 3.0f
#define SCORE_SAME_PLACE 2.0f
#define LEAST_SCORE 0.5f

static void statement_free(void *data)
{
    struct statement *statement = data;

    g_free(statement->text);
    g_array_unref(statement->instructions);
    g_free(statement);
}

static int in_source_order(const void *left, const void *right)
{
    const struct place *a = (*(const struct statement *const *)left)->place;
    const struct place *b = (*(const struct statement *const *)right)->place;

    if (!a || !b)
        return !!a - !!b;
    return strcmp(a->file, b->file) ?: COMPARE(a->line, b->line);
}

static struct statement *statement_new(const struct annotation *annotation,
                                       const struct place *place)
{
    struct statement *statement =
        g_malloc0(sizeof(*statement) + annotation->columns->len * sizeof(struct weight));

    statement->place = place;
    statement->text = place ? place_text(place) : NULL;
    statement->instructions = g_array_new(FALSE, FALSE, sizeof(guint));
    return statement;
}

/* An instruction that belongs to no line goes with the one before it. */
static GPtrArray *list_statements(const struct annotation *annotation)
{
    GPtrArray *statements = g_ptr_array_new_with_free_func(statement_free);
    g_autoptr(GHashTable) by_place = g_hash_table_new(NULL, NULL);
    const struct place *current = NULL;

    for (guint i = 0; i < annotation->instructions->len; i++) {
        const struct place *place = place_outermost(annotation_at(annotation, i)->place);
        current = place && place->line ? place : current;
        struct statement *statement = g_hash_table_lookup(by_place, current);
        if (!statement) {
            statement = statement_new(annotation, current);
            g_hash_table_insert(by_place, (void *)current, statement);
            g_ptr_array_add(statements, statement);
        }
        g_array_append_val(statement->instructions, i);
        annotation_add_weights(annotation, i, statement->weights);
    }
    g_ptr_array_sort(statements, in_source_order);
    return statements;
}

/* What likeness is judged by. */
struct traits {
    const char *text;
    int64_t place;    /* lines from the function's declaration */
    uint64_t columns; /* a bit for each, modulo 64 */
    guint size;
    uint8_t mnemonics[MNEMONIC_KINDS];
};

static const char *true_text(const struct statement *statement)
{
    return statement && statement->text && place_flag(statement->place) == ' ' ? statement->text
                                                                               : NULL;
}

static struct traits *list_traits(const struct annotation *annotation, const GPtrArray *statements)
{
    struct traits *all = g_new0(struct traits, statements->len);

    for (guint i = 0; i < statements->len; i++) {
        const struct statement *statement = statements->pdata[i];
        struct traits *traits = &all[i];
        traits->text = true_text(statement);
        traits->place =
            statement->place ? (int64_t)statement->place->line - annotation->first_line : 0;
        traits->size = MIN(statement->instructions->len, UINT8_MAX);
        for (guint n = 0; n < traits->size; n++) {
            const struct instruction *instruction =
                annotation_at(annotation, g_array_index(statement->instructions, guint, n));
            traits->columns |=
                instruction->source_column ? 1ULL << instruction->source_column % 64 : 0;
            traits->mnemonics[g_str_hash(instruction->mnemonic ?: "") % MNEMONIC_KINDS]++;
        }
    }
    return all;
}

static float likeness(const struct traits *a, const struct traits *b)
{
    guint shared = 0;

    for (int i = 0; i < MNEMONIC_KINDS; i++)
        shared += MIN(a->mnemonics[i], b->mnemonics[i]);
    float code = (float)shared / (float)MAX(a->size, b->size);
    float columns = (float)__builtin_popcountll(a->columns & b->columns) /
                    (float)MAX(__builtin_popcountll(a->columns | b->columns), 1);
    return SCORE_SAME_COLUMNS * columns +
           (a->text && b->text && g_str_equal(a->text, b->text) ? SCORE_SAME_TEXT : 0) +
           (a->place == b->place ? SCORE_SAME_PLACE : 0) + SCORE_SAME_CODE * code * code;
}

static void add_line(struct comparison *comparison, guint *at, gboolean before, gboolean after)
{
    struct aligned_line line = {
        {before ? comparison->statements[BEFORE]->pdata[at[BEFORE]++] : NULL,
         after ? comparison->statements[AFTER]->pdata[at[AFTER]++] : NULL}};

    g_array_append_val(comparison->lines, line);
}

/* Cell (i, j) holds the best score for the statements from i and from j on. */
static float *score_pairs(const struct traits *before, guint n, const struct traits *after, guint m)
{
    size_t stride = m + 1;
    float *best = g_new0(float, (n + 1) * stride);

    for (size_t i = n; i--;) {
        for (size_t j = m; j--;) {
            float *cell = &best[i * stride + j];
            float paired = likeness(&before[i], &after[j]) - LEAST_SCORE + cell[stride + 1];
            *cell = MAX(paired, MAX(cell[stride], cell[1]));
        }
    }
    return best;
}

static void align(struct comparison *comparison)
{
    guint n = comparison->statements[BEFORE]->len, m = comparison->statements[AFTER]->len;
    g_autofree struct traits *before =
        list_traits(comparison->sides[BEFORE], comparison->statements[BEFORE]);
    g_autofree struct traits *after =
        list_traits(comparison->sides[AFTER], comparison->statements[AFTER]);
    g_autofree float *best = (uint64_t)n * m <= MAX_PAIRS ? score_pairs(before, n, after, m) : NULL;
    guint at[N_SIDES] = {};

    while (at[BEFORE] < n && at[AFTER] < m) {
        int64_t order = before[at[BEFORE]].place - after[at[AFTER]].place;
        const float *cell = best ? &best[(size_t)at[BEFORE] * (m + 1) + at[AFTER]] : NULL;
        gboolean before_alone = cell ? *cell == cell[m + 1] : order < 0;
        gboolean after_alone = cell ? *cell == cell[1] : order > 0;
        if (before_alone && after_alone)
            add_line(comparison, at, order <= 0, order > 0);
        else
            add_line(comparison, at, !after_alone, !before_alone);
    }
    while (at[BEFORE] < n || at[AFTER] < m)
        add_line(comparison, at, at[BEFORE] < n, at[AFTER] < m);
}

struct comparison *comparison_new(const struct annotation *before, const struct annotation *after)
{
    struct comparison *comparison = g_new(struct comparison, 1);

    *comparison = (struct comparison){
        .sides = {before, after},
        .statements = {list_statements(before), list_statements(after)},
        .lines = g_array_new(FALSE, FALSE, sizeof(struct aligned_line)),
    };
    align(comparison);
    return comparison;
}

void comparison_free(struct comparison *comparison)
{
    g_ptr_array_unref(comparison->statements[BEFORE]);
    g_ptr_array_unref(comparison->statements[AFTER]);
    g_array_unref(comparison->lines);
    g_free(comparison);
}

gboolean aligned_line_was_edited(const struct aligned_line *line)
{
    const char *before = true_text(line->sides[BEFORE]), *after = true_text(line->sides[AFTER]);

    return before && after && !g_str_equal(before, after);
}
