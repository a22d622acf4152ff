#include "symbols/machine.h"

#include <elf.h>
#include <string.h>

const uint16_t MACHINE_ELF_ID = EM_X86_64;
const size_t MACHINE_STUB_ALIGNMENT = 8;

enum {
    SHORT_STUB_BYTES = 8,
    STUB_BYTES = 16,
};

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define BND_PREFIX "\xf2"
#define JMP_REL32 "\xe9"
#define JMP_RIP_INDIRECT "\xff\x25"
#define MOV_R11D_IMM32 "\x41\xbb"
#define PUSH_IMM32 "\x68"
#define NOP1 "\x90"
#define NOP2 "\x66\x90"

typedef struct {
    const uint8_t *code;
    size_t size;
    size_t offset;
} Decoder;

/* Consumes `opcode` if it is next, and with it a 32-bit operand if one is asked for. */
static bool accept(Decoder *decoder, const char *opcode, int32_t *operand)
{
    size_t opcode_size = strlen(opcode);
    size_t size = opcode_size + (operand ? sizeof *operand : 0);
    const uint8_t *next = decoder->code + decoder->offset;
    if (decoder->size - decoder->offset < size || memcmp(next, opcode, opcode_size) != 0)
        return false;
    if (operand)
        memcpy(operand, next + opcode_size, sizeof *operand);
    decoder->offset += size;
    return true;
}

bool machine_decode_stub(const uint8_t *code, size_t size, uint64_t address, MachineStub *stub)
{
    Decoder decoder = {code, size, 0};
    int32_t operand;

    /* With branch tracking, the half of a stub that binds it lazily is an entry of its own. */
    if (accept(&decoder, ENDBR64, NULL) && accept(&decoder, PUSH_IMM32, &operand)) {
        *stub = (MachineStub){.size = STUB_BYTES, .relocation = (uint32_t)operand};
        return true;
    }

    accept(&decoder, MOV_R11D_IMM32, &operand); /* mold passes the index in a register */
    accept(&decoder, BND_PREFIX, NULL);
    if (!accept(&decoder, JMP_RIP_INDIRECT, &operand))
        return false;
    uint64_t slot = address + decoder.offset + (uint64_t)(int64_t)operand;

    bool is_padded = accept(&decoder, NOP2, NULL) || accept(&decoder, NOP1, NULL);
    bool is_short = is_padded && decoder.offset == SHORT_STUB_BYTES;
    *stub = (MachineStub){.size = is_short ? SHORT_STUB_BYTES : STUB_BYTES, .slot = slot};
    return true;
}

bool machine_decode_jump(const uint8_t *code, size_t size, uint64_t address, uint64_t *target)
{
    Decoder decoder = {code, size, 0};
    int32_t distance;
    accept(&decoder, ENDBR64, NULL);
    if (!accept(&decoder, JMP_REL32, &distance) || decoder.offset != size)
        return false;
    *target = address + size + (uint64_t)(int64_t)distance;
    return true;
}

MachineSlot machine_slot_kind(uint32_t relocation_type)
{
    switch (relocation_type) {
    case R_X86_64_JUMP_SLOT:
    case R_X86_64_GLOB_DAT:
        return MACHINE_SLOT_SYMBOL;
    case R_X86_64_IRELATIVE:
        return MACHINE_SLOT_INDIRECT;
    case R_X86_64_RELATIVE:
        return MACHINE_SLOT_RELATIVE;
    default:
        return MACHINE_SLOT_OTHER;
    }
}

const char MACHINE_INTEL_SYNTAX[] = "-Mintel";

MachineFlow machine_flow_of(const char *instruction)
{
    /* Prefixes such as `bnd` and `addr32` come first, and no operand begins like these words. */
    for (const char *word = instruction; *word && *word != '#'; word += strspn(word, " ")) {
        if (strncmp(word, "call", 4) == 0)
            return MACHINE_FLOW_CALL;
        if (*word == 'j' || strncmp(word, "loop", 4) == 0)
            return MACHINE_FLOW_JUMP;
        word += strcspn(word, " ");
    }
    return MACHINE_FLOW_ONWARD;
}
