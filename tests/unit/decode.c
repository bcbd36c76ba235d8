#include "lib/insn/decode.h"

#include <setjmp.h>

#include <cmocka.h>

struct example {
    const char *hex;
    const char *text; /* NULL where capstone must not be believed */
};

/* Each encoding is as binutils assembles the instruction. */
static const struct example examples[] = {
    {"f30f1efa", "endbr64 "},
    {"48b80102030405060708", "movabsq $0x807060504030201, %rax"},
    {"66b80102", "movw $0x201, %ax"},
    {"6648c7c001000000", "movq $1, %rax"},
    {"f6400801", "testb $1, 8(%rax)"},
    {"f75808", "negl 8(%rax)"},
    {"c8100001", "enter $0x10, $1"},
    {"8b042500100000", "movl 0x1000, %eax"},
    {"660f3a0fc108", "palignr $8, %xmm1, %xmm0"},
    {"c5f877", "vzeroupper "},
    {"62e1f520ef4c17fe", "vpxorq -0x40(%rdi, %rdx), %ymm17, %ymm17"},
    {"c5fb93c0", NULL},       /* kmovd %k0,%eax */
    {"62f37d203f0700", NULL}, /* vpcmpeqb (%rdi),%ymm16,%k0 */
    {"62727d4846401c", NULL}, /* vpsravd 0x700(%rax),%zmm0,%zmm8 */
    {"62f57c4858c1", NULL},   /* vaddph %zmm1,%zmm0,%zmm0 */
    {"c4e27b4b0418", NULL},   /* tileloadd (%rax,%rbx,1),%tmm0 */
};

static size_t from_hex(const char *hex, uint8_t *bytes)
{
    size_t size = strlen(hex) / 2;

    for (size_t i = 0; i < size; i++)
        bytes[i] = g_ascii_xdigit_value(hex[2 * i]) << 4 | g_ascii_xdigit_value(hex[2 * i + 1]);
    return size;
}

static void test_lengths_and_text(void **)
{
    g_autoptr(decoder) decoder = decoder_new(SYNTAX_ATT, NULL);
    struct insn insn;

    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        uint8_t bytes[2 * INSN_MAX_LENGTH] = {};
        size_t size = from_hex(examples[i].hex, bytes);
        decoder_decode(decoder, bytes, sizeof(bytes), 0, &insn);
        assert_int_equal(insn.length, size);
        assert_int_equal(insn_length(bytes, size - 1), 0);
        g_autofree char *text =
            insn.decoded ? g_strconcat(insn.decoded->mnemonic, " ", insn.decoded->op_str, NULL)
                         : NULL;
        assert_string_equal(text ?: "none", examples[i].text ?: "none");
    }
}

static void assert_flow(const char *hex, enum insn_flow flow, uint64_t target, uint64_t reference)
{
    g_autoptr(decoder) decoder = decoder_new(SYNTAX_INTEL, NULL);
    uint8_t bytes[INSN_MAX_LENGTH];
    struct insn insn;

    decoder_decode(decoder, bytes, from_hex(hex, bytes), 0x1000, &insn);
    assert_int_equal(insn.flow, flow);
    assert_int_equal(insn.target, target);
    assert_int_equal(insn.reference, reference);
}

static void test_flow(void **)
{
    assert_flow("e810000000", FLOW_CALL, 0x1015, 0);
    assert_flow("ff1510000000", FLOW_CALL, 0, 0x1016);
    assert_flow("75fe", FLOW_BRANCH, 0x1000, 0);
    assert_flow("e2fe", FLOW_BRANCH, 0x1000, 0);
    assert_flow("3effe0", FLOW_JUMP, 0, 0);
    assert_flow("f3c3", FLOW_RETURN, 0, 0);
    assert_flow("0f05", FLOW_SYSCALL, 0, 0);
    assert_flow("c7051000000001000000", FLOW_NEXT, 0, 0x101a);
    assert_flow("64488b042528000000", FLOW_NEXT, 0, 0);
}

static void test_any_bytes_make_progress(void **)
{
    g_autoptr(decoder) decoder = decoder_new(SYNTAX_ATT, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    struct insn insn;

    for (int round = 0; round < 20000; round++) {
        int size = g_rand_int_range(random, 1, 20);
        g_autofree uint8_t *bytes = g_malloc(size);
        for (int i = 0; i < size; i++)
            bytes[i] = round % 4 == 0 && i == 0 ? 0x62 : g_rand_int(random);
        decoder_decode(decoder, bytes, size, 0, &insn);
        assert_in_range(insn.length, 1, MIN(size, INSN_MAX_LENGTH));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_lengths_and_text),
                                       cmocka_unit_test(test_flow),
                                       cmocka_unit_test(test_any_bytes_make_progress)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
