/* Finds the return address of code that has no table, by reading ahead.
 *
 * A frame pointer misleads wherever the function has not set one up: it is then some caller's, and
 * the frames up to there would vanish without a trace. That is so in every prologue and epilogue,
 * in lld's PLT, and in the start-up code that is linked into each module (_init, frame_dummy and
 * the like). All of these are a few plain instructions away from a return or from the end of a
 * prologue, where the return address is in a known place. So we follow the instructions, counting
 * what they do to SP, and give up at the first one that we do not know. */
#include "unwind/machine.h"

enum {
    MAX_INSTRUCTIONS = 48,
    CALL_ALIGNMENT = 16
};

/* Registers as instructions number them, which is not as DWARF does. */
enum {
    RSP = 4,
    RBP = 5,
    NOT_A_REGISTER = 16
};
enum {
    REX_B = 1,
    REX_R = 4,
    REX_W = 8
};

typedef enum {
    GO_ON,
    FOUND,
    GIVE_UP
} Outcome;

/* Stack positions are in bytes from the SP that the scan began with. */
typedef struct {
    const UnwindSpan *code;
    UnwindCursor cursor;
    bool takes_branches;
    uint8_t rex;
    bool has_short_operand;

    int64_t sp;
    int64_t cfa;
    int64_t call_sp;
    int64_t fp_slot;
    bool has_called;
    bool has_pushed_fp;
    bool has_popped_fp;
} Scan;

typedef struct {
    int reg; /* a register, or in its low bits, more of the opcode */
    int rm;
} Operands;

static Operands read_operands(Scan *scan)
{
    uint8_t modrm = unwind_cursor_byte(&scan->cursor);
    int mode = modrm >> 6;
    int base = modrm & 7;
    Operands operands = {(modrm >> 3 & 7) | (scan->rex & REX_R ? 8 : 0), NOT_A_REGISTER};
    if (mode == 3) {
        operands.rm = base | (scan->rex & REX_B ? 8 : 0);
        return operands;
    }
    if (base == RSP)
        base = unwind_cursor_byte(&scan->cursor) & 7;
    unwind_cursor_take(&scan->cursor, mode == 1 ? 1 : mode == 2 || base == RBP ? 4 : 0);
    return operands;
}

static size_t immediate_bytes(const Scan *scan)
{
    return scan->has_short_operand ? 2 : 4;
}

static int opcode_register(const Scan *scan, uint8_t opcode)
{
    return (opcode & 7) | (scan->rex & REX_B ? 8 : 0);
}

/* Passes the last bytes of an instruction that may write to `target`. */
static Outcome pass(Scan *scan, int target, size_t bytes)
{
    unwind_cursor_take(&scan->cursor, bytes);
    return target == RSP || target == RBP ? GIVE_UP : GO_ON;
}

static Outcome arrive(Scan *scan, int64_t words_above_return_address)
{
    scan->cfa = scan->sp + (words_above_return_address + 1) * UNWIND_WORD_BYTES;
    return FOUND;
}

static Outcome push(Scan *scan, size_t bytes)
{
    scan->sp -= UNWIND_WORD_BYTES;
    return pass(scan, NOT_A_REGISTER, bytes);
}

static Outcome pop(Scan *scan, int target)
{
    if (target == RBP && !scan->has_pushed_fp) {
        scan->has_popped_fp = true;
        scan->fp_slot = scan->sp;
    }
    scan->sp += UNWIND_WORD_BYTES;
    return target == RSP ? GIVE_UP : GO_ON;
}

static Outcome call(Scan *scan, size_t bytes)
{
    if (!scan->has_called)
        scan->call_sp = scan->sp;
    scan->has_called = true;
    return pass(scan, NOT_A_REGISTER, bytes);
}

static Outcome jump(Scan *scan, size_t bytes, bool is_conditional)
{
    uint64_t distance = bytes == 1 ? unwind_cursor_signed(&scan->cursor, 1)
                                   : unwind_cursor_signed(&scan->cursor, 4);
    bool is_taken = !is_conditional || (scan->takes_branches && (int64_t)distance > 0);
    if (is_taken && !scan->cursor.failed)
        scan->cursor = unwind_cursor_at(*scan->code, scan->cursor.rest.address + distance);
    return GO_ON;
}

/* Arithmetic with an immediate operand, which is how frames are made and dropped. */
static Outcome group_1(Scan *scan, uint8_t opcode)
{
    enum {
        ADD = 0,
        SUB = 5
    };
    Operands operands = read_operands(scan);
    int operation = operands.reg & 7;
    if (operands.rm != RSP || !(scan->rex & REX_W) || (operation != ADD && operation != SUB))
        return pass(scan, operands.rm, opcode == 0x81 ? immediate_bytes(scan) : 1);

    int64_t amount = (int64_t)(opcode == 0x81 ? unwind_cursor_signed(&scan->cursor, 4)
                                              : unwind_cursor_signed(&scan->cursor, 1));
    scan->sp += operation == ADD ? amount : -amount;
    return GO_ON;
}

static Outcome group_5(Scan *scan)
{
    enum {
        INC = 0,
        DEC = 1,
        CALL = 2,
        PUSH = 6
    };
    enum {
        JUMP_THROUGH_GOT = 0x25,
        PUSH_FROM_GOT = 0x35ff,
        PUSH_FROM_GOT_BYTES = 6
    };

    UnwindCursor ahead = scan->cursor;
    if (unwind_cursor_byte(&ahead) == JUMP_THROUGH_GOT) {
        /* A tail call. The PLT's first entry passes two words to the dynamic linker on the way. */
        uint64_t start = scan->cursor.rest.address - 1;
        UnwindCursor before = unwind_cursor_at(*scan->code, start - PUSH_FROM_GOT_BYTES);
        bool is_first_entry = start % 16 == PUSH_FROM_GOT_BYTES &&
                              unwind_cursor_unsigned(&before, 2) == PUSH_FROM_GOT;
        return arrive(scan, is_first_entry ? 2 : 0);
    }

    Operands operands = read_operands(scan);
    switch (operands.reg & 7) {
    case INC:
    case DEC:
        return pass(scan, operands.rm, 0);
    case CALL:
        return call(scan, 0);
    case PUSH:
        return push(scan, 0);
    default: /* a jump through a register may be a switch as well as a tail call */
        return GIVE_UP;
    }
}

static Outcome two_operands(Scan *scan, uint8_t opcode)
{
    enum {
        MOV_TO_RM = 0x89,
        MOV_TO_REG = 0x8b,
        WRITES_REG = 2
    };
    Operands operands = read_operands(scan);
    int target = opcode & WRITES_REG ? operands.reg : operands.rm;
    int origin = opcode & WRITES_REG ? operands.rm : operands.reg;
    if ((opcode == MOV_TO_RM || opcode == MOV_TO_REG) && target == RBP && origin == RSP)
        return arrive(scan, 1); /* the end of a prologue: only the caller's FP has been pushed */
    return pass(scan, target, 0);
}

static Outcome two_byte_opcode(Scan *scan)
{
    switch (unwind_cursor_byte(&scan->cursor)) {
    case 0x1e ... 0x1f: /* endbr64, nop */
        read_operands(scan);
        return GO_ON;
    case 0x40 ... 0x4f: /* cmov */
    case 0xaf:          /* imul */
    case 0xb6 ... 0xb7: /* movzx */
    case 0xbe ... 0xbf: /* movsx */
        return pass(scan, read_operands(scan).reg, 0);
    case 0x80 ... 0x8f:
        return jump(scan, 4, true);
    default:
        return GIVE_UP;
    }
}

static uint8_t read_opcode(Scan *scan)
{
    enum {
        OPERAND_SIZE = 0x66,
        BND = 0xf2,
        REP = 0xf3,
        REX = 0x40
    };
    uint8_t byte = unwind_cursor_byte(&scan->cursor);
    scan->has_short_operand = byte == OPERAND_SIZE;
    if (byte == OPERAND_SIZE || byte == BND || byte == REP)
        byte = unwind_cursor_byte(&scan->cursor);
    scan->rex = (byte & 0xf0) == REX ? byte : 0;
    return scan->rex ? unwind_cursor_byte(&scan->cursor) : byte;
}

static Outcome follow_instruction(Scan *scan)
{
    uint8_t opcode = read_opcode(scan);
    if (opcode < 0x40 && (opcode & 7) < 4) /* add, or, adc, sbb, and, sub, xor, cmp */
        return two_operands(scan, opcode);
    if (opcode < 0x40 && (opcode & 7) == 5) /* the same, of an immediate and RAX */
        return pass(scan, NOT_A_REGISTER, immediate_bytes(scan));

    switch (opcode) {
    case 0x0f:
        return two_byte_opcode(scan);
    case 0x50 ... 0x57:
        scan->has_pushed_fp |= opcode_register(scan, opcode) == RBP;
        return push(scan, 0);
    case 0x58 ... 0x5f:
        return pop(scan, opcode_register(scan, opcode));
    case 0x63: /* movsxd */
    case 0x8d: /* lea */
        return pass(scan, read_operands(scan).reg, 0);
    case 0x68:
        return push(scan, 4);
    case 0x6a:
        return push(scan, 1);
    case 0x70 ... 0x7f:
        return jump(scan, 1, true);
    case 0x80 ... 0x81:
    case 0x83:
        return group_1(scan, opcode);
    case 0x84 ... 0x85: /* test */
    case 0x88 ... 0x8b: /* mov */
        return two_operands(scan, opcode);
    case 0x90:          /* nop */
    case 0x98 ... 0x99: /* sign extensions of RAX */
        return GO_ON;
    case 0xb8 ... 0xbf: /* mov of an immediate */
        return pass(scan, opcode_register(scan, opcode),
                    scan->rex & REX_W ? 8 : immediate_bytes(scan));
    case 0xc1: /* shifts */
    case 0xc6: /* mov of a byte */
        return pass(scan, read_operands(scan).rm, 1);
    case 0xc3: /* ret */
        return arrive(scan, 0);
    case 0xc7: /* mov of an immediate */
        return pass(scan, read_operands(scan).rm, immediate_bytes(scan));
    case 0xd1: /* shifts by one */
        return pass(scan, read_operands(scan).rm, 0);
    case 0xe8:
        return call(scan, 4);
    case 0xe9:
        return jump(scan, 4, false);
    case 0xeb:
        return jump(scan, 1, false);
    case 0xff:
        return group_5(scan);
    default:
        return GIVE_UP;
    }
}

static bool make_rule(const Scan *scan, UnwindRule *rule)
{
    /* After a call that never returns, we have read on into the next function. Its return address
     * would be right at the call's SP, which the ABI's alignment rules out. */
    if (scan->has_called && (scan->cfa - scan->call_sp) % CALL_ALIGNMENT != 0)
        return false;

    int64_t cfa_words;
    int64_t fp_words = 0;
    if (!unwind_rule_words(scan->cfa, UINT16_MAX, &cfa_words) ||
        (scan->has_popped_fp &&
         !unwind_rule_words(scan->cfa - scan->fp_slot, UINT8_MAX, &fp_words)))
        return false;
    *rule = (UnwindRule){(uint16_t)cfa_words, (uint8_t)fp_words, UNWIND_RULE_SCANNED};
    return true;
}

bool unwind_machine_scan(const UnwindSpan *code, uint64_t pc, bool pc_is_return, UnwindRule *rule)
{
    /* Every path gives the same answer, so if the straight one fails we try the forward branches.
     */
    for (int attempt = 0; attempt < 2; attempt++) {
        Scan scan = {
            .code = code,
            .cursor = unwind_cursor_at(*code, pc),
            .takes_branches = attempt == 1,
            .has_called = pc_is_return,
        };
        Outcome outcome = GO_ON;
        for (size_t count = 0; count < MAX_INSTRUCTIONS && outcome == GO_ON; count++)
            outcome = scan.cursor.failed ? GIVE_UP : follow_instruction(&scan);
        if (outcome == FOUND && make_rule(&scan, rule))
            return true;
    }
    return false;
}
