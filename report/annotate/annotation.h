/* One function's instructions, with their source and each event's counts. All output draws this. */
#pragma once

#include "report/annotate/code.h"
#include "report/annotate/source_file.h"
#include "report/input/weight.h"

#define NO_INSTRUCTION G_MAXUINT

struct event_column {
    const char *name; /* printable */
    enum event_unit unit;
    struct weight own;   /* the function's */
    struct weight total; /* the selection's */
    gboolean at_calls;   /* it holds time off the CPU */
};

/* A source position. All instructions at one position share one. Its strings are printable. */
struct place {
    const char *path;
    const char *file; /* the base name of `path` */
    uint32_t line;
    const char *function;       /* the one whose text this is, without parameters; "" if unknown */
    struct source_file *source; /* NULL if source is not wanted */
    const struct place *inlined_at; /* NULL in the annotated function's own text */
};

struct instruction {
    uint64_t address;
    const uint8_t *bytes;
    uint8_t length;
    uint8_t flow; /* enum insn_flow */
    uint8_t part; /* its index among the code's parts */
    gboolean marked;
    const char *mnemonic; /* NULL if undecoded */
    const char *operands;
    uint64_t target;           /* of a direct jump or call, else 0 */
    uint64_t reference;        /* the data that an operand points to, else 0 */
    const char *name;          /* printable: of the target or the reference; NULL if unknown */
    guint jumps_to;            /* the target's index if it is in this function */
    guint label;               /* from 1, if it is jumped to */
    const struct place *place; /* NULL if unknown */
    uint32_t source_column;    /* in the line of the outermost place; 0 if unknown */
};

struct annotation {
    function_id function;
    const char *symbol; /* printable, like `object` and `notes` */
    const char *object;
    struct code *code;
    GArray *instructions; /* struct instruction: part after part, each in order of address */
    GArray *columns;      /* struct event_column */
    struct weight *weights;
    guint n_labels;
    uint32_t first_line; /* of the function's declaration; 0 if unknown */
    GPtrArray *notes;
    GHashTable *places;
    GStringChunk *strings;
};

/* The annotator must outlive the result. */
struct annotation *annotation_new(struct annotator *annotator, function_id function,
                                  GError **error);
void annotation_free(struct annotation *annotation);
DEFINE_AUTO(annotation, annotation_free)

static inline struct instruction *annotation_at(const struct annotation *annotation, guint index)
{
    return &g_array_index(annotation->instructions, struct instruction, index);
}

static inline struct event_column *annotation_column(const struct annotation *annotation,
                                                     guint index)
{
    return &g_array_index(annotation->columns, struct event_column, index);
}

/* An instruction's weights, one for each column. */
static inline struct weight *annotation_weights(const struct annotation *annotation, guint index)
{
    return &annotation->weights[(size_t)index * annotation->columns->len];
}

/* Adds one weight for each column. */
void annotation_add_weights(const struct annotation *annotation, guint index, struct weight *sums);

/* The index of the instruction that holds `address`; else NO_INSTRUCTION. */
guint annotation_find(const struct annotation *annotation, uint64_t address);

/* Where a frame is in this function; 0 if it is in another. */
uint64_t annotation_frame_address(const struct annotation *annotation,
                                  const struct catalog *catalog, frame_id id);

/* The printable name of a part of the code, and its weight in a column. */
const char *annotation_part_name(const struct annotation *annotation, guint part);
struct weight annotation_part_weight(const struct annotation *annotation, guint part, guint column);

/* One line, as objdump has it: "callq 0x1030 <puts@plt>". */
char *instruction_text(const struct instruction *instruction);

/* The position in the annotated function's own text, for inlined code that of the call. */
const struct place *place_outermost(const struct place *place);

/* Frees `text`, and returns a copy that lives as long as the annotation. */
const char *annotation_keep(const struct annotation *annotation, char *text);
