#include "unwind/expression.h"

#include "unwind/opcodes.h"

/* The largest expressions in use, for PLT stubs, take nine steps and three values. */
enum {
    MAX_STEPS = 256,
    MAX_VALUES = 12
};

/* Any error fails `program`, which also ends it. */
typedef struct {
    UnwindCursor program;
    uint64_t values[MAX_VALUES];
    size_t count;
} Machine;

static void require(Machine *machine, bool condition)
{
    if (!condition)
        unwind_cursor_fail(&machine->program);
}

static void push(Machine *machine, uint64_t value)
{
    require(machine, machine->count < MAX_VALUES);
    if (machine->count < MAX_VALUES)
        machine->values[machine->count++] = value;
}

static uint64_t peek(Machine *machine, size_t depth)
{
    require(machine, depth < machine->count);
    return depth < machine->count ? machine->values[machine->count - 1 - depth] : 0;
}

static uint64_t pop(Machine *machine)
{
    require(machine, machine->count > 0);
    return machine->count > 0 ? machine->values[--machine->count] : 0;
}

/* Moves the top value under the `depth` values below it. */
static void bury(Machine *machine, size_t depth)
{
    require(machine, depth < machine->count);
    if (depth >= machine->count)
        return;
    uint64_t *slot = &machine->values[machine->count - 1];
    for (; depth > 0; depth--, slot--) {
        uint64_t top = slot[0];
        slot[0] = slot[-1];
        slot[-1] = top;
    }
}

static uint64_t combine(Machine *machine, uint8_t opcode, uint64_t left, uint64_t right)
{
    switch (opcode) {
    case OP_AND:
        return left & right;
    case OP_OR:
        return left | right;
    case OP_XOR:
        return left ^ right;
    case OP_PLUS:
        return left + right;
    case OP_MINUS:
        return left - right;
    case OP_MUL:
        return left * right;
    case OP_DIV:
        if (right == 0)
            break;
        /* The processor traps on the most negative number over -1. */
        return (int64_t)right == -1 ? -left : (uint64_t)((int64_t)left / (int64_t)right);
    case OP_MOD:
        if (right == 0)
            break;
        return left % right;
    case OP_SHL:
        return right < 64 ? left << right : 0;
    case OP_SHR:
        return right < 64 ? left >> right : 0;
    case OP_SHRA:
        return (uint64_t)((int64_t)left >> (right < 64 ? right : 63));
    case OP_EQ:
        return left == right;
    case OP_NE:
        return left != right;
    case OP_GE:
        return (int64_t)left >= (int64_t)right;
    case OP_GT:
        return (int64_t)left > (int64_t)right;
    case OP_LE:
        return (int64_t)left <= (int64_t)right;
    case OP_LT:
        return (int64_t)left < (int64_t)right;
    default:
        break;
    }
    unwind_cursor_fail(&machine->program);
    return 0;
}

static uint64_t read_constant(UnwindCursor *program, uint8_t opcode)
{
    unsigned variant = opcode - (unsigned)OP_CONST1U;
    size_t size = (size_t)1 << variant / 2;
    uint64_t value = 0;
    for (size_t byte = 0; byte < size; byte++)
        value |= (uint64_t)unwind_cursor_byte(program) << byte * 8;
    return variant % 2 ? unwind_sign_extend(value, size * 8) : value;
}

/* Executes an operation that looks at nothing outside the machine. */
static void compute(Machine *machine, uint8_t opcode)
{
    UnwindCursor *program = &machine->program;
    switch (opcode) {
    case OP_NOP:
        break;
    case OP_LIT0 ... OP_LIT31:
        push(machine, opcode - (uint64_t)OP_LIT0);
        break;
    case OP_CONST1U ... OP_CONST8S:
        push(machine, read_constant(program, opcode));
        break;
    case OP_CONSTU:
    case OP_CONSTS:
        push(machine, unwind_cursor_leb(program, opcode == OP_CONSTS));
        break;
    case OP_DUP:
        push(machine, peek(machine, 0));
        break;
    case OP_OVER:
        push(machine, peek(machine, 1));
        break;
    case OP_PICK:
        push(machine, peek(machine, unwind_cursor_byte(program)));
        break;
    case OP_DROP:
        pop(machine);
        break;
    case OP_SWAP:
        bury(machine, 1);
        break;
    case OP_ROT:
        bury(machine, 2);
        break;
    case OP_ABS: {
        uint64_t value = pop(machine);
        push(machine, (int64_t)value < 0 ? -value : value);
        break;
    }
    case OP_NEG:
        push(machine, -pop(machine));
        break;
    case OP_NOT:
        push(machine, ~pop(machine));
        break;
    case OP_PLUS_UCONST: {
        uint64_t addend = unwind_cursor_uleb(program);
        push(machine, pop(machine) + addend);
        break;
    }
    default: {
        uint64_t right = pop(machine);
        uint64_t left = pop(machine);
        push(machine, combine(machine, opcode, left, right));
        break;
    }
    }
}

static void push_register(Machine *machine, uint8_t opcode, const UnwindFrame *frame,
                          UnwindStack *stack)
{
    bool has_offset = opcode >= OP_BREG0 && opcode != OP_REGX;
    uint64_t number = opcode >= OP_REGX ? unwind_cursor_uleb(&machine->program)
                                        : opcode - (uint64_t)(has_offset ? OP_BREG0 : OP_REG0);
    uint64_t offset = has_offset ? unwind_cursor_sleb(&machine->program) : 0;
    uint64_t value = 0;
    require(machine, unwind_frame_get(frame, stack, number, &value));
    push(machine, value + offset);
}

static void dereference(Machine *machine, size_t size, UnwindStack *stack)
{
    uint64_t address = pop(machine);
    uint64_t word;
    if (size < 1 || size > sizeof word || machine->program.failed ||
        !unwind_stack_read(stack, address, &word))
        unwind_cursor_fail(&machine->program);
    else
        push(machine, word & UINT64_MAX >> (64 - size * 8));
}

static void branch(Machine *machine, bool is_taken, const UnwindSpan *expression)
{
    UnwindCursor *program = &machine->program;
    uint64_t distance = unwind_cursor_signed(program, 2);
    if (is_taken && !program->failed)
        *program = unwind_cursor_at(*expression, program->rest.address + distance);
}

bool unwind_expression_evaluate(const UnwindSpan *expression, uint64_t bias,
                                const UnwindFrame *frame, UnwindStack *stack,
                                const uint64_t *initial, uint64_t *result)
{
    Machine machine = {.program.rest = *expression};
    if (initial)
        push(&machine, *initial);

    for (size_t steps = 0; machine.program.rest.size > 0; steps++) {
        if (steps == MAX_STEPS)
            return false;
        uint8_t opcode = unwind_cursor_byte(&machine.program);
        switch (opcode) {
        case OP_ADDR:
            push(&machine, unwind_cursor_unsigned(&machine.program, 8) + bias);
            break;
        case OP_REG0 ... OP_REG31:
        case OP_BREG0 ... OP_BREG31:
        case OP_REGX:
        case OP_BREGX:
            push_register(&machine, opcode, frame, stack);
            break;
        case OP_DEREF:
            dereference(&machine, sizeof(uint64_t), stack);
            break;
        case OP_DEREF_SIZE:
            dereference(&machine, unwind_cursor_byte(&machine.program), stack);
            break;
        case OP_SKIP:
        case OP_BRA:
            branch(&machine, opcode == OP_SKIP || pop(&machine) != 0, expression);
            break;
        default:
            compute(&machine, opcode);
            break;
        }
    }
    *result = pop(&machine);
    return !machine.program.failed;
}
