#include "symbols/dwarf_outline.h"

#include <dwarf.h>

/* A depth-first walk that reads each DIE once and takes no stack, however deep the tree. */
typedef struct {
    Dwarf_Die die;
    const uint8_t *end;    /* of the unit */
    VEC(uint32_t) parents; /* for each open level, the scope that its DIEs are in */
} Walk;

static bool walk_start(Walk *walk, Dwarf_CU *unit)
{
    Dwarf_Off next_unit;
    if (!dwarf_cu_die(unit, &walk->die, NULL, NULL, NULL, NULL, NULL, NULL))
        return false;
    Dwarf_Off offset = dwarf_dieoffset(&walk->die);
    if (dwarf_nextcu(dwarf_cu_getdwarf(unit), offset - dwarf_cuoffset(&walk->die), &next_unit, NULL,
                     NULL, NULL, NULL) != 0)
        return false;
    walk->end = (const uint8_t *)walk->die.addr + (next_unit - offset);
    return true;
}

/* Moves to the first child, if there is one. The children are in `scope`. */
static bool walk_down(Walk *walk, uint32_t scope)
{
    Dwarf_Die child;
    if (dwarf_child(&walk->die, &child) != 0)
        return false;
    vec_push(&walk->parents, scope);
    walk->die = child;
    return true;
}

/* Moves to the next DIE that is no descendant. Asking for the sibling of each parent in turn would
 * read its children again; instead, every zero byte after a last child closes one level. */
static bool walk_on(Walk *walk)
{
    Dwarf_Die next = {0};
    if (dwarf_siblingof(&walk->die, &next) < 0 || !next.addr)
        return false;
    uint8_t *position = next.addr;
    for (; position < walk->end && !*position && walk->parents.count; position++)
        walk->parents.count--;
    walk->die = (Dwarf_Die){.addr = position, .cu = walk->die.cu};
    return position < walk->end && walk->parents.count;
}

bool dwarf_outline_add_ranges(Dwarf_Die *die, const ElfFile *binary, uint32_t value,
                              RangeIndex *index)
{
    bool has_code = false;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        /* Discarded code is left at 0, 1, -1 or -2, according to the linker and the section. */
        if (start < end && elf_file_is_code(binary, start)) {
            range_index_add(index, start, end, value);
            has_code = true;
        }
    }
    return has_code;
}

static bool is_scope(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
           tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static bool may_hold_scopes(int tag)
{
    /* Rust puts the methods of an enumeration inside it. */
    return is_scope(tag) || tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
           tag == DW_TAG_catch_block || tag == DW_TAG_enumeration_type;
}

static uint32_t add_scope(DwarfOutline *outline, Dwarf_Die *die, int tag, uint32_t parent,
                          const ElfFile *binary)
{
    /* The calls inlined into a discarded function have small offsets from 0 as their addresses,
     * and those can pass for real code. */
    bool may_have_code = tag == DW_TAG_subprogram ||
                         (tag == DW_TAG_inlined_subroutine && parent < outline->scopes.count &&
                          outline->scopes.items[parent].has_code);
    uint32_t index = (uint32_t)outline->scopes.count;
    bool has_code = may_have_code && dwarf_outline_add_ranges(die, binary, index, &outline->code);
    vec_push(&outline->scopes, (Scope){die->addr, parent, (uint16_t)tag, has_code});
    return index;
}

DwarfOutline *dwarf_outline_read(Dwarf_CU *unit, const ElfFile *binary)
{
    DwarfOutline *outline = g_new0(DwarfOutline, 1);
    outline->unit = unit;

    Walk walk = {0};
    for (bool has_die = walk_start(&walk, unit) && walk_down(&walk, NO_SCOPE); has_die;) {
        int tag = dwarf_tag(&walk.die);
        uint32_t scope = *vec_last(&walk.parents);
        if (is_scope(tag))
            scope = add_scope(outline, &walk.die, tag, scope, binary);
        has_die = (may_hold_scopes(tag) && walk_down(&walk, scope)) || walk_on(&walk);
    }
    vec_clear(&walk.parents);
    return outline;
}

void dwarf_outline_free(DwarfOutline *outline)
{
    vec_clear(&outline->scopes);
    range_index_clear(&outline->code);
    g_free(outline);
}

Dwarf_Die dwarf_outline_die(const DwarfOutline *outline, uint32_t scope)
{
    return (Dwarf_Die){.addr = outline->scopes.items[scope].position, .cu = outline->unit};
}

static int compare_position(const void *position, const void *scope)
{
    return COMPARE(position, (const void *)((const Scope *)scope)->position);
}

uint32_t dwarf_outline_parent(const DwarfOutline *outline, const Dwarf_Die *die)
{
    if (!outline->scopes.count)
        return NO_SCOPE;
    const Scope *scope = bsearch(die->addr, outline->scopes.items, outline->scopes.count,
                                 sizeof *scope, compare_position);
    return scope ? scope->parent : NO_SCOPE;
}
