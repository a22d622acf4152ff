/* Matches bytes at every offset, without decoding instructions. So it misses nothing, and sometimes
 * sees what is not there, which makes a frame seem smaller or less fixed than it is. */
#include "unwind/shape.h"

#include "unwind/rule.h"

/* Instructions, as little-endian numbers. */
enum {
    MOV_RSP_TO_RBP = 0xe58948,
    MOV_RBP_TO_RSP = 0xec8948,
    SUB_BYTE_FROM_RSP = 0xec8348,
    SUB_FROM_RSP = 0xec8148,
    ADD_BYTE_TO_RSP = 0xc48348,
    AND_RSP_WITH_BYTE = 0xe48348,
    AND_RSP = 0xe48148,
    CALL_THROUGH_SLOT = 0x15ff,
    JUMP_THROUGH_SLOT = 0x25ff,
    CALL = 0xe8,
    BND = 0xf2,
};
static const uint32_t endbr64 = 0xfa1e0ff3;

enum {
    RSP = 4,
    MAX_ARGUMENT_PADDING_BYTES = 64,
    MAX_FRAME_BYTES = 1 << 30,
};

static uint64_t read_target(UnwindCursor *cursor, size_t size)
{
    uint64_t distance =
        size == 1 ? unwind_cursor_signed(cursor, 1) : unwind_cursor_signed(cursor, 4);
    return cursor->rest.address + distance;
}

UnwindJump unwind_machine_jump_at(UnwindSpan code, uint64_t address)
{
    UnwindCursor cursor = unwind_cursor_at(code, address);
    UnwindJump jump = {0};
    switch (unwind_cursor_byte(&cursor)) {
    case 0x70 ... 0x7f:
    case 0xeb:
        jump = (UnwindJump){UNWIND_JUMP_NEAR, read_target(&cursor, 1)};
        break;
    case 0xe9:
        jump = (UnwindJump){UNWIND_JUMP_FAR, read_target(&cursor, 4)};
        break;
    case 0x0f:
        if (unwind_cursor_byte(&cursor) >> 4 == 8)
            jump = (UnwindJump){UNWIND_JUMP_FAR, read_target(&cursor, 4)};
        break;
    case 0xff:
        if ((unwind_cursor_byte(&cursor) >> 3 & 7) == 4)
            jump.kind = UNWIND_JUMP_INDIRECT;
        break;
    default:
        break;
    }
    return cursor.failed ? (UnwindJump){0} : jump;
}

static bool read_slot(UnwindCursor cursor, uint64_t instruction, uint64_t *slot)
{
    if (unwind_cursor_unsigned(&cursor, 2) != instruction)
        return false;
    *slot = read_target(&cursor, 4);
    return !cursor.failed;
}

bool unwind_machine_is_stub(UnwindSpan code, uint64_t *slot)
{
    UnwindCursor cursor = {.rest = code};
    UnwindCursor ahead = cursor;
    if (unwind_cursor_unsigned(&ahead, 4) == endbr64)
        cursor = ahead;
    ahead = cursor;
    if (unwind_cursor_byte(&ahead) == BND)
        cursor = ahead;
    return read_slot(cursor, JUMP_THROUGH_SLOT, slot);
}

bool unwind_machine_calls_through(UnwindSpan code, uint64_t address, uint64_t *slot)
{
    return read_slot(unwind_cursor_at(code, address - 6), CALL_THROUGH_SLOT, slot);
}

int32_t unwind_machine_return_offset(const UnwindRow *row)
{
    /* Where gcc realigns first, it pushes the return address again, and then FP. */
    if (row->cfa.kind != UNWIND_PLACE_REGISTER || row->cfa.offset < UNWIND_WORD_BYTES)
        return UNWIND_WORD_BYTES;
    return row->cfa.offset - UNWIND_WORD_BYTES;
}

/* How far below FP the row has registers saved. */
static uint32_t pushed_bytes(const UnwindRow *row)
{
    int64_t lowest = row->cfa.kind == UNWIND_PLACE_AT_REGISTER ? row->cfa.offset : 0;
    for (size_t number = 0; number < UNWIND_REGISTER_COUNT; number++) {
        UnwindPlace place = row->registers[number];
        int64_t offset = 0;
        if (place.kind == UNWIND_PLACE_AT_CFA && row->cfa.kind == UNWIND_PLACE_REGISTER)
            offset = (int64_t)row->cfa.offset + place.offset;
        else if (place.kind == UNWIND_PLACE_AT_REGISTER && place.base == UNWIND_REGISTER_FP)
            offset = place.offset;
        lowest = offset < lowest ? offset : lowest;
    }
    /* Registers saved further down were moved into the frame, and not pushed below it. */
    int64_t most = UNWIND_REGISTER_COUNT * UNWIND_WORD_BYTES / 2;
    return lowest < 0 && lowest >= -most ? (uint32_t)-lowest : 0;
}

/* A subtraction or a move from a register to RSP. */
static bool sets_sp_from_register(uint64_t bytes)
{
    uint8_t rex = (uint8_t)bytes;
    uint8_t opcode = (uint8_t)(bytes >> 8);
    uint8_t modrm = (uint8_t)(bytes >> 16);
    if ((rex & 0xf8) != 0x48 || modrm >> 6 != 3 || bytes == MOV_RBP_TO_RSP)
        return false;
    if (opcode == 0x29 || opcode == 0x89)
        return (modrm & 7) == RSP && !(rex & 1);
    return (opcode == 0x2b || opcode == 0x8b) && (modrm >> 3 & 7) == RSP && !(rex & 4);
}

/* The constant that an instruction takes off RSP, or at most takes off to align it; else 0. */
static uint32_t lowers_sp_by(uint64_t bytes, UnwindCursor operand)
{
    uint64_t amount = 0;
    if (bytes == SUB_BYTE_FROM_RSP)
        amount = unwind_cursor_signed(&operand, 1);
    else if (bytes == SUB_FROM_RSP)
        amount = unwind_cursor_signed(&operand, 4);
    else if (bytes == ADD_BYTE_TO_RSP || bytes == AND_RSP_WITH_BYTE)
        amount = -unwind_cursor_signed(&operand, 1);
    else if (bytes == AND_RSP)
        amount = -unwind_cursor_signed(&operand, 4);
    return amount < MAX_FRAME_BYTES ? (uint32_t)amount : 0;
}

UnwindFrameSize unwind_machine_frame_size(UnwindSpan code, const UnwindRow *row)
{
    UnwindFrameSize size = {.least_bytes = pushed_bytes(row)};
    bool has_set_fp = false;
    bool is_in_prologue = false;
    bool is_dynamic = false;
    for (uint64_t at = code.address; at < code.address + code.size; at++) {
        UnwindCursor cursor = unwind_cursor_at(code, at);
        uint64_t bytes = unwind_cursor_unsigned(&cursor, 3);
        uint32_t amount = lowers_sp_by(bytes, cursor);
        if (bytes == MOV_RSP_TO_RBP && !has_set_fp) {
            has_set_fp = is_in_prologue = true;
        } else if (bytes == AND_RSP_WITH_BYTE || bytes == AND_RSP) {
            size.padding_bytes = amount > size.padding_bytes ? amount : size.padding_bytes;
            at += bytes == AND_RSP ? 6 : 3;
        } else if (amount != 0 && is_in_prologue) {
            size.least_bytes += amount;
            is_in_prologue = false;
        } else if (amount > MAX_ARGUMENT_PADDING_BYTES || sets_sp_from_register(bytes)) {
            is_dynamic = true;
            is_in_prologue = false;
        } else if ((uint8_t)bytes == CALL ||
                   unwind_machine_jump_at(code, at).kind != UNWIND_JUMP_NONE) {
            is_in_prologue = false;
        }
    }
    /* A cold part has no prologue: its frame was made elsewhere. */
    size.is_bounded = has_set_fp && !is_dynamic;
    return size;
}
