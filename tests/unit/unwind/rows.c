/* The encodings and instructions that the binaries of the oracle test do not use. */
#include "synthetic.h"
#include "testing.h"

enum {
    START = 0x1000,
    RBX = 3
};

static bool build(UnwindSpan instructions, uint64_t offset, UnwindRow *row)
{
    static UnwindRowScratch scratch;
    Synthetic frames = {0};
    synthetic_add_function(&frames, START, 0x100000, instructions);
    UnwindTable table = synthetic_table(&frames);
    UnwindFde fde;
    assert_true(unwind_fde_find(&table, START + offset, &fde));
    return unwind_row_build(&fde, START + offset, &scratch, row);
}

static void assert_place(UnwindPlace actual, UnwindPlace expected)
{
    assert_int_equal(actual.kind, expected.kind);
    assert_int_equal(actual.base, expected.base);
    assert_int_equal(actual.offset, expected.offset);
}

TEST(pointer_encodings)
{
    const struct {
        uint8_t encoding;
        UnwindSpan bytes;
        int64_t value;
    } cases[] = {
        {0x00, BYTES("\1\2\0\0\0\0\0\1"), 0x100000000000201},
        {0x01, BYTES("\x80\x7f"), 0x3f80},
        {0x02, BYTES("\xfe\xff"), 0xfffe},
        {0x03, BYTES("\xfe\xff\xff\xff"), 0xfffffffe},
        {0x04, BYTES("\1\0\0\0\1\0\0\0"), 0x100000001},
        {0x09, BYTES("\x80\x7f"), -128},
        {0x0a, BYTES("\xfe\xff"), -2},
        {0x0c, BYTES("\xfe\xff\xff\xff\xff\xff\xff\xff"), -2},
        {0x1b, BYTES("\xfe\xff\xff\xff"), 0x106 - 2},
        {0x3b, BYTES("\2\0\0\0"), 0x5002},
        {0x41, BYTES("\3"), 0x5003},
        {0x50, BYTES("--\7\0\0\0\0\0\0\0"), 7},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        UnwindCursor cursor = {.rest = {cases[i].bytes.data, cases[i].bytes.size, 0x106}};
        assert_int_equal(unwind_fde_pointer(&cursor, cases[i].encoding, 0x5000), cases[i].value);
        assert_true(!cursor.failed && cursor.rest.size == 0);

        cursor.rest = (UnwindSpan){cases[i].bytes.data, cases[i].bytes.size - 1, 0x106};
        unwind_fde_pointer(&cursor, cases[i].encoding, 0);
        assert_true(cursor.failed);
    }
}

TEST(versions_and_augmentations)
{
    Synthetic frames = {0};
    synthetic_add_cie(&frames, BYTES("\x03zPLRS\0\x04\x78\x10\x07\x9b....\x1b\x02"));
    synthetic_add_fde(&frames, BYTES("\x00\x30\x10\x00\x04...."));
    synthetic_add_cie(&frames, BYTES("\x04\0\x08\0\x01\x78\x10"));
    synthetic_add_fde(&frames, BYTES("\0\x20\0\0\0\0\0\0\x10\0\0\0\0\0\0\0"));
    synthetic_add_cie(&frames, BYTES("\x09\0\x01\x78\x10")); /* no such version */
    synthetic_add_fde(&frames, BYTES("\0\x40\0\0\0\0\0\0\x10\0\0\0\0\0\0\0"));
    UnwindTable table = synthetic_table(&frames);
    assert_int_equal(table.index_count, 2);

    UnwindFde fde;
    assert_true(unwind_fde_find(&table, 0x3000, &fde));
    assert_true(fde.is_signal_frame && fde.code_factor == 4 && fde.instructions.size == 0);

    uint64_t start;
    uint64_t end;
    assert_true(unwind_table_function(&table, 0x200f, &start, &end));
    assert_true(start == 0x2000 && end == 0x2010);
    assert_false(unwind_table_function(&table, 0x1fff, &start, &end));
    assert_false(unwind_table_function(&table, 0x2010, &start, &end));
    assert_false(unwind_table_function(&(UnwindTable){0}, 0x2000, &start, &end));
}

TEST(register_instructions)
{
    const struct {
        UnwindSpan instructions;
        UnwindPlace rbx;
    } cases[] = {
        {BYTES("\x05\x03\x02"), {UNWIND_PLACE_AT_CFA, 0, -16}},
        {BYTES("\x11\x03\x7e"), {UNWIND_PLACE_AT_CFA, 0, 16}},
        {BYTES("\x2f\x03\x02"), {UNWIND_PLACE_AT_CFA, 0, 16}},
        {BYTES("\x14\x03\x02"), {UNWIND_PLACE_CFA, 0, -16}},
        {BYTES("\x15\x03\x7e"), {UNWIND_PLACE_CFA, 0, 16}},
        {BYTES("\x07\x03"), {UNWIND_PLACE_UNDEFINED, 0, 0}},
        {BYTES("\x08\x03"), {UNWIND_PLACE_REGISTER, RBX, 0}},
        {BYTES("\x09\x03\x83\x02"), {UNWIND_PLACE_REGISTER, UNWIND_REGISTER_COUNT, 0}},
        {BYTES("\x16\x03\x02\x76\x08"), {UNWIND_PLACE_REGISTER, 6, 8}},
        {BYTES("\x83\x02\x06\x03"), {UNWIND_PLACE_UNSPECIFIED, 0, 0}},
        {BYTES("\x83\x02\x0a\x83\x03\x0a\xc3\x0b\x0b"), {UNWIND_PLACE_AT_CFA, 0, -16}},
        {BYTES("\x2e\x10\xa3\x05\x83\x02"), {UNWIND_PLACE_AT_CFA, 0, -16}}, /* after a vector's */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        UnwindRow row;
        assert_true(build(cases[i].instructions, 0, &row));
        assert_place(row.registers[RBX], cases[i].rbx);
    }
}

TEST(cfa_and_location_instructions)
{
    const struct {
        UnwindSpan instructions;
        uint64_t first_offset;
        UnwindPlace cfa;
    } cases[] = {
        {BYTES("\x41\x12\x06\x7e"), 1, {UNWIND_PLACE_REGISTER, 6, 16}},
        {BYTES("\x03\x00\x01\x13\x7d"), 0x100, {UNWIND_PLACE_REGISTER, 7, 24}},
        {BYTES("\x04\x00\x00\x01\x00\x0e\x10"), 0x10000, {UNWIND_PLACE_REGISTER, 7, 16}},
        {BYTES("\x01\x20\x10\x00\x00\x0e\x10"), 0x20, {UNWIND_PLACE_REGISTER, 7, 16}},
        {BYTES("\x41\x0f\x01\x30\x0d\x06"), 1, {UNWIND_PLACE_REGISTER, 6, 8}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        UnwindRow row;
        assert_true(build(cases[i].instructions, cases[i].first_offset - 1, &row));
        assert_place(row.cfa, (UnwindPlace){UNWIND_PLACE_REGISTER, 7, 8});
        assert_true(build(cases[i].instructions, cases[i].first_offset, &row));
        assert_place(row.cfa, cases[i].cfa);
    }
}

TEST(malformed_instructions)
{
    const UnwindSpan cases[] = {
        BYTES("\x17\x00"),                             /* unknown */
        BYTES("\x0c\x07"),                             /* cut short */
        BYTES("\x0f\x09\x30"),                         /* an expression cut short */
        BYTES("\x0b"),                                 /* nothing remembered */
        BYTES("\x0a\x0a\x0a\x0a\x0a\x0a\x0a\x0a\x0a"), /* too much remembered */
        BYTES("\x0e\x80\x80\x80\x80\x10"),             /* a frame of 4 GiB */
    };
    UnwindRow row;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_false(build(cases[i], 0, &row));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pointer_encodings),      cmocka_unit_test(versions_and_augmentations),
        cmocka_unit_test(register_instructions),  cmocka_unit_test(cfa_and_location_instructions),
        cmocka_unit_test(malformed_instructions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
