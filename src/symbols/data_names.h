/* Names what instructions refer to that is not code: variables, and the slots of the GOT. */
#pragma once

#include "symbols/elf_file.h"

typedef struct DataNames DataNames;

typedef struct {
    const char *name; /* as the linker knows it; NULL in a slot that is filled with `target` */
    uint64_t offset;  /* into the variable */
    uint64_t target;
    bool is_slot;
} DataName;

DataNames *data_names_read(const ElfFile *file);
void data_names_free(DataNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DataNames, data_names_free)

bool data_names_find(DataNames *names, uint64_t address, DataName *found);
