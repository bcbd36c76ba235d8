#include "lib/insn/recipe.h"

#include "lib/model/access.h"

#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>

#include <cmocka.h>

#define FILE_OFFSET 0x1000

static void describe_sum(GString *text, const struct mem_sum *sum)
{
    static const char *const names[MEM_REGISTERS] = {"ax",  "dx",  "cx",  "bx",  "si",  "di",
                                                     "bp",  "sp",  "r8",  "r9",  "r10", "r11",
                                                     "r12", "r13", "r14", "r15", "ip",  "0"};

    g_string_append(text, names[sum->base]);
    if (sum->scale)
        g_string_append_printf(text, "+%s*%u", names[sum->index], sum->scale);
    if (sum->displacement)
        g_string_append_printf(text, "%+d", sum->displacement);
}

/* Such as "rw8 di+8", with a '?' after an operand that is not certain. */
static char *describe(const struct mem_recipe *recipe)
{
    GString *text = g_string_new(NULL);

    for (int i = 0; i < MEM_RECIPE_OPERANDS && recipe->operands[i].op; i++) {
        const struct mem_operand *operand = &recipe->operands[i];
        g_string_append_printf(text, "%s%s%s%s%u ", i ? "; " : "",
                               operand->op & ACCESS_READ ? "r" : "",
                               operand->op & ACCESS_WRITE ? "w" : "",
                               operand->op & ACCESS_LOCKED ? "L" : "", operand->size);
        describe_sum(text, &operand->sum);
        for (int k = 0; k < MEM_OPERAND_LOADS && operand->loads[k].size; k++) {
            g_string_append(text, "+[");
            describe_sum(text, &operand->loads[k].from);
            g_string_append_printf(text, "]%u*%u", operand->loads[k].size,
                                   operand->loads[k].factor);
        }
        g_string_append(text, operand->certain ? "" : "?");
    }
    return g_string_free(text, FALSE);
}

static struct mem_recipe recipe_at(const uint8_t *code, size_t size, size_t sample)
{
    g_autoptr(recipe_finder) finder = recipe_finder_new(code, size, FILE_OFFSET, NULL);
    struct mem_recipe recipe;

    recipe_finder_find(finder, FILE_OFFSET + sample, &recipe);
    return recipe;
}

static void check(const uint8_t *start, const uint8_t *sample, const uint8_t *end,
                  const char *expected)
{
    struct mem_recipe recipe = recipe_at(start, end - start, sample - start);
    g_autofree char *text = describe(&recipe);

    assert_string_equal(text, expected);
}

/* The sample lands between the two pieces of assembly. */
#define CHECK(before, after, expected)                                                   \
    do {                                                                                 \
        const uint8_t *start, *sample, *end;                                             \
        __asm__(".pushsection .rodata; .intel_syntax noprefix; 7: " before "; 8: " after \
                "; ret; 9: .att_syntax; .popsection;"                                    \
                "lea 7b(%%rip), %0; lea 8b(%%rip), %1; lea 9b(%%rip), %2"                \
                : "=r"(start), "=r"(sample), "=r"(end));                                 \
        check(start, sample, end, expected);                                             \
    } while (0)

static void tells_what_an_access_does(void **)
{
    CHECK("mov eax, [rdi+rsi*4+8]", "nop", "r4 di+si*4+8");
    CHECK("mov [r12], cl", "nop", "w1 r12");
    CHECK("add qword ptr [rbx-8], 1", "nop", "rw8 bx-8");
    CHECK("lock xadd [rdi], eax", "nop", "rwL4 di");
    CHECK("xchg [rdi], eax", "nop", "rwL4 di");
    CHECK("lock cmpxchg16b [rdi]", "nop", "rwL16 di");
    CHECK("test [rdi], eax", "nop", "r4 di");
    CHECK("cmp byte ptr [rdi], 0", "nop", "r1 di");
    CHECK("movaps [rdi], xmm0", "nop", "w16 di");
    CHECK("movsd qword ptr [rdi], xmm0", "nop", "w8 di");
    CHECK("vmovdqu [rdi], ymm0", "nop", "w32 di");
    CHECK("addsd xmm0, qword ptr [rdi]", "nop", "r8 di");
    CHECK("sete [rdi]", "nop", "w1 di");
    CHECK("mov rax, [rip+100]", "nop", "r8 ip+100");
    CHECK("mov rax, [rsi*8+0x404040]", "nop", "r8 0+si*8+4210752");
}

static void ignores_what_cannot_be_shared(void **)
{
    CHECK("lea rax, [rdi+8]", "nop", "");
    CHECK("nop dword ptr [rax]", "nop", "");
    CHECK("prefetchw [rdi]", "nop", "");
    CHECK("mov rax, [rsp+8]", "nop", "");
    CHECK("mov rax, fs:[rdi]", "nop", "");
    CHECK("mov eax, [rbx]; call rcx", "nop", "");
    CHECK("mov eax, [rbx]; ret", "nop", "");
}

static void recovers_an_overwritten_base(void **)
{
    CHECK("mov rax, [rax]", "nop", "");
    CHECK("lock cmpxchg [rax], rcx", "nop", "");
    CHECK("xchg [rcx], rcx", "nop", "");
    CHECK("mov rax, rdi; mov eax, [rax+4]", "nop", "r4 di+4");
    CHECK("lea rax, [rip+100]; mov rax, [rax]", "nop", "r8 ip+97");
    CHECK("mov rax, [rsp+16]; mov rax, [rax+8]", "nop", "r8 0+8+[sp+16]8*1");
    CHECK("mov eax, [rdi]; add rdi, 4", "nop", "r4 di-4?");
    /* table[index], as compiled without optimisation. */
    CHECK("mov rdx, [rsp+8]; mov eax, [rsp+4]; cdqe; shl rax, 3; add rdx, rax; mov rax, [rdx];"
          "mov edx, 1",
          "nop", "r8 0+[sp+4]4*8+[sp+8]8*1?");
}

static void offers_the_next_link_of_a_chain(void **)
{
    CHECK("1: mov rdi, [r12+rdi*8]", "dec eax; jne 1b", "r8 r12+di*8?");
    CHECK("1: mov rax, [rax+8]", "test rax, rax; jne 1b", "r8 ax+8?");
    CHECK("1: mov rax, [rax+8]", "xor rax, rcx; jne 1b", "");
}

static void follows_jumps(void **)
{
    CHECK("cmp dword ptr [rdi], 0; je 1f", "nop; 1: nop", "r4 di");
    CHECK("cmp dword ptr [rdi], 0; je 8f; ret", "nop", "r4 di");
    CHECK("mov eax, [rsi]", "pause; cmp dword ptr [rdi], 0; jne 8b", "r4 di?; r4 si?");
    CHECK("add eax, 1", "mov [rdi], eax", "w4 di?");
    CHECK("mov eax, [rdi]", "mov [rdi], eax", "r4 di");
    CHECK("mov eax, [rdi]", "mov [rsi], eax", "r4 di; w4 si?");
}

/* As gcc compiles `for (...) if (side) b++; else a++;`. */
static void does_not_guess_between_two_members_of_a_line(void **)
{
    CHECK("1: lock inc qword ptr [rdi+8]; dec eax; je 2f",
          "test ebx, ebx; jne 1b; lock inc qword ptr [rdi]; dec eax; jne 8b; 2: nop", "");
    CHECK("1: lock inc qword ptr [rdi+8]; dec eax; je 2f; 3: test ebx, ebx",
          "jne 1b; lock inc qword ptr [rdi]; dec eax; jne 3b; 2: nop", "");
    CHECK("1: lock inc qword ptr [rdi+64]; dec eax; je 2f",
          "test ebx, ebx; jne 1b; lock inc qword ptr [rdi]; dec eax; jne 8b; 2: nop", "rwL8 di?");
}

static void answers_nothing_outside_an_instruction_start(void **)
{
    static const uint8_t code[] = {0x8b, 0x07, 0x8b, 0x06, 0xc3};

    assert_int_equal(recipe_at(code, sizeof code, 2).operands[0].code_distance, -2);
    assert_int_equal(recipe_at(code, sizeof code, 3).operands[0].op, 0);
    assert_int_equal(recipe_at(code, sizeof code, 5).operands[0].op, 0);
}

#define EMIT(code, ...)                                       \
    g_byte_array_append(code, (const uint8_t[]){__VA_ARGS__}, \
                        sizeof((const uint8_t[]){__VA_ARGS__}))
#define MODRM(mode, reg, rm) ((mode) << 6 | (reg) << 3 | (rm))
#define RCX_TIMES_8(base) MODRM(3, 1, base)

/* rax, rdx, rsi or rdi, as instructions number them. They hold pointers, and rcx a small index. */
static uint8_t any_pointer(GRand *random)
{
    return (const uint8_t[]){0, 2, 6, 7}[g_rand_int_range(random, 0, 4)];
}

static void emit_any(GByteArray *code, GRand *random)
{
    uint8_t to = any_pointer(random), from = any_pointer(random);
    uint8_t distance = 8 * g_rand_int_range(random, -8, 8);
    const uint8_t forms[][6] = {
        {4, 0x48, 0x83, MODRM(3, 0, to), distance},                    /* add */
        {4, 0x48, 0x83, MODRM(3, 5, to), distance},                    /* sub */
        {3, 0x48, 0x8b, MODRM(3, to, from)},                           /* mov */
        {4, 0x48, 0x8b, MODRM(1, to, from), distance},                 /* load */
        {5, 0x48, 0x8d, MODRM(1, to, 4), RCX_TIMES_8(from), distance}, /* lea */
        {3, 0x48, 0xff, MODRM(3, 0, 1)},                               /* inc rcx */
        {3, 0x48, 0x87, MODRM(3, to, from)},                           /* xchg */
        {4, 0x48, 0x0f, 0x45, MODRM(3, to, from)},                     /* cmovne */
    };
    const uint8_t *form = forms[g_rand_int_range(random, 0, G_N_ELEMENTS(forms))];

    g_byte_array_append(code, form + 1, form[0]);
}

static uint64_t sum_value(const struct mem_sum *sum, const uint64_t *registers)
{
    return registers[sum->base] + registers[sum->index] * sum->scale + sum->displacement;
}

static uint64_t operand_value(const struct mem_operand *operand, const uint64_t *registers)
{
    uint64_t value = sum_value(&operand->sum, registers);

    for (int i = 0; i < MEM_OPERAND_LOADS && operand->loads[i].size; i++)
        value +=
            operand->loads[i].factor * *(uint64_t *)sum_value(&operand->loads[i].from, registers);
    return value;
}

/* Returns what the code left in r8. */
static uint64_t run(const void *code, uint64_t *registers)
{
    uint64_t result;

    __asm__ volatile("sub $128, %%rsp; call *%[code]; add $128, %%rsp; mov %%r8, %[result]"
                     : "+a"(registers[ARCH_AX]), "+d"(registers[ARCH_DX]), "+c"(registers[ARCH_CX]),
                       "+S"(registers[ARCH_SI]), "+D"(registers[ARCH_DI]), [result] "=r"(result)
                     : [code] "r"(code)
                     : "r8", "memory");
    return result;
}

static void agrees_with_the_processor_on_random_code(void **)
{
    enum {
        ROUNDS = 3000,
        SLOTS = 4096,
        PAGE = 4096
    };
    static uint64_t memory[SLOTS];
    uint8_t *page =
        // NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec): it runs what it decodes
        mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    unsigned solved = 0;

    for (int i = 0; i < SLOTS; i++)
        memory[i] = (uint64_t)&memory[SLOTS / 2 + g_rand_int_range(random, -500, 500)];
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GByteArray) code = g_byte_array_new();
        uint8_t base = any_pointer(random);
        for (int i = g_rand_int_range(random, 0, 8); i > 0; i--)
            emit_any(code, random);
        EMIT(code, 0x4c, 0x8d, MODRM(1, 0, 4), RCX_TIMES_8(base), 16); /* lea r8, the address */
        int access = (int)code->len;
        EMIT(code, 0x48, 0x8b, MODRM(1, any_pointer(random), 4), RCX_TIMES_8(base), 16);
        for (int i = g_rand_int_range(random, 0, 3); i > 0; i--)
            emit_any(code, random);
        int sample = (int)code->len;
        EMIT(code, 0xc3);

        uint64_t registers[MEM_REGISTERS] = {memory[0], memory[1], 3, 0, memory[2], memory[3]};
        uint64_t address = run(memcpy(page, code->data, code->len), registers);
        struct mem_recipe recipe = recipe_at(code->data, code->len, sample);
        for (int i = 0; i < MEM_RECIPE_OPERANDS; i++) {
            if (recipe.operands[i].op && recipe.operands[i].code_distance == access - sample) {
                assert_int_equal(operand_value(&recipe.operands[i], registers), address);
                solved++;
            }
        }
    }
    assert_in_range(solved, ROUNDS / 2, ROUNDS);
    munmap(page, PAGE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tells_what_an_access_does),
        cmocka_unit_test(ignores_what_cannot_be_shared),
        cmocka_unit_test(recovers_an_overwritten_base),
        cmocka_unit_test(offers_the_next_link_of_a_chain),
        cmocka_unit_test(follows_jumps),
        cmocka_unit_test(does_not_guess_between_two_members_of_a_line),
        cmocka_unit_test(answers_nothing_outside_an_instruction_start),
        cmocka_unit_test(agrees_with_the_processor_on_random_code),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
