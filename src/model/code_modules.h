/* The binaries behind a profile, opened when first needed, and only if they are the same ones. */
#pragma once

#include "model/profile.h"
#include "symbols/source_fence.h"
#include "symbols/symbolizer.h"

typedef struct {
    uint32_t number; /* mappings of one file share a module */
    const char *path;
    Binary *binary; /* NULL if `problem` is set, as is the symbolizer */
    Symbolizer *symbolizer;
    bool is_certain; /* the build id shows that this is the file that was profiled */
    char *problem;   /* a sentence on why there is no code to show; or NULL */
    char *doubt;     /* one on why the code may not be what was profiled; or NULL */
} CodeModule;

typedef struct {
    const Profile *profile;
    /* If set, a binary that it does not admit is used only if the command line names it, or if the
     * profile has its build id, and so was made by someone who had the file. */
    const SourceFence *fence;
    Interner keys;
    VEC(CodeModule *) modules;
} CodeModules;

/* `modules` starts with only its profile and fence set. The mapping may be MAPPING_NONE. */
CodeModule *code_modules_get(CodeModules *modules, MappingId id);

void code_modules_clear(CodeModules *modules);

/* False if the module has no binary, or the address is not in its code. */
bool code_module_address(const CodeModule *module, const Profile *profile, const Location *location,
                         uint64_t *link_address);

/* Gives up on a binary without a build id that has turned out to be another, for this reason. */
void code_module_reject(CodeModule *module, const char *reason);
