/* What reading an ELF file needs to know about our processor. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Its EM_* number. */
extern const uint16_t MACHINE_ELF_ID;

/* Every PLT stub starts at a multiple of this from the start of its section. */
extern const size_t MACHINE_STUB_ALIGNMENT;

typedef struct {
    size_t size;
    uint64_t slot;       /* the address of the GOT slot that it jumps through, or 0 */
    uint32_t relocation; /* with no slot: the index in .rela.plt that it asks ld.so to bind */
} MachineStub;

/* Recognizes the PLT stub at the start of `code`, which the file has at `address`. */
bool machine_decode_stub(const uint8_t *code, size_t size, uint64_t address, MachineStub *stub);

/* True if all of `code` is a single direct jump. */
bool machine_decode_jump(const uint8_t *code, size_t size, uint64_t address, uint64_t *target);

typedef enum {
    MACHINE_FLOW_ONWARD,
    MACHINE_FLOW_JUMP,
    MACHINE_FLOW_CALL,
} MachineFlow;

/* What an instruction does, from its text as objdump prints it in any syntax. */
MachineFlow machine_flow_of(const char *instruction);

/* The option that makes objdump print Intel's syntax. */
extern const char MACHINE_INTEL_SYNTAX[];

typedef enum {
    MACHINE_SLOT_OTHER,
    MACHINE_SLOT_SYMBOL,   /* holds the address of the relocation's symbol */
    MACHINE_SLOT_INDIRECT, /* holds what the resolver at the relocation's addend returns */
    MACHINE_SLOT_RELATIVE, /* holds the address that is the addend */
} MachineSlot;

MachineSlot machine_slot_kind(uint32_t relocation_type);
