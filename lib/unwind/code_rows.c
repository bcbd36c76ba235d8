#include "lib/unwind/code_rows.h"

#include "lib/base/sort.h"
#include "lib/elf/byte_reader.h"
#include "lib/elf/plt.h"
#include "lib/unwind/function_trace.h"

/* Decoding takes a microsecond or so an instruction, and the table is being waited for. */
#define MAX_INSTRUCTIONS 500000
/* Beyond this lies the like of V8's built-in functions, which follow no ABI and keep bp. */
#define MAX_GAP_BYTES (1 << 20)
/* After so many invalid instructions, a gap is taken for a table of data. */
#define MAX_INVALID 4
/* The start-up code that every file has is proved without reading any symbols. */
#define SYMBOLS_FROM_BYTES 1024

static gboolean section_range(const struct elf_file *file, const struct elf_section *section,
                              struct code_range *range)
{
    size_t size = 0;
    const uint8_t *bytes = section && section->header.sh_flags & SHF_EXECINSTR
                               ? elf_file_bytes_at(file, section->header.sh_addr, &size)
                               : NULL;

    if (bytes)
        *range = (struct code_range){bytes - file->data,
                                     bytes - file->data + MIN(size, section->header.sh_size)};
    return bytes != NULL;
}

/* A PLT only pushes and jumps. A header that begins with a push of the GOT is entered after one. */
static void add_plt(struct rows *rows, const struct elf_file *file, struct code_range range)
{
    struct byte_reader first = byte_reader_at(file->data, range.end, range.start);
    struct unwind_rule rule = rule_of_kind(UNWIND_CFA);

    if (READ_BYTES(&first, 0xff, 0x35))
        rule.cfa_offset += ARCH_WORD;
    for (uint32_t at = range.start, length; at < range.end; at += length) {
        struct byte_reader code = byte_reader_at(file->data, range.end, at);
        length = insn_length(code.at, read_left(&code));
        if (!length || read_if(&code, 0xe8)) /* a retpoline's call */
            break;
        rows_add(rows, at, at + length, &rule);
        read_if(&code, 0xf2); /* bnd */
        if (read_if(&code, 0x68) || READ_BYTES(&code, 0xff, 0x35) || READ_BYTES(&code, 0x41, 0x53))
            rule.cfa_offset += ARCH_WORD;
        else if (read_if(&code, 0xe9) || READ_BYTES(&code, 0xff, 0x25))
            rule.cfa_offset = ARCH_WORD;
    }
    rows_end_pass(rows);
}

/* The byte before counts too: a handler "returns" here, and return addresses are taken less 1. */
void rows_add_signal_returns(struct rows *rows, const struct elf_file *file,
                             struct code_range range)
{
    const struct unwind_rule rule = rule_of_kind(UNWIND_SIGNAL);

    for (uint32_t at = MAX(range.start, 1); at < range.end; at++) {
        struct byte_reader code = byte_reader_at(file->data, range.end, at);
        /* mov $__NR_rt_sigreturn, %rax or %eax; syscall */
        if ((READ_BYTES(&code, 0x48, 0xc7, 0xc0) || read_if(&code, 0xb8)) &&
            READ_BYTES(&code, 15, 0, 0, 0, 0x0f, 0x05))
            rows_add(rows, at - 1, code.at - file->data, &rule);
    }
}

static GArray *find_code(const struct elf_file *file)
{
    GArray *code = g_array_new(FALSE, FALSE, sizeof(struct code_range));
    struct code_range range;

    for (size_t i = 0; i < file->n_sections; i++)
        if (section_range(file, &file->sections[i], &range))
            g_array_append_val(code, range);
    for (size_t i = 0; i < file->n_segments && file->n_sections <= 1; i++) {
        const struct elf_segment *segment = &file->segments[i];
        range = (struct code_range){segment->offset, segment->offset + segment->size};
        if (segment->executable)
            g_array_append_val(code, range);
    }
    sort_by_leading_key(code, sizeof(uint32_t));
    return code;
}

struct gap_search {
    const struct elf_file *file;
    GArray *code, *gaps;
    guint next_code;
    uint64_t bytes;
};

/* Padding between two functions is closed, which saves a tenth of the rows. */
static bool visit_gap(void *context, struct code_range gap)
{
    struct gap_search *search = context;

    for (; search->next_code < search->code->len; search->next_code++) {
        struct code_range code = g_array_index(search->code, struct code_range, search->next_code);
        struct code_range part = {MAX(code.start, gap.start), MIN(code.end, gap.end)};
        uint32_t length = part.end - part.start;
        bool inside = code.start < gap.start && gap.end < code.end;
        if (part.start < part.end && length <= MAX_GAP_BYTES) {
            if (skip_padding(search->file, part.start, part.end) == part.end) {
                if (inside)
                    return true;
            } else {
                g_array_append_val(search->gaps, part);
                search->bytes += length;
            }
        }
        if (code.end > gap.end)
            break;
        gap.start = MAX(gap.start, code.end); /* forged sections may overlap */
    }
    return false;
}

/* A local label may be anywhere in a function, and a cold part is jumped to with a frame built. */
static void add_symbol(void *context, const struct elf_symbol *symbol)
{
    const unsigned label = SYMBOL_LOCAL | SYMBOL_UNSIZED;
    struct tracer *tracer = context;
    uint64_t offset;

    if (symbol->is_code && (symbol->flags & label) != label &&
        elf_file_offset_of(tracer->file, symbol->address, &offset) &&
        tracer_is_open(tracer, offset) && !g_strstr_len(symbol->name, SYMBOL_NAME_MAX, ".cold"))
        tracer_add_called(tracer, offset);
}

static void trace_known_starts(struct tracer *tracer)
{
    while (tracer->called->len || tracer->referenced->len) {
        GArray *starts = tracer->called->len ? tracer->called : tracer->referenced;
        uint32_t start = g_array_index(starts, uint32_t, starts->len - 1);
        g_array_set_size(starts, starts->len - 1);
        trace_function(tracer, start, starts == tracer->called ? START_CALLED : START_REFERENCED);
    }
}

static uint32_t after_next_dead_end(struct tracer *tracer, uint32_t offset, unsigned *n_invalid)
{
    struct insn insn;

    for (; tracer_is_open(tracer, offset); offset += insn.length) {
        if (!tracer_decode(tracer, offset, &insn)) {
            ++*n_invalid;
            return offset + 1;
        }
        if (insn_is_dead_end(&insn))
            return offset + insn.length;
    }
    return offset;
}

/* Code that only a pointer leads to. If it returns with sp unchanged, that proves it a function. */
static void trace_rest(struct tracer *tracer, struct code_range gap)
{
    unsigned n_invalid = 0;

    for (uint32_t at = gap.start; at < gap.end && n_invalid < MAX_INVALID;) {
        if (tracer_is_open(tracer, at))
            at = skip_padding(tracer->file, at, gap.end);
        trace_function(tracer, at, START_GUESSED);
        trace_known_starts(tracer);
        const struct traced *traced = tracer_find(tracer, at);
        at = traced ? at + traced->length : after_next_dead_end(tracer, at, &n_invalid);
    }
}

static void trace_gaps(struct tracer *tracer, gboolean with_symbols)
{
    const struct elf_file *file = tracer->file;
    uint64_t entry;

    if (with_symbols && !elf_symbols_walk_table(file, SHT_SYMTAB, add_symbol, tracer))
        elf_symbols_walk_table(file, SHT_DYNSYM, add_symbol, tracer);
    if (file->header.e_entry && elf_file_offset_of(file, file->header.e_entry, &entry))
        trace_function(tracer, entry, START_OUTERMOST);
    trace_known_starts(tracer);
    for (guint i = 0; i < tracer->gaps->len; i++)
        trace_rest(tracer, g_array_index(tracer->gaps, struct code_range, i));
}

static void add_traced(struct rows *rows, GArray *traced)
{
    sort_by_leading_key(traced, sizeof(uint32_t));
    for (guint i = 0; i < traced->len; i++) {
        const struct traced *insn = &g_array_index(traced, struct traced, i);
        struct unwind_rule rule = frame_model_rule(&insn->frame);
        rows_add(rows, insn->offset, insn->offset + insn->length, &rule);
    }
    rows_end_pass(rows);
}

void rows_add_from_code(struct rows *rows, const struct elf_file *file)
{
    g_autoptr(GArray) code = find_code(file);
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(struct code_range));
    struct gap_search search = {.file = file, .code = code, .gaps = gaps};
    struct code_range range;

    for (const char *const *name = plt_section_names; *name; name++)
        if (section_range(file, elf_file_section(file, *name), &range) &&
            !rows_find(rows, range.start))
            add_plt(rows, file, range);
    rows_visit_gaps(rows, visit_gap, &search);

    g_autoptr(tracer) tracer = tracer_new(file, rows, gaps, MAX_INSTRUCTIONS);
    if (tracer)
        trace_gaps(tracer, search.bytes >= SYMBOLS_FROM_BYTES);
    for (guint i = 0; i < gaps->len; i++)
        rows_add_signal_returns(rows, file, g_array_index(gaps, struct code_range, i));
    rows_end_pass(rows);
    if (tracer)
        add_traced(rows, tracer->traced);
}
