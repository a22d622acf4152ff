/* Every file, and every other source of frames, that the recording has met. */
#pragma once

#include "symbols/symbolizer.h"
#include "trace/record.h"

/* Lives at least while it is mapped, has look-ups pending or is declared in the present segment.
 *
 * While look-ups are pending, the namer's thread owns `symbolizer` and may read all that is above
 * it. The rest is the main thread's. */
typedef struct {
    ModuleKey key;
    ModuleKind kind;
    char *path;
    BuildId build_id;
    Binary *binary; /* NULL unless it is an ELF file that we could open, and still need */
    char *problem;  /* why a file has no binary */

    /* Of a process's MODULE_MEMORY. A map written at another time is another process's. */
    char *perf_map_path;
    int64_t perf_map_since_unix_s;
    int64_t perf_map_until_unix_s;

    Symbolizer *symbolizer; /* NULL until it is needed, and again when it has been idle */
    uint32_t pending_lookups;
    int64_t named_ns;   /* when a frame was last looked up */
    int64_t unwound_ns; /* and when its unwind table was last asked for */
    uint32_t idle_spells;
    bool is_mapped;       /* at some time since the last modules_release() */
    char *identity;       /* NULL if it cannot be met again */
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

/* How often a file has been opened. */
uint32_t modules_opened(const ModuleSet *set);

/* Closes the modules that are not marked `is_mapped`, drops what was read for idle ones, and clears
 * the marks. Returns whether that freed much memory. */
bool modules_release(ModuleSet *set, uint32_t segment, int64_t now_ns);

Module *modules_vdso(ModuleSet *set);
Module *modules_kernel(ModuleSet *set);
Module *modules_label(ModuleSet *set, const char *label);

/* The one module of MODULE_SCRIPT or of MODULE_ZONES. */
Module *modules_of_places(ModuleSet *set, ModuleKind kind);

/* For the code that one process has in no file. */
Module *modules_new_memory(ModuleSet *set, uint32_t pid, uint64_t start_unix_ns);
