/*
 * A catalog holds everything that counts refer to by number: strings, code, stacks and tasks.
 * Tables only grow, equal entries share one id, and id 0 of every table is the all-zero entry,
 * which means "none". A segment has one catalog, and so has a loaded profile.
 */
#pragma once

#include "lib/base/auto.h"

#include <glib.h>
#include <stdint.h>

typedef uint32_t string_id, object_id, function_id, frame_id, stack_id;
typedef uint32_t origin_id, cgroup_id, task_id, event_id;

enum object_kind {
    OBJECT_MARKER, /* not code: its functions are labels such as "[truncated]" */
    OBJECT_FILE,   /* an ELF file or the vDSO; offsets are file offsets */
    OBJECT_JIT,    /* anonymous executable memory; offsets are addresses */
    OBJECT_KERNEL, /* the kernel, a module or a BPF program; offsets are run-time addresses */
};

#define PATH_KERNEL "[kernel.kallsyms]"
#define PATH_VDSO "[vdso]"

struct object {
    uint32_t kind;      /* enum object_kind */
    string_id path;     /* as its process saw it; or one of those above, or a module's "[ext4]" */
    string_id build_id; /* in hex */
    string_id content;  /* hash of the whole file, in hex: the name of the kept binary */
    uint64_t bias;      /* offset + bias is the link-time address that objdump and DWARF use */
};

/* A function with no name is a range from the CFI or, with size 0, a single address. */
struct function {
    object_id object;
    string_id name; /* mangled */
    uint64_t offset;
    uint64_t size;
};

/* A caller's offset lies inside its call instruction: it is the return address less one. */
struct frame {
    function_id function;
    uint64_t offset;
};

/* A node of the prefix tree. A stack is named by its leaf's node, and `caller` < its own id. */
struct stack {
    stack_id caller; /* 0 at the outermost frame; kernel frames are callees of user frames */
    frame_id frame;
};

/* One boot of one host, with the labels that its agent was given. */
struct origin {
    string_id host;
    string_id boot_id;
    string_id kernel_release;
    string_id labels; /* "KEY=VALUE\n" for each, sorted */
};

struct cgroup {
    string_id path;
    string_id unit;
    string_id container_id;
    string_id container;
    string_id pod;
    string_id pod_namespace;
};

struct task {
    uint32_t tid;
    uint32_t tgid;
    string_id comm;
    string_id leader_comm;
    cgroup_id cgroup;
    origin_id origin;
};

#define EVENT_CPU_CLOCK "cpu-clock"
#define EVENT_OFF_CPU "offcpu-time"

enum event_unit {
    UNIT_COUNT,
    UNIT_NANOSECONDS,
};

struct event {
    string_id name;
    uint32_t unit;         /* enum event_unit: what its periods count */
    uint32_t frequency_hz; /* 0 where it has none */
};

struct catalog_index;

/* Read the tables directly; add to them only through the functions below, which may move them. */
struct catalog {
    const char **strings; /* any bytes but NUL; the characters themselves never move */
    struct object *objects;
    struct function *functions;
    struct frame *frames;
    struct stack *stacks;
    struct origin *origins;
    struct cgroup *cgroups;
    struct task *tasks;
    struct event *events;
    uint32_t n_strings, n_objects, n_functions, n_frames, n_stacks;
    uint32_t n_origins, n_cgroups, n_tasks, n_events;
    struct catalog_index *index;
};

struct catalog *catalog_new(void);
void catalog_free(struct catalog *catalog);
DEFINE_AUTO(catalog, catalog_free)

/* Each returns the id of an equal entry, adding one if need be. NULL and "" are string 0. */
string_id catalog_add_string(struct catalog *catalog, const char *text);
object_id catalog_add_object(struct catalog *catalog, const struct object *object);
function_id catalog_add_function(struct catalog *catalog, const struct function *function);
frame_id catalog_add_frame(struct catalog *catalog, function_id function, uint64_t offset);
stack_id catalog_add_stack(struct catalog *catalog, stack_id caller, frame_id frame);
/* The same for many nodes, whose callers all have ids. Much faster on a large catalog. */
void catalog_add_stacks(struct catalog *catalog, const struct stack *nodes, size_t count,
                        stack_id *ids);
origin_id catalog_add_origin(struct catalog *catalog, const struct origin *origin);
cgroup_id catalog_add_cgroup(struct catalog *catalog, const struct cgroup *cgroup);
task_id catalog_add_task(struct catalog *catalog, const struct task *task);
event_id catalog_add_event(struct catalog *catalog, const struct event *event);

/* The outermost frame of a stack that could not be finished. */
#define MARKER_TRUNCATED "[truncated]"
/* Code at an address that no mapping or kernel symbol covers. */
#define MARKER_UNKNOWN "[unknown]"
/* Stands for whatever a damaged part of a segment held. */
#define MARKER_DAMAGED "[damaged]"

/* A marker's function has `label` for its name and object 0, whose kind is OBJECT_MARKER. */
frame_id catalog_add_marker(struct catalog *catalog, const char *label);

/* For code that treats all tables alike. */
enum catalog_table {
    TABLE_STRINGS,
    TABLE_OBJECTS,
    TABLE_FUNCTIONS,
    TABLE_FRAMES,
    TABLE_STACKS,
    TABLE_ORIGINS,
    TABLE_CGROUPS,
    TABLE_TASKS,
    TABLE_EVENTS,
    N_TABLES,
};

const void *catalog_entry(const struct catalog *catalog, enum catalog_table table, uint32_t id);
/* Any table but the strings and the frames. */
uint32_t catalog_add(struct catalog *catalog, enum catalog_table table, const void *entry);
/* Returns `count` new entries to fill, for a caller that need not look for equal ones. */
void *catalog_extend(struct catalog *catalog, enum catalog_table table, uint32_t count);

/* Frees what only adding to the table needs. The next addition builds that again. */
void catalog_drop_index(struct catalog *catalog, enum catalog_table table);

/* The memory that the catalog holds, for an owner that must stay within a budget. */
size_t catalog_bytes(const struct catalog *catalog);

static inline const struct function *catalog_frame_function(const struct catalog *catalog,
                                                            frame_id frame)
{
    return &catalog->functions[catalog->frames[frame].function];
}

static inline const struct object *catalog_frame_object(const struct catalog *catalog,
                                                        frame_id frame)
{
    return &catalog->objects[catalog_frame_function(catalog, frame)->object];
}

static inline gboolean catalog_is_marker(const struct catalog *catalog, frame_id frame,
                                         const char *label)
{
    return catalog_frame_object(catalog, frame)->kind == OBJECT_MARKER &&
           g_str_equal(catalog->strings[catalog_frame_function(catalog, frame)->name], label);
}
