#include "symbols/dwarf_names.h"

#include "symbols/demangle.h"

#include <dwarf.h>

enum {
    /* Damaged references can form cycles. */
    MAX_REFERENCES = 16,
    MAX_QUALIFIERS = 32,
    STRING_BLOCK_BYTES = 16 * 1024,
};

struct DwarfNames {
    const ElfFile *binary;
    GHashTable *outlines;  /* by Dwarf_CU */
    GHashTable *functions; /* by the position of their DIE */
    GStringChunk *strings;
};

/* What a DIE says together with those that it is an instance or the definition of. */
typedef struct {
    Dwarf_Die die; /* the last of them, which is the one inside the right scope */
    const char *name;
    const char *linkage_name;
    uint32_t line;
} Declaration;

DwarfNames *dwarf_names_new(const ElfFile *binary)
{
    DwarfNames *names = g_new0(DwarfNames, 1);
    names->binary = binary;
    names->outlines = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)dwarf_outline_free);
    names->functions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    names->strings = g_string_chunk_new(STRING_BLOCK_BYTES);
    return names;
}

void dwarf_names_free(DwarfNames *names)
{
    g_hash_table_unref(names->outlines);
    g_hash_table_unref(names->functions);
    g_string_chunk_free(names->strings);
    g_free(names);
}

DwarfOutline *dwarf_names_outline(DwarfNames *names, Dwarf_CU *unit)
{
    DwarfOutline *outline = g_hash_table_lookup(names->outlines, unit);
    if (!outline) {
        outline = dwarf_outline_read(unit, names->binary);
        g_hash_table_insert(names->outlines, unit, outline);
    }
    return outline;
}

uint32_t dwarf_names_number(Dwarf_Die *die, unsigned attribute_name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    bool has_value = dwarf_formudata(dwarf_attr(die, attribute_name, &attribute), &value) == 0;
    return has_value ? (uint32_t)value : 0;
}

static const char *string_of(Dwarf_Die *die, unsigned attribute_name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(die, attribute_name, &attribute));
}

/* Replaces `die` with the one that it refers to, which may be in another unit or file. */
static bool follow(Dwarf_Die *die, unsigned attribute_name)
{
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (!dwarf_formref_die(dwarf_attr(die, attribute_name, &attribute), &target))
        return false;
    *die = target;
    return true;
}

static Declaration declaration_of(Dwarf_Die start)
{
    Declaration found = {.die = start};
    Dwarf_Die *die = &found.die;
    for (int i = 0; i < MAX_REFERENCES; i++) {
        if (!found.name)
            found.name = string_of(die, DW_AT_name);
        if (!found.linkage_name)
            found.linkage_name = string_of(die, DW_AT_linkage_name);
        if (!found.linkage_name)
            found.linkage_name = string_of(die, DW_AT_MIPS_linkage_name);
        if (!found.line)
            found.line = dwarf_names_number(die, DW_AT_decl_line);
        if (!follow(die, DW_AT_abstract_origin) && !follow(die, DW_AT_specification))
            break;
    }
    return found;
}

static bool is_in_c(Dwarf_Die *die)
{
    Dwarf_Die unit;
    int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11;
}

static bool find_enclosing(DwarfNames *names, Dwarf_Die *die, Declaration *enclosing)
{
    if (is_in_c(die))
        return false;
    const DwarfOutline *outline = dwarf_names_outline(names, die->cu);
    uint32_t parent = dwarf_outline_parent(outline, die);
    if (parent != NO_SCOPE)
        *enclosing = declaration_of(dwarf_outline_die(outline, parent));
    return parent != NO_SCOPE;
}

/* What to call a scope with no name, given the name of what is in it. */
static char *describe_unnamed(Declaration *scope, const char *member)
{
    if (dwarf_tag(&scope->die) == DW_TAG_namespace)
        return g_strdup("(anonymous namespace)");
    if (!g_str_has_prefix(member, "operator()") && !strstr(member, "<lambda>"))
        return g_strdup("{unnamed type}");
    /* Mangled names number the lambdas of a function. DWARF has only their lines. */
    return scope->line ? g_strdup_printf("{lambda:%u}", scope->line) : g_strdup("{lambda}");
}

static bool has_mangled_name(Declaration *declaration)
{
    /* A class may have one too, but that is in the grammar of types. */
    return declaration->linkage_name && demangle_is_mangled(declaration->linkage_name) &&
           dwarf_tag(&declaration->die) == DW_TAG_subprogram;
}

/* gcc gives no linkage name to what cannot be seen from another unit, so that is spelled out from
 * the scopes around it. Inlined and real copies share a declaration, and so get the same name. */
static char *qualified_name(DwarfNames *names, Declaration declaration)
{
    if (has_mangled_name(&declaration))
        return demangle(declaration.linkage_name);
    if (!declaration.name)
        return demangle(declaration.linkage_name ? declaration.linkage_name : "");

    g_autofree char *own_name = demangle(declaration.name);
    GString *name = g_string_new(own_name);
    for (int i = 0; i < MAX_QUALIFIERS && !has_mangled_name(&declaration); i++) {
        if (!find_enclosing(names, &declaration.die, &declaration))
            break;
        g_autofree char *qualifier = NULL;
        if (has_mangled_name(&declaration))
            qualifier = demangle(declaration.linkage_name);
        else if (declaration.name)
            qualifier = g_strdup(declaration.name);
        else
            qualifier = describe_unnamed(&declaration, name->str);
        g_string_prepend(g_string_prepend(name, "::"), qualifier);
    }
    return g_string_free(name, FALSE);
}

const DwarfFunction *dwarf_names_function(DwarfNames *names, Dwarf_Die *die)
{
    Dwarf_Die origin = *die;
    if (dwarf_tag(die) == DW_TAG_inlined_subroutine)
        follow(&origin, DW_AT_abstract_origin);

    DwarfFunction *function = g_hash_table_lookup(names->functions, origin.addr);
    if (function)
        return function;

    Declaration declaration = declaration_of(origin);
    g_autofree char *name = qualified_name(names, declaration);
    const char *linkage_name = declaration.linkage_name ?: declaration.name ?: "";
    function = g_new(DwarfFunction, 1);
    *function = (DwarfFunction){
        .name = g_string_chunk_insert(names->strings, name),
        .linkage_name = g_string_chunk_insert(names->strings, linkage_name),
        .line = declaration.line,
    };
    g_hash_table_insert(names->functions, origin.addr, function);
    return function;
}
