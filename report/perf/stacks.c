#include "report/perf/stacks.h"

#include "lib/model/table.h"
#include "lib/unwind/walk.h"
#include "report/input/source.h"

#define MAX_FRAMES 2048
#define PLACE_BITS 16
#define FUNCTION_ALIGNMENT_BITS 4
#define COARSE_BITS 8
#define PATH ((struct table_type){sizeof(uint64_t), sizeof(uint64_t)})
#define USUAL_NEW_FRAMES 4 /* a new stack is mostly a known one and at most this many callees */
#define GUEST_MARKER "[guest]"

/* The bits of sample_regs_user, from asm/perf_regs.h of x86. */
#define PERF_X86_IP 8
static const uint8_t perf_x86_registers[ARCH_REGISTERS] = {
    [ARCH_AX] = 0,   [ARCH_BX] = 1,   [ARCH_CX] = 2,   [ARCH_DX] = 3,
    [ARCH_SI] = 4,   [ARCH_DI] = 5,   [ARCH_BP] = 6,   [ARCH_SP] = 7,
    [ARCH_R8] = 16,  [ARCH_R9] = 17,  [ARCH_R10] = 18, [ARCH_R11] = 19,
    [ARCH_R12] = 20, [ARCH_R13] = 21, [ARCH_R14] = 22, [ARCH_R15] = 23,
};

/* Offsets of a file that share a frame: a whole function, unless exact offsets are needed. */
struct place {
    const struct perf_file *file;
    uint64_t start;
    uint32_t size;
    frame_id frame;
};

struct perf_stacks {
    struct perf_machine *machine;
    unsigned needs;
    bool exact;
    frame_id unknown, truncated;

    const struct perf_sample *sample;
    const struct perf_process *process;
    const struct mapping *mapping;   /* the last that it had a frame in */
    frame_id frames[MAX_FRAMES + 1]; /* of the sample in hand, leaf first */
    size_t depth;

    /*
     * Entry N is a hash of all the frames of the catalog's stack N. It finds a known stack in one
     * look-up, where the catalog would take one for each frame, each waiting for the one before.
     */
    struct table paths;

    /* Coarse slots are few and stay in the CPU's cache; fine ones tell neighbours apart. */
    struct place coarse[1 << PLACE_BITS], fine[1 << PLACE_BITS];
};

struct perf_stacks *perf_stacks_new(struct perf_machine *machine, unsigned needs)
{
    struct perf_stacks *stacks = g_new0(struct perf_stacks, 1);
    stacks->machine = machine;
    stacks->needs = needs;
    stacks->exact = needs & (NEED_OFFSETS | NEED_ACCESSES);
    stacks->unknown = catalog_add_marker(machine->catalog, MARKER_UNKNOWN);
    stacks->truncated = catalog_add_marker(machine->catalog, MARKER_TRUNCATED);
    table_init(&stacks->paths, PATH);
    return stacks;
}

void perf_stacks_free(struct perf_stacks *stacks)
{
    table_clear(&stacks->paths);
    g_free(stacks);
}

static void fill_place(struct perf_stacks *stacks, struct place *place, struct perf_file *file,
                       uint64_t offset)
{
    struct catalog *catalog = stacks->machine->catalog;
    function_id id = perf_file_function(stacks->machine->files, file, offset);
    struct function function = catalog->functions[id];
    bool whole = !stacks->exact && function.size && function.size <= UINT32_MAX;
    *place = (struct place){
        .file = file,
        .start = whole ? function.offset : offset,
        .size = whole ? function.size : 1,
    };
    place->frame = catalog_add_frame(catalog, id, place->start);
}

static inline struct place *slot(struct place *places, const struct perf_file *file, uint64_t key)
{
    return &places[(key + file->hash) % (1 << PLACE_BITS)];
}

static inline bool holds(const struct place *place, const struct perf_file *file, uint64_t offset)
{
    return place->file == file && offset - place->start < place->size;
}

static inline frame_id frame_in_mapping(struct perf_stacks *stacks, const struct mapping *mapping,
                                        uint64_t address)
{
    if (!mapping)
        return stacks->unknown;
    uint64_t offset = mapping_offset(mapping, address);
    struct perf_file *file = mapping->file;
    struct place *coarse = slot(stacks->coarse, file, offset >> COARSE_BITS);
    if (holds(coarse, file, offset))
        return coarse->frame;
    struct place *fine =
        slot(stacks->fine, file, stacks->exact ? offset : offset >> FUNCTION_ALIGNMENT_BITS);
    if (holds(fine, file, offset))
        return fine->frame;
    struct place *place = coarse->file ? fine : coarse;
    fill_place(stacks, place, file, offset);
    return place->frame;
}

static inline const struct mapping *find_code(const struct space *space, uint64_t address)
{
    const struct mapping *mapping = space_find(space, address);
    return mapping && mapping->executable ? mapping : NULL;
}

static inline const struct mapping *find_user_code(struct perf_stacks *stacks, uint64_t address)
{
    const struct mapping *last = stacks->mapping;
    if (!last || address < last->start || address >= last->end)
        stacks->mapping = find_code(stacks->process->space, address);
    return stacks->mapping;
}

static inline void push(struct perf_stacks *stacks, frame_id frame)
{
    if (stacks->depth < MAX_FRAMES)
        stacks->frames[stacks->depth++] = frame;
}

static inline frame_id find_frame(struct perf_stacks *stacks, unsigned mode, uint64_t address)
{
    if (mode == PERF_RECORD_MISC_KERNEL)
        return frame_in_mapping(stacks, find_code(stacks->machine->kernel, address), address);
    if (mode >= PERF_RECORD_MISC_GUEST_KERNEL)
        return catalog_add_marker(stacks->machine->catalog, GUEST_MARKER);
    if (mode != PERF_RECORD_MISC_USER)
        return stacks->unknown;
    const struct mapping *mapping = find_user_code(stacks, address);
    if (!mapping && stacks->sample->mode == PERF_RECORD_MISC_KERNEL)
        mapping = find_code(stacks->process->before_exec, address);
    return frame_in_mapping(stacks, mapping, address);
}

static unsigned mode_of_context(uint64_t context)
{
    switch (context) {
    case PERF_CONTEXT_KERNEL:
        return PERF_RECORD_MISC_KERNEL;
    case PERF_CONTEXT_USER:
        return PERF_RECORD_MISC_USER;
    case PERF_CONTEXT_GUEST_KERNEL:
    case PERF_CONTEXT_GUEST_USER:
        return PERF_RECORD_MISC_GUEST_KERNEL;
    default:
        return PERF_RECORD_MISC_HYPERVISOR;
    }
}

uint64_t perf_sample_deferred_cookie(const struct perf_sample *sample)
{
    const struct perf_words *chain = &sample->chain;
    bool deferred = chain->count >= 2 && chain->items[chain->count - 2] == CONTEXT_USER_DEFERRED;
    return deferred ? chain->items[chain->count - 1] : 0;
}

/*
 * Each context's first entry is where it was interrupted, and the rest are return addresses. The
 * chain's own leaf is left out: with precise sampling only the sample's ip is exact.
 */
static void push_chain(struct perf_stacks *stacks, struct perf_words chain, unsigned mode,
                       bool user_callers)
{
    bool first = true;
    for (size_t i = 0; i < chain.count && chain.items[i] != CONTEXT_USER_DEFERRED; i++) {
        uint64_t address = chain.items[i];
        if (address >= PERF_CONTEXT_MAX) {
            mode = mode_of_context(address);
            first = true;
            continue;
        }
        if (first && (stacks->depth > 1 || mode != stacks->sample->mode))
            push(stacks, find_frame(stacks, mode, address));
        else if (!first && address && (user_callers || mode != PERF_RECORD_MISC_USER))
            push(stacks, find_frame(stacks, mode, address - 1));
        first = false;
    }
}

static bool take_register(const struct perf_sample *sample, unsigned bit, __u64 *value)
{
    uint64_t mask = sample->event->attr.sample_regs_user;
    if (!(mask >> bit & 1))
        return false;
    *value = sample->registers.items[perf_bits_in(mask & ((1ULL << bit) - 1))];
    return true;
}

static enum unwind_status start_cursor(const struct perf_stacks *stacks,
                                       struct unwind_cursor *cursor)
{
    const char *arch = stacks->machine->header->arch;
    if (stacks->sample->register_abi != PERF_SAMPLE_REGS_ABI_64 ||
        (arch && !g_str_equal(arch, "x86_64")))
        return UNWIND_NOT_NATIVE;
    for (unsigned i = 0; i < ARCH_REGISTERS; i++)
        if (!take_register(stacks->sample, perf_x86_registers[i], &cursor->registers[i]))
            cursor->lost_registers |= 1U << i;
    if (!take_register(stacks->sample, PERF_X86_IP, &cursor->pc) ||
        cursor->lost_registers >> ARCH_SP & 1)
        return UNWIND_LOST_REGISTER;
    return UNWIND_MORE;
}

static enum unwind_status visit_frame(void *context, uint64_t address, size_t steps,
                                      const struct unwind_rule **rule)
{
    struct perf_stacks *stacks = context;
    if (stacks->depth == MAX_FRAMES)
        return UNWIND_TOO_DEEP;
    const struct mapping *mapping = find_user_code(stacks, address);
    if (!mapping)
        return UNWIND_NO_MAPPING;
    if (steps || stacks->sample->mode != PERF_RECORD_MISC_USER)
        push(stacks, frame_in_mapping(stacks, mapping, address));
    *rule = perf_file_rule(stacks->machine->files, mapping->file, mapping_offset(mapping, address));
    return UNWIND_MORE;
}

static enum unwind_status push_unwound(struct perf_stacks *stacks)
{
    struct unwind_cursor cursor = {};
    enum unwind_status status = start_cursor(stacks, &cursor);
    struct stack_copy copy = {
        .address = cursor.registers[ARCH_SP],
        .bytes = stacks->sample->stack.at,
        .size = read_left(&stacks->sample->stack),
    };
    return status == UNWIND_MORE ? unwind_walk(&cursor, &copy, visit_frame, stacks) : status;
}

static size_t count_addresses(struct perf_words chain)
{
    size_t count = 0;
    for (size_t i = 0; i < chain.count; i++)
        count += chain.items[i] < PERF_CONTEXT_MAX;
    return count;
}

static enum unwind_status push_callers(struct perf_stacks *stacks)
{
    const struct perf_sample *sample = stacks->sample;
    const struct perf_event_attr *attr = &sample->event->attr;
    bool from_branches =
        sample->branches.count && attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
    size_t limit = attr->sample_max_stack ? attr->sample_max_stack : PERF_MAX_STACK_DEPTH;
    size_t before = stacks->depth;

    push_chain(stacks, sample->chain, sample->mode, !from_branches);
    if (perf_sample_deferred_cookie(sample)) {
        push_chain(stacks, sample->deferred_chain, PERF_RECORD_MISC_USER, true);
        return sample->deferred_chain.count ? UNWIND_DONE : UNWIND_BAD_MEMORY;
    }
    if (from_branches) {
        for (size_t i = 0; i < sample->branches.count; i += PERF_BRANCH_WORDS)
            push(stacks, find_frame(stacks, PERF_RECORD_MISC_USER, sample->branches.items[i]));
        return UNWIND_DONE;
    }
    bool has_user_chain = !attr->exclude_callchain_user && stacks->depth > before;
    if (sample->registers.count && attr->sample_type & PERF_SAMPLE_STACK_USER && !has_user_chain)
        return push_unwound(stacks);
    if (sample->chain.count >= limit && count_addresses(sample->chain) == limit)
        return UNWIND_TOO_DEEP;
    return UNWIND_DONE;
}

static stack_id intern_frames(struct perf_stacks *stacks)
{
    uint64_t paths[MAX_FRAMES + 1], path = TABLE_SEED;
    for (size_t i = stacks->depth; i--;) {
        paths[i] = path = table_mix(path ^ stacks->frames[i]) + 1;
        if (i < USUAL_NEW_FRAMES)
            table_prefetch(&stacks->paths, PATH, &path);
    }
    size_t known = 0;
    stack_id stack = 0;
    while (known < stacks->depth && !(stack = table_find(&stacks->paths, PATH, &paths[known])))
        known++;
    while (known--) {
        struct stack *node = catalog_extend(stacks->machine->catalog, TABLE_STACKS, 1);
        *node = (struct stack){stack, stacks->frames[known]};
        stack = table_intern(&stacks->paths, PATH, &paths[known]);
    }
    return stack;
}

stack_id perf_stacks_add(struct perf_stacks *stacks, const struct perf_sample *sample,
                         const struct perf_process *process, enum unwind_status *status)
{
    stacks->sample = sample;
    stacks->process = process;
    stacks->mapping = NULL;
    stacks->depth = 0;
    push(stacks, find_frame(stacks, sample->mode, sample->ip));
    *status = stacks->needs & NEED_CALLERS ? push_callers(stacks) : UNWIND_DONE;
    if (stacks->depth == MAX_FRAMES)
        *status = UNWIND_TOO_DEEP;
    if (*status != UNWIND_DONE)
        stacks->frames[stacks->depth++] = stacks->truncated;
    return intern_frames(stacks);
}
