/* Each is a PERF_RECORD_KSYMBOL (perf_event_open(2)), on the CPU that frees it. */
#include "agent/names/unloaded_code.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#define RING_PAGES 2 /* some hundred records for each CPU and window */
#define WINDOWS_KEPT 2
#define MAX_PROGRAMS 1024
#define NAME_BYTES 128

struct program {
    struct perf_event_header header;
    uint64_t address;
    uint32_t size;
    uint16_t type, flags;
    char name[NAME_BYTES];
    unsigned age; /* not a part of the record */
};

struct unloaded_code {
    GPtrArray *rings;
    GArray *programs; /* the latest last */
};

static size_t ring_bytes(void)
{
    return (size_t)(1 + RING_PAGES) * getpagesize();
}

static void unmap_ring(void *ring)
{
    munmap(ring, ring_bytes());
}

struct unloaded_code *unloaded_code_new(void)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof(attributes),
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .ksymbol = 1};
    struct unloaded_code *code = g_new(struct unloaded_code, 1);

    code->rings = g_ptr_array_new_with_free_func(unmap_ring);
    code->programs = g_array_new(FALSE, FALSE, sizeof(struct program));
    for (int cpu = 0, count = get_nprocs_conf(); cpu < count; cpu++) {
        auto_fd int fd =
            (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
        void *ring = mmap(NULL, ring_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (ring != MAP_FAILED)
            g_ptr_array_add(code->rings, ring);
    }
    return code;
}

void unloaded_code_free(struct unloaded_code *code)
{
    g_ptr_array_unref(code->rings);
    g_array_unref(code->programs);
    g_free(code);
}

static void copy_from_ring(const struct perf_event_mmap_page *ring, void *to, size_t size)
{
    const char *data = (const char *)ring + ring->data_offset;

    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = data[(ring->data_tail + i) % ring->data_size];
}

static void read_ring(struct unloaded_code *code, struct perf_event_mmap_page *ring)
{
    uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);

    while (ring->data_tail < head) {
        struct program program = {};
        copy_from_ring(ring, &program.header, sizeof(program.header));
        copy_from_ring(ring, &program,
                       MIN(program.header.size, offsetof(struct program, name) + NAME_BYTES - 1));
        __atomic_store_n(&ring->data_tail, ring->data_tail + program.header.size, __ATOMIC_RELEASE);
        if (program.header.type == PERF_RECORD_KSYMBOL &&
            program.type == PERF_RECORD_KSYMBOL_TYPE_BPF &&
            program.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER &&
            code->programs->len < MAX_PROGRAMS)
            g_array_append_val(code->programs, program);
    }
}

static void read_rings(struct unloaded_code *code)
{
    for (guint i = 0; i < code->rings->len; i++)
        read_ring(code, code->rings->pdata[i]);
}

void unloaded_code_age(struct unloaded_code *code)
{
    guint expired = 0;

    for (guint i = 0; i < code->programs->len; i++)
        expired += ++g_array_index(code->programs, struct program, i).age > WINDOWS_KEPT;
    if (expired)
        g_array_remove_range(code->programs, 0, expired);
    read_rings(code);
}

gboolean unloaded_code_find(struct unloaded_code *code, uint64_t address, struct symbol *symbol)
{
    read_rings(code);
    for (guint i = code->programs->len; i-- > 0;) {
        const struct program *program = &g_array_index(code->programs, struct program, i);
        if (address - program->address < program->size) {
            *symbol = (struct symbol){program->name, program->address, program->size, BPF_MODULE};
            return TRUE;
        }
    }
    return FALSE;
}
