#include <dwarf.h>

#include "testing.h"
#include "unwind/expression.h"

#define OPS(...) \
    ((UnwindSpan){(const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}), 0})
#define MINUS(n) DW_OP_const1s, 256 - (n)

enum {
    SP = 0x7000,
    BIAS = 0x500
};

/* Register 0 is 2, register 3 is saved at SP, register 7 is SP, and no other is known. */
static bool evaluate(UnwindSpan expression, const uint64_t *initial, uint64_t *result)
{
    const uint64_t words[] = {33, 0x1122334455667788, 55};
    UnwindSource source = {.stack = {(const uint8_t *)words, sizeof words, SP}};
    UnwindStack stack = {.source = &source};
    UnwindFrame frame = {
        .registers = {.value = {[0] = 2, [3] = SP, [7] = SP}, .known = 1 << 0 | 1 << 3 | 1 << 7},
        .saved = 1 << 3,
    };
    return unwind_expression_evaluate(&expression, BIAS, &frame, &stack, initial, result);
}

TEST(every_operation)
{
    const struct {
        UnwindSpan expression;
        int64_t value;
    } cases[] = {
        {OPS(DW_OP_nop, DW_OP_lit31), 31},
        {OPS(DW_OP_addr, 1, 0, 0, 0, 0, 0, 0, 0), BIAS + 1},
        {OPS(DW_OP_const1u, 255), 255},
        {OPS(DW_OP_const2s, 254, 255), -2},
        {OPS(DW_OP_const4u, 0, 0, 0, 128), 0x80000000},
        {OPS(DW_OP_const8s, 0, 0, 0, 0, 0, 0, 0, 128, MINUS(1), DW_OP_div), INT64_MIN},
        {OPS(DW_OP_constu, 0x80, 1, DW_OP_consts, 0x7f, DW_OP_plus), 127},
        {OPS(DW_OP_lit3, DW_OP_dup, DW_OP_mul), 9},
        {OPS(DW_OP_lit1, DW_OP_lit2, DW_OP_drop), 1},
        {OPS(DW_OP_lit1, DW_OP_lit2, DW_OP_over), 1},
        {OPS(DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_pick, 2), 1},
        {OPS(DW_OP_lit1, DW_OP_lit5, DW_OP_swap, DW_OP_minus), 4},
        {OPS(DW_OP_lit1, DW_OP_lit2, DW_OP_lit9, DW_OP_rot, DW_OP_minus, DW_OP_minus), 10},
        {OPS(MINUS(4), DW_OP_abs, DW_OP_neg, DW_OP_not), 3},
        {OPS(DW_OP_lit6, DW_OP_lit3, DW_OP_and, DW_OP_lit8, DW_OP_or, DW_OP_lit3, DW_OP_xor), 9},
        {OPS(MINUS(7), DW_OP_lit2, DW_OP_div), -3},
        {OPS(DW_OP_lit7, DW_OP_lit4, DW_OP_mod), 3},
        {OPS(DW_OP_lit1, DW_OP_lit4, DW_OP_shl, DW_OP_lit1, DW_OP_shr), 8},
        {OPS(DW_OP_lit1, DW_OP_const1u, 64, DW_OP_shl), 0},
        {OPS(MINUS(8), DW_OP_lit1, DW_OP_shra), -4},
        {OPS(MINUS(1), DW_OP_lit0, DW_OP_lt, DW_OP_lit1, DW_OP_eq), 1},
        {OPS(MINUS(1), DW_OP_lit0, DW_OP_gt, DW_OP_lit0, DW_OP_ne), 0},
        {OPS(DW_OP_lit1, DW_OP_lit1, DW_OP_ge, DW_OP_lit1, DW_OP_le), 1},
        {OPS(DW_OP_lit1, DW_OP_skip, 1, 0, DW_OP_lit2), 1},
        {OPS(DW_OP_lit3, DW_OP_lit1, DW_OP_minus, DW_OP_dup, DW_OP_bra, 250, 255), 0},
        {OPS(DW_OP_reg0, DW_OP_regx, 3, DW_OP_plus), 35},
        {OPS(DW_OP_bregx, 7, 8, DW_OP_deref_size, 2), 0x7788},
        /* As in OpenSSL: a saved SP, past an array whose length is in a register. */
        {OPS(DW_OP_breg7, 0, DW_OP_breg0, 0, DW_OP_lit8, DW_OP_mul, DW_OP_plus, DW_OP_deref,
             DW_OP_plus_uconst, 8),
         63},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t result;
        if (!evaluate(cases[i].expression, NULL, &result) || result != (uint64_t)cases[i].value)
            fail_msg("case %zu", i);
    }
}

TEST(the_initial_value)
{
    uint64_t result;
    assert_true(evaluate(OPS(DW_OP_plus_uconst, 2), &(uint64_t){40}, &result));
    assert_int_equal(result, 42);
}

TEST(failures)
{
    const UnwindSpan cases[] = {
        OPS(DW_OP_nop),
        OPS(DW_OP_lit1, DW_OP_plus),
        OPS(DW_OP_lit1, DW_OP_pick, 1),
        OPS(DW_OP_lit1, DW_OP_lit1, DW_OP_rot),
        OPS(DW_OP_lit1, DW_OP_lit0, DW_OP_div),
        OPS(DW_OP_lit1, DW_OP_lit0, DW_OP_mod),
        OPS(DW_OP_lit1, DW_OP_lit1, DW_OP_call_frame_cfa),
        OPS(DW_OP_const2u, 1),
        OPS(DW_OP_breg6, 0),
        OPS(DW_OP_bregx, 100, 0),
        OPS(DW_OP_breg7, 17, DW_OP_deref),
        OPS(DW_OP_breg7, 0, DW_OP_deref_size, 9),
        OPS(DW_OP_lit1, DW_OP_skip, 1, 0),     /* past the end */
        OPS(DW_OP_lit1, DW_OP_skip, 251, 255), /* before the start */
        OPS(DW_OP_lit1, DW_OP_skip, 252, 255), /* pushes for ever */
        OPS(DW_OP_lit1, DW_OP_skip, 253, 255), /* loops for ever */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t result;
        if (evaluate(cases[i], NULL, &result))
            fail_msg("case %zu", i);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operation),
        cmocka_unit_test(the_initial_value),
        cmocka_unit_test(failures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
