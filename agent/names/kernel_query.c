#include "agent/names/kernel_query.h"

#include "lib/base/auto.h"
#include "lib/base/error.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

#define FORMAT "%pS"
#define TEXT_BYTES 1024

/* Shared with the programs. */
struct exchange {
    uint64_t address;
    char text[TEXT_BYTES];
};

struct kernel_query {
    int describe_fd, address_fd;
    struct exchange *exchange;
};

/* The verifier takes a format only from a map that can no longer change. */
static int create_format_map(void)
{
    LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_RDONLY_PROG);
    auto_fd int fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "name_format", sizeof(uint32_t),
                                    sizeof(FORMAT), 1, &options);

    if (fd < 0 || bpf_map_update_elem(fd, &(uint32_t){}, FORMAT, 0) || bpf_map_freeze(fd))
        return -1;
    return g_steal_fd(&fd);
}

#define SET_NUMBER(target, number) \
    {.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = (target), .imm = (number)}
#define SET_MAP_ADDRESS(target, map_fd, offset) \
    {.code = BPF_LD | BPF_DW,                   \
     .dst_reg = (target),                       \
     .src_reg = BPF_PSEUDO_MAP_VALUE,           \
     .imm = (map_fd)},                          \
    {                                           \
        .imm = (offset)                         \
    }

/* Each program is one call, so it is written out: an object file would take far longer to load. */
static int load_programs(struct kernel_query *query, int format_fd, int exchange_fd)
{
    LIBBPF_OPTS(bpf_prog_load_opts, options, .prog_flags = BPF_F_SLEEPABLE);
    const struct bpf_insn describe[] = {
        SET_MAP_ADDRESS(BPF_REG_1, exchange_fd, offsetof(struct exchange, text)),
        SET_NUMBER(BPF_REG_2, TEXT_BYTES),
        SET_MAP_ADDRESS(BPF_REG_3, format_fd, 0),
        SET_MAP_ADDRESS(BPF_REG_4, exchange_fd, offsetof(struct exchange, address)),
        SET_NUMBER(BPF_REG_5, sizeof(uint64_t)),
        {.code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_snprintf},
        {.code = BPF_JMP | BPF_EXIT},
    };
    const struct bpf_insn address[] = {
        SET_MAP_ADDRESS(BPF_REG_1, exchange_fd, offsetof(struct exchange, text)),
        SET_NUMBER(BPF_REG_2, TEXT_BYTES),
        SET_NUMBER(BPF_REG_3, 0),
        SET_MAP_ADDRESS(BPF_REG_4, exchange_fd, offsetof(struct exchange, address)),
        {.code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_kallsyms_lookup_name},
        {.code = BPF_JMP | BPF_EXIT},
    };

    query->describe_fd = bpf_prog_load(BPF_PROG_TYPE_SYSCALL, "name_of_address", "Dual MIT/GPL",
                                       describe, G_N_ELEMENTS(describe), &options);
    query->address_fd = bpf_prog_load(BPF_PROG_TYPE_SYSCALL, "address_of_name", "Dual MIT/GPL",
                                      address, G_N_ELEMENTS(address), &options);
    return MIN(query->describe_fd, query->address_fd);
}

struct kernel_query *kernel_query_new(GError **error)
{
    LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
    struct kernel_query query = {-1, -1, MAP_FAILED};
    auto_fd int format_fd = create_format_map();
    auto_fd int exchange_fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "name_exchange", sizeof(uint32_t),
                                             sizeof(struct exchange), 1, &options);

    if (format_fd >= 0 && exchange_fd >= 0 && load_programs(&query, format_fd, exchange_fd) >= 0)
        query.exchange =
            mmap(NULL, sizeof(struct exchange), PROT_READ | PROT_WRITE, MAP_SHARED, exchange_fd, 0);
    if (query.exchange != MAP_FAILED)
        return g_memdup2(&query, sizeof(query));
    fail_errno(error, "cannot load the BPF programs that name kernel functions");
    fd_clear(&query.describe_fd);
    fd_clear(&query.address_fd);
    return NULL;
}

void kernel_query_free(struct kernel_query *query)
{
    close(query->describe_fd);
    close(query->address_fd);
    munmap(query->exchange, sizeof(struct exchange));
    g_free(query);
}

static void run(int program_fd)
{
    LIBBPF_OPTS(bpf_test_run_opts, options);
    bpf_prog_test_run_opts(program_fd, &options);
}

char *kernel_query_describe(struct kernel_query *query, uint64_t address)
{
    query->exchange->address = address;
    query->exchange->text[0] = '\0';
    run(query->describe_fd);
    return query->exchange->text;
}

uint64_t kernel_query_address(struct kernel_query *query, const char *name)
{
    *query->exchange = (struct exchange){};
    g_strlcpy(query->exchange->text, name, TEXT_BYTES);
    run(query->address_fd);
    return query->exchange->address;
}
