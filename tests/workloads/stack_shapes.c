/* stack_shapes MS [CASE...]: spends MS of CPU time under each kind of frame that is hard to unwind.
 */
// build: -fomit-frame-pointer -fno-builtin -Wl,-z,lazy
#include "tests/workloads/timing.h"

#include <ctype.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>

static uint64_t length_ns;

FRAME void leaf(void)
{
    FOR_CPU_NS (length_ns)
        spin(200000);
}

/* bp and bx hold junk here, so a caller that needs them must get them from the stack. */
FRAME void clobber(void)
{
    __asm__ volatile("mov $1, %%rbp; mov $1, %%rbx" ::: "rbp", "rbx");
    leaf();
    STAY();
}

FRAME void recurse(int depth)
{
    if (depth > 1)
        recurse(depth - 1);
    else
        leaf();
    STAY();
}

FRAME void case_deep(void)
{
    recurse(600);
    STAY();
}

/* Far more than is copied of a stack lies between the leaf and main(). */
FRAME void case_vast(void)
{
    char bytes[1 << 20];

    __asm__ volatile("" ::"r"(bytes) : "memory");
    clobber();
    STAY();
}

FRAME void case_endless(void)
{
    recurse(100000);
    STAY();
}

/* Its first instruction faults: looking one byte back for it would find the function before. */
void faulting(void);
__asm__(".text\n"
        ".type before_faulting, @function\n"
        "before_faulting: .cfi_startproc; push %rax; .cfi_def_cfa_offset 16; int3; .cfi_endproc\n"
        ".size before_faulting, .-before_faulting\n"
        ".type faulting, @function\n"
        "faulting: .cfi_startproc; ud2; ret; .cfi_endproc\n"
        ".size faulting, .-faulting\n");

FRAME void handler(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    clobber();
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += 2;
}

FRAME void case_signal(void)
{
    static char other_stack[1 << 16];
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK};

    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof(other_stack)}, NULL);
    sigaction(SIGILL, &action, NULL);
    faulting();
    STAY();
}

/* A system call returns to its first instruction, which likewise follows other code. */
void brief_handler(int number);
__asm__(".text\n"
        ".type before_handler, @function\n"
        "before_handler: .cfi_startproc; push %rax; .cfi_def_cfa_offset 16; int3; .cfi_endproc\n"
        ".size before_handler, .-before_handler\n"
        ".type brief_handler, @function\n"
        "brief_handler: .cfi_startproc; ret; .cfi_endproc\n"
        ".size brief_handler, .-brief_handler\n");

FRAME void case_raise(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = brief_handler}, NULL);
    FOR_CPU_NS (length_ns)
        for (int i = 0; i < 50; i++)
            raise(SIGUSR1);
}

FRAME void case_vdso(void)
{
    FOR_CPU_NS (length_ns)
        for (int i = 0; i < 5000; i++)
            read_clock(CLOCK_MONOTONIC_COARSE);
}

/* Under LD_BIND_NOT each call runs the whole PLT entry and _dl_runtime_resolve. */
FRAME void case_plt(void)
{
    FOR_CPU_NS (length_ns)
        for (int i = 0; i < 200; i++)
            __asm__ volatile("" ::"r"((toascii)(i)));
}

FRAME void case_kernel(void)
{
    static char bytes[1 << 16];

    FOR_CPU_NS (length_ns)
        if (getrandom(bytes, sizeof(bytes), GRND_INSECURE) < 0)
            abort();
}

/* Over-aligned and variable-sized at once: gcc finds the CFA through r10, then through memory. */
FRAME void realigned(int size)
{
    _Alignas(128) char aligned[128];
    char variable[size];

    __asm__ volatile("" ::"r"(aligned), "r"(variable) : "memory");
    clobber();
    STAY();
}

FRAME void case_realigned(void)
{
    realigned(100);
    STAY();
}

/* As OpenSSL does it, the old sp is kept in the aligned frame: CFA = *(sp + 8) + 8. */
void case_dereferenced(void);
__asm__(".type case_dereferenced, @function\n"
        "case_dereferenced: .cfi_startproc\n"
        "mov %rsp, %rax; .cfi_def_cfa_register %rax\n"
        "sub $200, %rsp; and $-64, %rsp; mov %rax, 8(%rsp)\n"
        ".cfi_escape 0x0f, 5, 0x77, 8, 0x06, 0x23, 8\n"
        "call clobber\n"
        "mov 8(%rsp), %rsp; .cfi_def_cfa %rsp, 8\n"
        "ret; .cfi_endproc\n"
        ".size case_dereferenced, .-case_dereferenced\n");

/* A function with a frame pointer that calls its argument. */
static const unsigned char framed_call[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};

FRAME void case_jit(void)
{
    // NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec): as a JIT does
    void *code = mmap(NULL, sizeof(framed_call), PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    memcpy(code, framed_call, sizeof(framed_call));
    ((void (*)(void (*)(void)))code)(clobber);
    STAY();
}

void case_no_cfi(void);
__asm__(".type case_no_cfi, @function\n"
        "case_no_cfi: push %rbp; mov %rsp, %rbp; sub %rdi, %rsp; add %rdi, %rsp\n"
        "call clobber; leave; ret\n"
        ".size case_no_cfi, .-case_no_cfi\n");

FRAME void *thread_main(void *unused)
{
    leaf();
    return unused;
}

FRAME void case_thread(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, thread_main, NULL);
    pthread_join(thread, NULL);
}

/* Spins with a stack pointer that points at nothing. */
FRAME void case_corrupt(void)
{
    FOR_CPU_NS (length_ns)
        __asm__ volatile("mov %%rsp, %%rdx; mov $0x1000, %%rsp; mov $1000000, %%ecx\n"
                         "1: dec %%ecx; jnz 1b; mov %%rdx, %%rsp" ::
                             : "rcx", "rdx", "cc");
}

/* Each bit of `path` picks a call site, so that nearly every sample has a stack of its own. */
FRAME void wander(uint64_t path, int depth)
{
    if (!depth) {
        spin(20000);
    } else if (path >> (depth % 32) & 1) {
        wander(path ^ 1ULL << 40, depth - 1);
        __asm__ volatile("nop");
    } else {
        wander(path, depth - 1);
        STAY();
    }
}

FRAME void case_wander(void)
{
    FOR_CPU_NS (length_ns)
        wander(end_ns * cpu_ns() >> 20, 200);
}

FRAME void case_roam(void)
{
    FOR_CPU_NS (length_ns)
        wander(end_ns * cpu_ns() >> 20, 20);
}

FRAME void burn(unsigned rounds)
{
    spin(rounds);
}

#define SHARE(percent)                          \
    FRAME void share_##percent(unsigned rounds) \
    {                                           \
        burn(rounds / 100 * (percent));         \
        STAY();                                 \
    }
SHARE(70)
SHARE(20)
SHARE(10)

/* The shares are of work, not of time, which an emulated CPU is also charged while it is stopped.
 */
FRAME void case_shares(void)
{
    uint64_t turn_ns = length_ns / 250;
    unsigned rounds = 10000;

    FOR_CPU_NS (length_ns) {
        uint64_t start_ns = cpu_ns();
        share_70(rounds);
        share_20(rounds);
        share_10(rounds);
        if (cpu_ns() - start_ns < turn_ns && rounds < 100000000)
            rounds += rounds / 2;
    }
}

#define CASE(name) {#name, case_##name}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(deep),   CASE(endless), CASE(signal),    CASE(vdso),         CASE(plt),
                 CASE(kernel), CASE(jit),     CASE(realigned), CASE(dereferenced), CASE(no_cfi),
                 CASE(thread), CASE(corrupt), CASE(shares),    CASE(wander),       CASE(roam),
                 CASE(raise),  CASE(vast)};

    length_ns = strtoull(argv[1], NULL, 10) * MS;
    for (int i = 2; i < argc; i++)
        for (size_t c = 0; c < sizeof(cases) / sizeof(*cases); c++)
            if (strcmp(argv[i], cases[c].name) == 0)
                cases[c].run();
    return 0;
}
