#include "model/code_modules.h"

#include "base/text.h"
#include "model/profile_binary.h"
#include "symbols/name_style.h"

enum {
    MAX_WITNESSES = 2000,
    /* Another tool's names and lines may differ from ours at one address in this many. */
    TOLERANCE = 10,
};

typedef enum {
    VERDICT_NONE,
    VERDICT_DIFFERS,
    VERDICT_AGREES,
} Verdict;

/* Whether what the profile says of one address is what the binary says. */
typedef struct {
    const Profile *profile;
    const Location *location;
    Verdict verdict;
} Witness;

static Verdict compare_line(const Profile *profile, const Line *line, const SymbolLine *symbol)
{
    const Function *function = &profile->functions.items[line->function.index];
    const char *name = profile_text(profile, function->name);
    bool agrees;
    if (line->number > 0 && symbol->line) {
        const char *file = text_basename(profile_text(profile, function->file));
        agrees = (uint32_t)line->number == symbol->line &&
                 g_str_equal(file, text_basename(symbol->file));
    } else if (strstr(name, "0x") || stack_table_is_nameless(symbol->function)) {
        /* One of them has no name for it, which is no reason to think that the code differs. */
        return g_str_equal(name, symbol->function) ? VERDICT_AGREES : VERDICT_NONE;
    } else {
        /* An imported name has lost its template arguments. */
        g_autofree char *plain =
            name_style_apply(NAME_PLAIN, symbol->function, symbol->system_name);
        agrees = strstr(name, symbol->function) || (!profile->is_recorded && strstr(name, plain)) ||
                 g_str_equal(profile_text(profile, function->system_name), symbol->system_name);
    }
    return agrees ? VERDICT_AGREES : VERDICT_DIFFERS;
}

/* Filters may have taken lines out of the location, so its first may be anywhere in the chain. */
static void hear(void *context, size_t index G_GNUC_UNUSED, const Symbol *symbol)
{
    Witness *witness = context;
    const Line *line = &witness->profile->lines.items[witness->location->lines.first];
    for (size_t i = 0; i < symbol->line_count; i++) {
        Verdict verdict = compare_line(witness->profile, line, &symbol->lines[i]);
        witness->verdict = MAX(witness->verdict, verdict);
    }
}

static bool names_agree(const CodeModule *module, const Profile *profile, const Mapping *mapping)
{
    size_t heard = 0, differing = 0;
    vec_each (location, &profile->locations) {
        if (!location->lines.count || !location->address ||
            profile_mapping(profile, location->mapping)->path.index != mapping->path.index)
            continue;
        Witness witness = {profile, location, VERDICT_DIFFERS};
        uint64_t address;
        if (code_module_address(module, profile, location, &address)) {
            /* Others may keep a return address, and name the call before it. */
            uint64_t addresses[] = {address, address - 1};
            witness.verdict = VERDICT_NONE;
            symbolizer_resolve(module->symbolizer, addresses, profile->is_recorded ? 1 : 2, hear,
                               &witness);
        }
        differing += witness.verdict == VERDICT_DIFFERS;
        heard += witness.verdict != VERDICT_NONE;
        if (heard == MAX_WITNESSES)
            break;
    }
    return differing <= (profile->is_recorded ? 0 : heard / TOLERANCE);
}

static void check_without_build_id(CodeModule *module, const Profile *profile,
                                   const Mapping *mapping)
{
    int64_t since_start_ns;
    if (!names_agree(module, profile, mapping))
        code_module_reject(module, mapping->limit || profile->is_recorded
                                       ? "its names and lines are not those in the profile"
                                       : "its names are not those in the profile (unless the "
                                         "addresses there are not the file's own)");
    else if (profile->start_unix_ns &&
             !__builtin_sub_overflow(binary_modified_ns(module->binary), profile->start_unix_ns,
                                     &since_start_ns) &&
             since_start_ns > profile->duration_ns)
        module->doubt = g_strdup_printf("%s was modified after the profile was taken, which has no "
                                        "build id to tell whether the code has changed.",
                                        binary_path(module->binary));
}

static char *why_no_file(const Profile *profile, const Mapping *mapping, const char *path)
{
    if (g_str_has_prefix(path, "[kernel"))
        return g_strdup("There is no code to show for the kernel.");
    if (g_str_equal(path, "[script]"))
        return g_strdup("There is no code to show for a script: `sonde list` shows its source.");
    if (!*path)
        return g_strdup("There is no code to show: the profile names no binary.");
    bool is_file = profile->is_recorded ? mapping->flags & MAPPING_IS_LINKED
                                        : *path != '[' || g_str_equal(path, "[vdso]");
    return is_file ? NULL
                   : g_strdup_printf("There is no code to show for %s: code that is made at run "
                                     "time, as by a JIT, is in no file.",
                                     path);
}

/* Gives the same answer whether a file that is out of bounds exists or not. */
static bool withhold(CodeModule *module, const SourceFence *fence, const Mapping *mapping)
{
    if (!fence || mapping->flags & MAPPING_IS_GIVEN)
        return false;
    if (module->binary
            ? mapping->build_id.index || source_fence_admits(fence, binary_path(module->binary))
            : source_fence_admits(fence, module->path))
        return false;
    g_clear_pointer(&module->binary, binary_unref);
    if (mapping->build_id.index) {
        module->problem = g_strdup_printf(
            "The binary is missing or has changed: %s with the profile's build id was not found.",
            module->path);
    } else {
        g_autofree char *reason = source_fence_explain(fence, module->path);
        module->problem =
            g_strdup_printf("The profile has no build id for this binary, and %s", reason);
    }
    return true;
}

static void open_module(CodeModule *module, const CodeModules *modules, MappingId id)
{
    const Profile *profile = modules->profile;
    const Mapping *mapping = profile_mapping(profile, id);
    module->path = profile_text(profile, mapping->path);
    if ((module->problem = why_no_file(profile, mapping, module->path)))
        return;
    g_autoptr(GError) error = NULL;
    module->binary = profile_binary_open(profile, id, &error);
    if (withhold(module, modules->fence, mapping))
        return;
    if (!module->binary) {
        module->problem =
            g_strdup_printf("The binary is missing or has changed: %s", error->message);
        return;
    }
    module->symbolizer = symbolizer_new_for_binary(module->binary);
    module->is_certain =
        mapping->build_id.index && profile_binary_has_build_id(profile, mapping, module->binary);
    if (!module->is_certain)
        check_without_build_id(module, profile, mapping);
}

CodeModule *code_modules_get(CodeModules *modules, MappingId id)
{
    const Mapping *mapping = profile_mapping(modules->profile, id);
    TextId key[] = {mapping->path, mapping->build_id};
    bool added;
    uint32_t number = interner_add(&modules->keys, key, sizeof key, &added);
    if (added) {
        CodeModule *module = g_new0(CodeModule, 1);
        module->number = number;
        open_module(module, modules, id);
        vec_push(&modules->modules, module);
    }
    return modules->modules.items[number];
}

static void close_module(CodeModule *module)
{
    g_clear_pointer(&module->symbolizer, symbolizer_free);
    g_clear_pointer(&module->binary, binary_unref);
    g_clear_pointer(&module->doubt, g_free);
}

void code_modules_clear(CodeModules *modules)
{
    vec_each (module, &modules->modules) {
        close_module(*module);
        g_free((*module)->problem);
        g_free(*module);
    }
    vec_clear(&modules->modules);
    interner_clear(&modules->keys);
}

bool code_module_address(const CodeModule *module, const Profile *profile, const Location *location,
                         uint64_t *link_address)
{
    return module->binary &&
           profile_binary_address(profile_mapping(profile, location->mapping), module->binary,
                                  location->address, link_address);
}

void code_module_reject(CodeModule *module, const char *reason)
{
    module->problem = g_strdup_printf("%s has changed since the profile was taken: %s.",
                                      binary_path(module->binary), reason);
    close_module(module);
}
