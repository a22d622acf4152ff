/* Every row of some real binaries, against libdw. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "testing.h"
#include "unwind/machine.h"

static UnwindSpan find_section(Elf *elf, const char *name)
{
    size_t names;
    assert_int_equal(elf_getshdrstrndx(elf, &names), 0);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        gelf_getshdr(section, &header);
        if (strcmp(elf_strptr(elf, names, header.sh_name), name) == 0)
            return (UnwindSpan){elf_rawdata(section, NULL)->d_buf, header.sh_size, header.sh_addr};
    }
    return (UnwindSpan){0};
}

/* libdw gives every place as an expression. This turns one back, leaving a true expression's
 * offset as zero. */
static UnwindPlace to_place(const Dwarf_Op *ops, size_t count, bool is_value)
{
    if (ops[count - 1].atom == DW_OP_stack_value) {
        is_value = true;
        count--;
    }
    if (ops[0].atom == DW_OP_call_frame_cfa) {
        if (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst))
            return (UnwindPlace){is_value ? UNWIND_PLACE_CFA : UNWIND_PLACE_AT_CFA, 0,
                                 count == 2 ? (int32_t)ops[1].number : 0};
        ops++;
        count--;
    }
    if (count == 1 && ops[0].atom == DW_OP_regx)
        return (UnwindPlace){UNWIND_PLACE_REGISTER, (uint8_t)ops[0].number, 0};
    if (count == 1 && ops[0].atom == DW_OP_bregx)
        return (UnwindPlace){UNWIND_PLACE_REGISTER, (uint8_t)ops[0].number,
                             (int32_t)ops[0].number2};

    bool loads = is_value && count == 2 && ops[1].atom == DW_OP_deref;
    if ((count == 1 || loads) && ops[0].atom >= DW_OP_breg0 && ops[0].atom <= DW_OP_breg31)
        return (UnwindPlace){is_value && !loads ? UNWIND_PLACE_REGISTER : UNWIND_PLACE_AT_REGISTER,
                             (uint8_t)(ops[0].atom - DW_OP_breg0), (int32_t)ops[0].number};
    return (UnwindPlace){.kind = is_value ? UNWIND_PLACE_EXPRESSION : UNWIND_PLACE_AT_EXPRESSION};
}

/* libdw's defaults for a register with no rule are not the ABI's, so "no place" stands for all of
 * unspecified, undefined and unchanged. */
static UnwindPlace their_register(Dwarf_Frame *frame, int number)
{
    Dwarf_Op memory[3];
    Dwarf_Op *ops;
    size_t count;
    assert_int_equal(dwarf_frame_register(frame, number, memory, &ops, &count), 0);
    return count > 0 ? to_place(ops, count, false) : (UnwindPlace){0};
}

static UnwindPlace our_register(const UnwindRow *row, int number)
{
    UnwindPlace place = row->registers[number];
    bool is_unchanged =
        place.kind == UNWIND_PLACE_REGISTER && place.base == number && place.offset == 0;
    if (number == UNWIND_REGISTER_SP && place.kind == UNWIND_PLACE_UNSPECIFIED)
        return (UnwindPlace){.kind = UNWIND_PLACE_CFA};
    return is_unchanged || place.kind == UNWIND_PLACE_UNDEFINED ? (UnwindPlace){0} : place;
}

static void assert_same(uint64_t address, const char *what, UnwindPlace ours, UnwindPlace theirs)
{
    if (ours.kind != theirs.kind || ours.base != theirs.base ||
        (ours.offset != theirs.offset && !unwind_place_is_expression(ours)))
        fail_msg("%s at %#lx: we have kind %d, register %d, offset %d; libdw has %d, %d, %d", what,
                 address, ours.kind, ours.base, ours.offset, theirs.kind, theirs.base,
                 theirs.offset);
}

/* Returns whether the row has a compact rule. */
static bool compare_row(const UnwindFde *fde, uint64_t address, Dwarf_Frame *frame)
{
    static UnwindRowScratch scratch;
    UnwindRow row;
    assert_true(unwind_row_build(fde, address, &scratch, &row));

    bool is_signal_frame;
    assert_int_equal(row.return_column, dwarf_frame_info(frame, NULL, NULL, &is_signal_frame));
    assert_int_equal(row.is_signal_frame, is_signal_frame);

    Dwarf_Op *ops;
    size_t count;
    assert_int_equal(dwarf_frame_cfa(frame, &ops, &count), 0);
    UnwindPlace cfa = to_place(ops, count, true);
    assert_same(address, "the CFA", row.cfa, cfa);
    for (int number = 0; number < UNWIND_REGISTER_COUNT; number++)
        assert_same(address, "a register", our_register(&row, number),
                    their_register(frame, number));

    UnwindRule rule = unwind_machine_compact(&row);
    UnwindPlace pc = their_register(frame, row.return_column);
    assert_int_equal(rule.kind == UNWIND_RULE_ROOT, pc.kind == UNWIND_PLACE_UNSPECIFIED);
    if (rule.kind != UNWIND_RULE_SP && rule.kind != UNWIND_RULE_FP)
        return false;

    uint8_t base = rule.kind == UNWIND_RULE_SP ? UNWIND_REGISTER_SP : UNWIND_REGISTER_FP;
    UnwindPlace rule_cfa = {UNWIND_PLACE_REGISTER, base, (int32_t)unwind_rule_cfa(rule, 0)};
    UnwindPlace rule_pc = {UNWIND_PLACE_AT_CFA, 0, (int32_t)unwind_machine_return_slot(rule, 0)};
    UnwindPlace rule_fp = {rule.fp_words ? UNWIND_PLACE_AT_CFA : UNWIND_PLACE_UNSPECIFIED, 0,
                           (int32_t)unwind_rule_fp_slot(rule, 0)};
    assert_same(address, "the compact CFA", rule_cfa, cfa);
    assert_same(address, "the compact PC", rule_pc, pc);
    assert_same(address, "the compact FP", rule_fp, their_register(frame, UNWIND_REGISTER_FP));
    return true;
}

static void compare_rows(const UnwindTable *table, Dwarf_CFI *cfi)
{
    size_t rows = 0;
    size_t compact_rows = 0;
    for (size_t i = 0; i < table->index_count; i++) {
        UnwindFde fde;
        assert_true(
            unwind_fde_find(table, table->index_base + (uint64_t)table->index[i].function, &fde));
        for (uint64_t address = fde.start, end; address < fde.end; address = end, rows++) {
            Dwarf_Frame *frame;
            assert_int_equal(dwarf_cfi_addrframe(cfi, address, &frame), 0);
            dwarf_frame_info(frame, NULL, &end, NULL);
            assert_in_range(end, address + 1, fde.end);
            compact_rows += compare_row(&fde, address, frame);
            if (end - 1 > address)
                compare_row(&fde, end - 1, frame);
            free(frame);
        }
    }
    print_message("%zu functions, %zu rows, %zu not compact\n", table->index_count, rows,
                  rows - compact_rows);
    assert_true(compact_rows > rows * 9 / 10);
}

static void compare_indexes(const UnwindTable *linked, UnwindSpan frames)
{
    UnwindTable ours;
    assert_int_equal(unwind_table_from_frames(frames, NULL, 0, &ours), linked->index_count);
    UnwindIndexEntry *entries = test_calloc(linked->index_count, sizeof *entries);
    unwind_table_from_frames(frames, entries, linked->index_count, &ours);
    int64_t shift = (int64_t)(ours.index_base - linked->index_base);
    for (size_t i = 0; i < linked->index_count; i++) {
        assert_int_equal(ours.index[i].function + shift, linked->index[i].function);
        assert_int_equal(ours.index[i].fde + shift, linked->index[i].fde);
    }
    test_free(entries);
}

/* The state is a command that prints the path of a binary. */
static void agrees_with_libdw(void **state)
{
    char path[4096] = "";
    FILE *output = popen(*state, "r");
    assert_non_null(output);
    if (fgets(path, sizeof path, output))
        path[strcspn(path, "\n")] = '\0';
    pclose(output);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        skip();

    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);
    assert_non_null(cfi);
    UnwindSpan frames = find_section(elf, ".eh_frame");
    UnwindTable table;
    assert_true(unwind_table_from_header(find_section(elf, ".eh_frame_hdr"), frames, &table));
    compare_rows(&table, cfi);
    compare_indexes(&table, frames);

    dwarf_cfi_end(cfi);
    elf_end(elf);
    close(fd);
}

int main(void)
{
    elf_version(EV_CURRENT);
    const struct CMUnitTest tests[] = {
        {"libc", agrees_with_libdw, .initial_state = "g++ -print-file-name=libc.so.6"},
        {"libstdc++", agrees_with_libdw, .initial_state = "g++ -print-file-name=libstdc++.so.6"},
        {"libcrypto", agrees_with_libdw, .initial_state = "g++ -print-file-name=libcrypto.so.3"},
#ifndef __SANITIZE_THREAD__ // which makes this take 25 s, with no threads to check
        {"cc1plus", agrees_with_libdw, .initial_state = "g++ -print-prog-name=cc1plus"},
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
