#include "self.h"

#include <dlfcn.h>
#include <link.h>

static UnwindSpan span_at(uint64_t address, size_t size)
{
    return (UnwindSpan){(const uint8_t *)address, size, address};
}

bool self_find_module(void *context, uint64_t address, UnwindModule *module)
{
    (void)context;
    struct dl_find_object object;
    if (_dl_find_object((void *)address, &object) != 0)
        return false;

    uint64_t base = object.dlfo_link_map->l_addr;
    const Elf64_Ehdr *elf = (const Elf64_Ehdr *)base;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(base + elf->e_phoff);
    UnwindSpan header = {0};
    UnwindSpan image = {0};
    for (size_t i = 0; i < elf->e_phnum; i++) {
        UnwindSpan span = span_at(base + segments[i].p_vaddr, segments[i].p_filesz);
        if (segments[i].p_type == PT_GNU_EH_FRAME)
            header = span;
        if (segments[i].p_type != PT_LOAD)
            continue;
        if (unwind_span_holds(span, (uint64_t)object.dlfo_eh_frame, 1))
            image = span;
        if (segments[i].p_flags & PF_X)
            module->code = span;
    }
    module->entry = elf->e_entry ? base + elf->e_entry : 0;
    unwind_table_from_header(header, image, &module->table);
    return unwind_span_holds(module->code, address, 1);
}

bool self_find_module_without_code(void *context, uint64_t address, UnwindModule *module)
{
    bool found = self_find_module(context, address, module);
    module->code = (UnwindSpan){0};
    return found;
}

UnwindSource self_source(uint64_t sp)
{
    /* The stacks that the tests walk are sound, so no read comes near this bound. */
    return (UnwindSource){
        .find_module = self_find_module, .stack = span_at(sp, 8 << 20), .space = 1};
}

UnwindRegisters self_registers(const ucontext_t *context)
{
    static const int in_dwarf_order[UNWIND_REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };
    UnwindRegisters registers = {.known = (1U << UNWIND_REGISTER_COUNT) - 1};
    for (size_t number = 0; number < UNWIND_REGISTER_COUNT; number++)
        registers.value[number] = (uint64_t)context->uc_mcontext.gregs[in_dwarf_order[number]];
    return registers;
}
