#include "unwind/machine.h"

/* Instructions, as little-endian numbers. */
enum {
    PUSH_RBP = 0x55,
    MOV_RSP_TO_RBP = 0xe58948,
    MOV_RBX_TO_RSP = 0xdc8948,
    CALL_DIRECT = 0xe8,
    GROUP_5 = 0xff, /* an indirect call, if the next byte says so */
};
static const uint32_t endbr64 = 0xfa1e0ff3;

static bool compact_fp(UnwindPlace place, int64_t *words)
{
    *words = 0;
    switch (place.kind) {
    case UNWIND_PLACE_UNSPECIFIED:
        return true;
    case UNWIND_PLACE_REGISTER:
        return place.base == UNWIND_REGISTER_FP && place.offset == 0;
    case UNWIND_PLACE_AT_CFA:
        return unwind_rule_words(-(int64_t)place.offset, UINT8_MAX, words);
    default:
        return false;
    }
}

UnwindRule unwind_machine_compact(const UnwindRow *row)
{
    if (unwind_row_is_root(row))
        return (UnwindRule){.kind = UNWIND_RULE_ROOT};
    if (row->is_signal_frame)
        return (UnwindRule){.kind = UNWIND_RULE_SIGNAL};

    UnwindPlace cfa = row->cfa;
    UnwindPlace pc = row->registers[row->return_column];
    int64_t cfa_words;
    int64_t fp_words;
    bool fits = cfa.kind == UNWIND_PLACE_REGISTER &&
                (cfa.base == UNWIND_REGISTER_SP || cfa.base == UNWIND_REGISTER_FP) &&
                unwind_rule_words(cfa.offset, UINT16_MAX, &cfa_words) &&
                pc.kind == UNWIND_PLACE_AT_CFA && pc.offset == -UNWIND_WORD_BYTES &&
                row->registers[UNWIND_REGISTER_SP].kind == UNWIND_PLACE_UNSPECIFIED &&
                compact_fp(row->registers[UNWIND_REGISTER_FP], &fp_words);
    if (!fits)
        return (UnwindRule){.kind = UNWIND_RULE_ROW};
    return (UnwindRule){
        .cfa_words = (uint16_t)cfa_words,
        .fp_words = (uint8_t)fp_words,
        .kind = cfa.base == UNWIND_REGISTER_SP ? UNWIND_RULE_SP : UNWIND_RULE_FP,
    };
}

bool unwind_machine_may_be_code(uint64_t address)
{
    /* From the usual vm.mmap_min_addr to the end of what the kernel hands out unasked. */
    return address >= 0x10000 && address < UINT64_C(1) << 47;
}

/* The length of the indirect call at the cursor, without prefixes, or 0 if there is none. */
static size_t indirect_call_bytes(UnwindCursor cursor)
{
    uint8_t opcode = unwind_cursor_byte(&cursor);
    uint8_t modrm = unwind_cursor_byte(&cursor);
    if (opcode != GROUP_5 || (modrm >> 3 & 7) != 2)
        return 0;

    int mode = modrm >> 6;
    if (mode == 3)
        return 2;
    bool has_sib = (modrm & 7) == 4;
    int base = (has_sib ? unwind_cursor_byte(&cursor) : modrm) & 7;
    size_t displacement_bytes = mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;
    return (has_sib ? 3 : 2) + displacement_bytes;
}

bool unwind_machine_follows_call(const UnwindSpan *code, uint64_t address, uint64_t *target)
{
    UnwindCursor direct = unwind_cursor_at(*code, address - 5);
    if (unwind_cursor_byte(&direct) == CALL_DIRECT) {
        *target = address + unwind_cursor_signed(&direct, 4);
        return true;
    }
    *target = 0;
    for (size_t size = 2; size <= 7; size++) {
        if (indirect_call_bytes(unwind_cursor_at(*code, address - size)) == size)
            return true;
    }
    return false;
}

static UnwindCursor open_function(const UnwindSpan *code, uint64_t address)
{
    UnwindCursor cursor = unwind_cursor_at(*code, address);
    if (unwind_cursor_unsigned(&cursor, 4) == endbr64)
        return cursor;
    return unwind_cursor_at(*code, address);
}

bool unwind_machine_sets_up_fp(const UnwindSpan *code, uint64_t address)
{
    UnwindCursor cursor = open_function(code, address);
    if (unwind_cursor_byte(&cursor) != PUSH_RBP)
        return false;
    /* The compiler may schedule an instruction or two between the push and the move. */
    for (size_t skipped = 0; skipped < 12; skipped++, unwind_cursor_byte(&cursor)) {
        UnwindCursor ahead = cursor;
        if (unwind_cursor_unsigned(&ahead, 3) == MOV_RSP_TO_RBP)
            return true;
    }
    return false;
}

bool unwind_machine_is_fiber_exit(const UnwindSpan *code, uint64_t address)
{
    /* No function that is called can begin by overwriting SP. */
    UnwindCursor cursor = open_function(code, address);
    return unwind_cursor_unsigned(&cursor, 3) == MOV_RBX_TO_RSP;
}
