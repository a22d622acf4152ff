/* Every file, and every other source of frames, that the recording has met. */
#pragma once

#include "symbols/binary.h"
#include "trace/record.h"

/* Lives as long as its set. All but `declared_in` is constant, so any thread may read it. */
typedef struct {
    ModuleKey key;
    ModuleKind kind;
    char *path;
    BuildId build_id;
    Binary *binary; /* NULL unless it is an ELF file that we could open */
    char *problem;  /* why a file has no binary */

    /* Of a process's MODULE_MEMORY. A map that is older was left by another process. */
    char *perf_map_path;
    int64_t perf_map_since_unix_s;

    uint32_t declared_in; /* the last segment that declared it, plus one */
} Module;

/* What is known of a file that a process has mapped. */
typedef struct {
    uint32_t pid;
    const char *path;
    BuildId build_id;
    uint64_t inode; /* 0 if unknown */
    uint64_t start;
    uint64_t end;
    uint64_t mapped_unix_ns;
    bool is_located; /* the caller knows link-time addresses without the file */
} MappedFile;

typedef struct ModuleSet ModuleSet;

ModuleSet *modules_new(void);
void modules_free(ModuleSet *set);

Module *modules_get(const ModuleSet *set, ModuleKey key);

/* Opens the file at once, while the process can still lead us to it. It gets no binary unless the
 * one found is the one that was mapped. */
Module *modules_for_file(ModuleSet *set, const MappedFile *file);

Module *modules_vdso(ModuleSet *set);
Module *modules_kernel(ModuleSet *set);
Module *modules_label(ModuleSet *set, const char *label);

/* The one module of MODULE_SCRIPT or of MODULE_ZONES. */
Module *modules_of_places(ModuleSet *set, ModuleKind kind);

/* For the code that one process has in no file. */
Module *modules_new_memory(ModuleSet *set, uint32_t pid, uint64_t start_unix_ns);
