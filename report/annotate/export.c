#include "report/annotate/export.h"

#include "report/annotate/hot_lines.h"
#include "report/output/json.h"
#include "report/output/record.h"

#include <inttypes.h>

static json_t *json_with_weights(json_t *object, const struct weight *weights, guint count)
{
    json_t *samples = json_array(), *periods = json_array();

    for (guint i = 0; i < count; i++) {
        json_array_append_new(samples, json_integer((json_int_t)weights[i].samples));
        json_array_append_new(periods, json_integer((json_int_t)weights[i].period));
    }
    json_object_set_new(object, "samples", samples);
    json_object_set_new(object, "period", periods);
    return object;
}

/* A string, since a kernel's addresses do not fit the numbers of most JSON readers. */
static json_t *json_address(uint64_t address)
{
    return json_sprintf("%#" PRIx64, address);
}

static json_t *json_with_place(json_t *object, const struct place *place)
{
    gboolean known = place && place->line;

    json_object_set_new(object, "file", known ? json_string(place->path) : json_null());
    json_object_set_new(object, "line", known ? json_integer(place->line) : json_null());
    if (known && place_flag(place) != ' ')
        json_object_set_new(object, "mark", json_sprintf("%c", place_flag(place)));
    if (place && *place->function)
        json_object_set_new(object, "function", json_string(place->function));
    return object;
}

static json_t *column_to_json(const struct event_column *column)
{
    return json_pack("{s:s, s:I, s:I, s:I, s:I}", "name", column->name, "samples",
                     (json_int_t)column->own.samples, "period", (json_int_t)column->own.period,
                     "total_samples", (json_int_t)column->total.samples, "total_period",
                     (json_int_t)column->total.period);
}

static json_t *instruction_to_json(const struct annotation *annotation, guint index)
{
    const struct instruction *instruction = annotation_at(annotation, index);
    const struct place *place = instruction->place;
    g_autofree char *text = instruction_text(instruction);
    json_t *object = json_pack("{s:o, s:i, s:s}", "address", json_address(instruction->address),
                               "size", instruction->length, "text", text);

    json_with_place(object, place);
    if (place && place->inlined_at) {
        json_t *calls = json_array();
        while ((place = place->inlined_at))
            json_array_append_new(calls, json_with_place(json_object(), place));
        json_object_set_new(object, "inlined_at", calls);
    }
    return json_with_weights(object, annotation_weights(annotation, index),
                             annotation->columns->len);
}

static json_t *parts_to_json(const struct annotation *annotation)
{
    guint n_columns = annotation->columns->len;
    g_autofree struct weight *weights = g_new(struct weight, n_columns);
    json_t *parts = json_array();

    for (guint i = 0; i < annotation->code->parts->len; i++) {
        const struct code_part *part = &g_array_index(annotation->code->parts, struct code_part, i);
        json_t *object = json_pack("{s:s, s:o, s:I}", "symbol", annotation_part_name(annotation, i),
                                   "address", json_address(part->address), "size",
                                   (json_int_t)g_bytes_get_size(part->bytes));
        for (guint column = 0; column < n_columns; column++)
            weights[column] = annotation_part_weight(annotation, i, column);
        json_array_append_new(parts, json_with_weights(object, weights, n_columns));
    }
    return parts;
}

static json_t *hot_lines_to_json(const struct view *view)
{
    g_autoptr(GPtrArray) lines = hot_lines_new(view);
    json_t *array = json_array();

    for (guint i = 0; i < lines->len; i++) {
        const struct hot_line *line = lines->pdata[i];
        g_autofree char *text = place_text(line->place);
        json_t *object = json_with_place(json_pack("{s:s?}", "source", text), line->place);
        json_array_append_new(array, json_with_weights(object, line->weights, view->end_column));
    }
    return array;
}

void annotation_print_json(const struct view *view, char **header)
{
    const struct annotation *annotation = view->annotation;
    json_t *events = json_array(), *instructions = json_array();

    for (guint i = 0; i < annotation->columns->len; i++)
        json_array_append_new(events, column_to_json(annotation_column(annotation, i)));
    for (guint i = 0; i < annotation->instructions->len; i++)
        json_array_append_new(instructions, instruction_to_json(annotation, i));
    json_print(json_pack("{s:s, s:s, s:o, s:o, s:o, s:o*, s:o}", "symbol", annotation->symbol,
                         "dso", annotation->object, "header", json_strings(header), "events",
                         events, "parts", parts_to_json(annotation), "lines",
                         view->options->line_summary ? hot_lines_to_json(view) : NULL,
                         "instructions", instructions));
}

static const char *joined(GString *name, const char *first, const char *second)
{
    return g_string_append(g_string_append_c(g_string_assign(name, first), ' '), second)->str;
}

static void print_instruction(const struct annotation *annotation, guint index,
                              enum record_form form)
{
    const struct instruction *instruction = annotation_at(annotation, index);
    const struct place *place = instruction->place;
    const struct weight *weights = annotation_weights(annotation, index);
    g_autofree char *text = instruction_text(instruction);
    g_autoptr(GString) name = g_string_new(NULL);
    struct record record = {.form = form};

    record_address(&record, "address", instruction->address);
    record_text(&record, "text", text);
    record_text(&record, "file", place && place->line ? place->path : NULL);
    record_count(&record, "line", place ? place->line : 0);
    record_text(&record, "function", place ? place->function : NULL);
    for (guint i = 0; i < annotation->columns->len; i++) {
        const char *event = annotation_column(annotation, i)->name;
        record_count(&record, joined(name, event, "samples"), weights[i].samples);
        record_count(&record, joined(name, event, "period"), weights[i].period);
    }
    record_end(&record);
}

void annotation_print_csv(const struct annotation *annotation, char **header)
{
    output_print_notes(header);
    print_instruction(annotation, 0, RECORD_CSV_TITLES);
    for (guint i = 0; i < annotation->instructions->len; i++)
        print_instruction(annotation, i, RECORD_CSV);
}

static json_t *statement_to_json(const struct annotation *annotation,
                                 const struct statement *statement)
{
    if (!statement)
        return json_null();
    json_t *instructions = json_array();
    for (guint i = 0; i < statement->instructions->len; i++)
        json_array_append_new(
            instructions,
            instruction_to_json(annotation, g_array_index(statement->instructions, guint, i)));
    json_t *object =
        json_pack("{s:s?, s:o}", "source", statement->text, "instructions", instructions);
    return json_with_weights(json_with_place(object, statement->place), statement->weights,
                             annotation->columns->len);
}

static int64_t period_change(const struct aligned_line *line, guint column)
{
    return (int64_t)(aligned_weight(line, AFTER, column).period -
                     aligned_weight(line, BEFORE, column).period);
}

void comparison_print_json(const struct comparison *comparison, char **header)
{
    const struct annotation *before = comparison->sides[BEFORE], *after = comparison->sides[AFTER];
    json_t *events = json_array(), *lines = json_array();

    for (guint i = 0; i < after->columns->len; i++)
        json_array_append_new(
            events, json_pack("{s:s, s:o, s:o}", "name", annotation_column(after, i)->name,
                              "before", column_to_json(annotation_column(before, i)), "after",
                              column_to_json(annotation_column(after, i))));
    for (guint i = 0; i < comparison->lines->len; i++) {
        const struct aligned_line *line = comparison_line(comparison, i);
        json_t *changes = json_array();
        for (guint column = 0; column < after->columns->len; column++)
            json_array_append_new(changes, json_integer(period_change(line, column)));
        json_array_append_new(lines,
                              json_pack("{s:o, s:o, s:o}", "period_change", changes, "before",
                                        statement_to_json(before, line->sides[BEFORE]), "after",
                                        statement_to_json(after, line->sides[AFTER])));
    }
    json_print(json_pack("{s:s, s:o, s:o, s:o}", "symbol", after->symbol, "header",
                         json_strings(header), "events", events, "lines", lines));
}

static void add_side(struct record *record, const struct comparison *comparison,
                     const struct aligned_line *line, enum side side)
{
    const struct statement *statement = line->sides[side];
    const struct place *place = statement ? statement->place : NULL;
    const char *prefix = side == BEFORE ? "before" : "after";
    g_autoptr(GString) name = g_string_new(NULL);

    record_text(record, joined(name, prefix, "file"), place ? place->path : NULL);
    record_count(record, joined(name, prefix, "line"), place ? place->line : 0);
    record_text(record, joined(name, prefix, "mark"),
                place ? g_strchomp((char[]){place_flag(place), 0}) : NULL);
    record_text(record, joined(name, prefix, "source"), place ? statement->text : NULL);
    for (guint i = 0; i < comparison->sides[side]->columns->len; i++)
        record_count(record,
                     joined(name, prefix, annotation_column(comparison->sides[side], i)->name),
                     aligned_weight(line, side, i).period);
}

static void print_aligned(const struct comparison *comparison, guint index, enum record_form form)
{
    struct record record = {.form = form};

    add_side(&record, comparison, comparison_line(comparison, index), BEFORE);
    add_side(&record, comparison, comparison_line(comparison, index), AFTER);
    record_end(&record);
}

void comparison_print_csv(const struct comparison *comparison, char **header)
{
    output_print_notes(header);
    print_aligned(comparison, 0, RECORD_CSV_TITLES);
    for (guint i = 0; i < comparison->lines->len; i++)
        print_aligned(comparison, i, RECORD_CSV);
}
