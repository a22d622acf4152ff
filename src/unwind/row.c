#include "unwind/row.h"

#include "unwind/opcodes.h"

/* Any error fails `program`, which also ends it. */
typedef struct {
    UnwindCursor program;
    const UnwindFde *fde;
    UnwindRowScratch *scratch;
    UnwindRow *row;
    uint64_t location;
    size_t remembered_count;
} Builder;

static uint64_t read_uleb(Builder *builder)
{
    return unwind_cursor_uleb(&builder->program);
}

static uint64_t read_factored(Builder *builder, bool is_signed)
{
    return unwind_cursor_leb(&builder->program, is_signed) * builder->fde->data_factor;
}

static UnwindPlace make_place(Builder *builder, UnwindPlaceKind kind, uint64_t base,
                              uint64_t offset)
{
    if ((int64_t)offset != (int32_t)offset)
        unwind_cursor_fail(&builder->program);
    return (UnwindPlace){
        .kind = (uint8_t)kind,
        .base = base < UNWIND_REGISTER_COUNT ? (uint8_t)base : UNWIND_REGISTER_COUNT,
        .offset = (int32_t)offset,
    };
}

static UnwindPlace read_expression(Builder *builder, UnwindPlaceKind kind)
{
    uint64_t position = builder->program.rest.address - builder->fde->common_instructions.address;
    UnwindCursor expression = {.rest = unwind_cursor_block(&builder->program)};

    uint8_t first = unwind_cursor_byte(&expression);
    uint64_t offset = unwind_cursor_sleb(&expression);
    if (first >= OP_BREG0 && first <= OP_BREG31 && !expression.failed) {
        uint64_t base = first - (uint64_t)OP_BREG0;
        bool gives_address = kind == UNWIND_PLACE_AT_EXPRESSION;
        if (expression.rest.size == 0) {
            kind = gives_address ? UNWIND_PLACE_AT_REGISTER : UNWIND_PLACE_REGISTER;
            return make_place(builder, kind, base, offset);
        }
        if (!gives_address && expression.rest.size == 1 &&
            unwind_cursor_byte(&expression) == OP_DEREF)
            return make_place(builder, UNWIND_PLACE_AT_REGISTER, base, offset);
    }
    return make_place(builder, kind, 0, position);
}

/* Reads the rest of an instruction that gives register `number` a new place. */
static UnwindPlace read_place(Builder *builder, uint8_t opcode, uint64_t number)
{
    switch (opcode) {
    case CFA_OFFSET_EXTENDED:
        return make_place(builder, UNWIND_PLACE_AT_CFA, 0, read_factored(builder, false));
    case CFA_OFFSET_EXTENDED_SF:
        return make_place(builder, UNWIND_PLACE_AT_CFA, 0, read_factored(builder, true));
    case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
        return make_place(builder, UNWIND_PLACE_AT_CFA, 0, -read_factored(builder, false));
    case CFA_VAL_OFFSET:
        return make_place(builder, UNWIND_PLACE_CFA, 0, read_factored(builder, false));
    case CFA_VAL_OFFSET_SF:
        return make_place(builder, UNWIND_PLACE_CFA, 0, read_factored(builder, true));
    case CFA_UNDEFINED:
        return make_place(builder, UNWIND_PLACE_UNDEFINED, 0, 0);
    case CFA_SAME_VALUE:
        return make_place(builder, UNWIND_PLACE_REGISTER, number, 0);
    case CFA_REGISTER:
        return make_place(builder, UNWIND_PLACE_REGISTER, read_uleb(builder), 0);
    case CFA_EXPRESSION:
        return read_expression(builder, UNWIND_PLACE_AT_EXPRESSION);
    case CFA_VAL_EXPRESSION:
        return read_expression(builder, UNWIND_PLACE_EXPRESSION);
    case CFA_RESTORE_EXTENDED:
        if (number < UNWIND_REGISTER_COUNT)
            return builder->scratch->initial.registers[number];
        return (UnwindPlace){0};
    default:
        unwind_cursor_fail(&builder->program);
        return (UnwindPlace){0};
    }
}

static void define_register(Builder *builder, uint8_t opcode, uint64_t number)
{
    UnwindPlace place = read_place(builder, opcode, number);
    if (number < UNWIND_REGISTER_COUNT)
        builder->row->registers[number] = place;
}

static void define_cfa(Builder *builder, uint64_t base, uint64_t offset)
{
    builder->row->cfa = make_place(builder, UNWIND_PLACE_REGISTER, base, offset);
    builder->row->last_cfa_offset = builder->row->cfa.offset;
}

/* After an expression this is invalid but seen; like libgcc, we let the expression stand. */
static void define_cfa_offset(Builder *builder, uint64_t offset)
{
    if (builder->row->cfa.kind == UNWIND_PLACE_REGISTER)
        define_cfa(builder, builder->row->cfa.base, offset);
    else
        builder->row->last_cfa_offset = (int32_t)offset;
}

static void advance(Builder *builder, uint64_t delta)
{
    builder->location += delta * builder->fde->code_factor;
}

static void execute(Builder *builder, uint8_t opcode)
{
    UnwindCursor *program = &builder->program;
    UnwindRow *row = builder->row;

    switch (opcode) {
    case CFA_NOP:
    case CFA_GNU_WINDOW_SAVE: /* on arm64, toggles the signing of return addresses */
        break;
    case CFA_GNU_ARGS_SIZE:
        read_uleb(builder);
        break;

    case CFA_ADVANCE_LOC ... CFA_ADVANCE_LOC + CFA_OPERAND_MASK:
        advance(builder, opcode & CFA_OPERAND_MASK);
        break;
    case CFA_ADVANCE_LOC1:
        advance(builder, unwind_cursor_unsigned(program, 1));
        break;
    case CFA_ADVANCE_LOC2:
        advance(builder, unwind_cursor_unsigned(program, 2));
        break;
    case CFA_ADVANCE_LOC4:
        advance(builder, unwind_cursor_unsigned(program, 4));
        break;
    case CFA_SET_LOC:
        builder->location = unwind_fde_pointer(program, builder->fde->pointer_encoding, 0);
        break;

    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF: {
        uint64_t base = read_uleb(builder);
        uint64_t offset = opcode == CFA_DEF_CFA ? read_uleb(builder) : read_factored(builder, true);
        define_cfa(builder, base, offset);
        break;
    }
    case CFA_DEF_CFA_REGISTER:
        define_cfa(builder, read_uleb(builder), (uint64_t)row->last_cfa_offset);
        break;
    case CFA_DEF_CFA_OFFSET:
        define_cfa_offset(builder, read_uleb(builder));
        break;
    case CFA_DEF_CFA_OFFSET_SF:
        define_cfa_offset(builder, read_factored(builder, true));
        break;
    case CFA_DEF_CFA_EXPRESSION:
        row->cfa = read_expression(builder, UNWIND_PLACE_EXPRESSION);
        break;

    case CFA_REMEMBER_STATE:
        if (builder->remembered_count < UNWIND_REMEMBERED_ROWS)
            builder->scratch->remembered[builder->remembered_count++] = *row;
        else
            unwind_cursor_fail(program);
        break;
    case CFA_RESTORE_STATE:
        if (builder->remembered_count > 0)
            *row = builder->scratch->remembered[--builder->remembered_count];
        else
            unwind_cursor_fail(program);
        break;

    case CFA_OFFSET ... CFA_OFFSET + CFA_OPERAND_MASK:
        define_register(builder, CFA_OFFSET_EXTENDED, opcode & CFA_OPERAND_MASK);
        break;
    case CFA_RESTORE ... CFA_RESTORE + CFA_OPERAND_MASK:
        define_register(builder, CFA_RESTORE_EXTENDED, opcode & CFA_OPERAND_MASK);
        break;
    default:
        define_register(builder, opcode, read_uleb(builder));
        break;
    }
}

static bool run_up_to(Builder *builder, UnwindSpan instructions, uint64_t address)
{
    builder->program = (UnwindCursor){.rest = instructions};
    while (builder->program.rest.size > 0 && builder->location <= address)
        execute(builder, unwind_cursor_byte(&builder->program));
    return !builder->program.failed;
}

bool unwind_row_build(const UnwindFde *fde, uint64_t address, UnwindRowScratch *scratch,
                      UnwindRow *row)
{
    Builder builder = {.fde = fde, .scratch = scratch, .row = row, .location = fde->start};

    *row =
        (UnwindRow){.return_column = fde->return_column, .is_signal_frame = fde->is_signal_frame};
    scratch->initial = *row;
    if (!run_up_to(&builder, fde->common_instructions, address))
        return false;
    scratch->initial = *row;
    return run_up_to(&builder, fde->instructions, address);
}

UnwindSpan unwind_place_expression(UnwindPlace place, const UnwindFde *fde, UnwindSpan frames)
{
    uint64_t address = fde->common_instructions.address + (uint64_t)place.offset;
    UnwindCursor cursor = unwind_cursor_at(frames, address);
    return unwind_cursor_block(&cursor);
}

bool unwind_row_has_expression(const UnwindRow *row)
{
    for (size_t number = 0; number < UNWIND_REGISTER_COUNT; number++) {
        if (unwind_place_is_expression(row->registers[number]))
            return true;
    }
    return unwind_place_is_expression(row->cfa);
}
