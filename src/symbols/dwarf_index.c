#include "symbols/dwarf_index.h"

#include "base/error.h"
#include "symbols/dwarf_image.h"
#include "symbols/dwarf_names.h"
#include "symbols/line_table.h"

#include <dwarf.h>

/* A scope with code: which function it is and, if inlined, from where it was called. */
typedef struct {
    const DwarfFunction *function; /* NULL until first needed */
    uint32_t file;
    uint32_t line;
} Call;

typedef struct {
    Dwarf_Off offset; /* of its DIE */
    bool is_read;
    LineTable *lines;      /* may be NULL */
    DwarfOutline *outline; /* may be NULL */
    Call *calls;           /* one for each scope of the outline */
} Unit;

struct DwarfIndex {
    const ElfFile *binary;
    DwarfImage *image;
    DwarfImage *supplement;
    DwarfNames *names;

    VEC(Unit) units;
    GHashTable *unit_numbers; /* 1 + the index in `units`, by offset */
    RangeIndex code;          /* values are indexes of `units` */
    bool has_all_units;
    GError *trouble;
};

static uint32_t unit_at(DwarfIndex *index, Dwarf_Off offset)
{
    size_t number =
        GPOINTER_TO_SIZE(g_hash_table_lookup(index->unit_numbers, GSIZE_TO_POINTER(offset)));
    if (!number) {
        vec_push(&index->units, (Unit){.offset = offset});
        number = index->units.count;
        g_hash_table_insert(index->unit_numbers, GSIZE_TO_POINTER(offset),
                            GSIZE_TO_POINTER(number));
    }
    return (uint32_t)number - 1;
}

static void add_listed_units(DwarfIndex *index)
{
    Dwarf_Aranges *list;
    size_t count;
    if (dwarf_getaranges(index->image->dwarf, &list, &count) != 0)
        return;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Addr start;
        Dwarf_Word size;
        Dwarf_Off offset;
        if (dwarf_getarangeinfo(dwarf_onearange(list, i), &start, &size, &offset) == 0 &&
            elf_file_is_code(index->binary, start))
            range_index_add(&index->code, start, start + size, unit_at(index, offset));
    }
}

static GError **first_trouble(DwarfIndex *index)
{
    return index->trouble ? NULL : &index->trouble;
}

/* clang leaves its units out of .debug_aranges. Finding them means opening every unit, so that
 * waits for an address that the list lacks. */
static void add_unlisted_units(DwarfIndex *index)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    int status;
    while (!(status = dwarf_get_units(index->image->dwarf, unit, &unit, NULL, NULL, &die, NULL))) {
        Dwarf_Off offset = die.addr ? dwarf_dieoffset(&die) : 0;
        if (offset && !g_hash_table_contains(index->unit_numbers, GSIZE_TO_POINTER(offset)))
            dwarf_outline_add_ranges(&die, index->binary, unit_at(index, offset), &index->code);
    }
    if (status < 0)
        error_set(first_trouble(index), "%s", dwarf_errmsg(-1));
    index->has_all_units = true;
}

DwarfIndex *dwarf_index_new(const ElfFile *binary, const ElfFile *file, const ElfFile *supplement,
                            GError **error)
{
    g_autoptr(DwarfImage) image = dwarf_image_read(file, error);
    g_autoptr(DwarfImage) shared = image && supplement ? dwarf_image_read(supplement, error) : NULL;
    if (!image || (supplement && !shared))
        return NULL;
    if (shared)
        dwarf_setalt(image->dwarf, shared->dwarf);

    DwarfIndex *index = g_new0(DwarfIndex, 1);
    index->binary = binary;
    index->image = g_steal_pointer(&image);
    index->supplement = g_steal_pointer(&shared);
    index->names = dwarf_names_new(binary);
    index->unit_numbers = g_hash_table_new(NULL, NULL);
    add_listed_units(index);
    return index;
}

void dwarf_index_free(DwarfIndex *index)
{
    if (!index)
        return;
    vec_each (unit, &index->units) {
        line_table_free(unit->lines);
        g_free(unit->calls);
    }
    vec_clear(&index->units);
    g_hash_table_unref(index->unit_numbers);
    range_index_clear(&index->code);
    dwarf_names_free(index->names);
    dwarf_image_free(index->image);
    dwarf_image_free(index->supplement);
    g_clear_error(&index->trouble);
    g_free(index);
}

static const Call *call_of(DwarfIndex *index, Unit *unit, uint32_t scope)
{
    Call *call = &unit->calls[scope];
    if (!call->function) {
        Dwarf_Die die = dwarf_outline_die(unit->outline, scope);
        call->function = dwarf_names_function(index->names, &die);
        call->file = dwarf_names_number(&die, DW_AT_call_file);
        call->line = dwarf_names_number(&die, DW_AT_call_line);
    }
    return call;
}

static void read_outline(DwarfIndex *index, Unit *unit, Dwarf_CU *contents)
{
    unit->outline = dwarf_names_outline(index->names, contents);
    unit->calls = g_new0(Call, unit->outline->scopes.count);
}

static void read_split_outline(DwarfIndex *index, Unit *unit, Dwarf_Die *skeleton,
                               const char *directory)
{
    Dwarf_Attribute attribute;
    const char *name =
        dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &attribute)
                             ?: dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute));
    if (!name)
        return;
    bool is_relative = directory && !g_path_is_absolute(name);
    g_autofree char *path = g_build_filename(is_relative ? directory : "", name, NULL);

    /* libdw opens the file and checks its id, but would wait for ever on a FIFO. */
    Dwarf_Die split = {0};
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) != 0 ||
        !split.addr) {
        error_set(first_trouble(index),
                  "%s is missing or belongs to another build (.dwp packages are not read)", path);
        return;
    }

    /* libdw maps the file, and the next build may overwrite it: take all we may ever need now. */
    read_outline(index, unit, split.cu);
    for (uint32_t scope = 0; scope < unit->outline->scopes.count; scope++)
        if (unit->outline->scopes.items[scope].has_code)
            call_of(index, unit, scope);
}

static void read_unit(DwarfIndex *index, Unit *unit)
{
    unit->is_read = true;
    Dwarf_Die die;
    uint8_t type;
    if (!dwarf_offdie(index->image->dwarf, unit->offset, &die) ||
        dwarf_cu_info(die.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) != 0) {
        error_set(first_trouble(index), "%s", dwarf_errmsg(-1));
        return;
    }

    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(&die, DW_AT_comp_dir, &attribute));
    Dwarf_Word offset;
    if (dwarf_formudata(dwarf_attr(&die, DW_AT_stmt_list, &attribute), &offset) == 0)
        unit->lines = line_table_read(index->image, offset, directory, index->binary);

    /* An assembler's functions only repeat the symbol table, with each alias as one more. */
    if (type == DW_UT_skeleton)
        read_split_outline(index, unit, &die, directory);
    else if (dwarf_srclang(&die) != DW_LANG_Mips_Assembler)
        read_outline(index, unit, die.cu);
}

static Unit *unit_containing(DwarfIndex *index, uint64_t address)
{
    /* Several units may claim an inline function's code. The linker kept the first one's. */
    const Range *range = range_index_least(&index->code, address);
    if (!range && !index->has_all_units) {
        add_unlisted_units(index);
        range = range_index_least(&index->code, address);
    }
    if (!range)
        return NULL;
    Unit *unit = &index->units.items[range->value];
    if (!unit->is_read)
        read_unit(index, unit);
    return unit;
}

static void set_file(Unit *unit, uint32_t file, SymbolLine *line)
{
    if (!unit->lines)
        return;
    line->file = line_table_path(unit->lines, file);
    line->file_md5 = line_table_md5(unit->lines, file);
}

uint64_t dwarf_index_find(DwarfIndex *index, uint64_t address, SymbolLines *lines)
{
    Unit *unit = unit_containing(index, address);
    if (!unit)
        return 0;

    SymbolLine line = {.function = "", .system_name = "", .file = ""};
    uint32_t file;
    if (unit->lines && line_table_find(unit->lines, address, &file, &line.line))
        set_file(unit, file, &line);

    const Range *range = unit->outline ? range_index_greatest(&unit->outline->code, address) : NULL;
    if (!range) {
        if (line.file[0])
            vec_push(lines, line);
        return 0;
    }

    const Scope *scopes = unit->outline->scopes.items;
    for (uint32_t scope = range->value;; scope = scopes[scope].parent) {
        const Call *call = call_of(index, unit, scope);
        line.function = call->function->name;
        line.system_name = call->function->linkage_name;
        line.function_line = call->function->line;
        vec_push(lines, line);
        if (scopes[scope].tag != DW_TAG_inlined_subroutine)
            break;
        set_file(unit, call->file, &line);
        line.line = call->line;
    }
    return range_index_least(&unit->outline->code, address)->start;
}

bool dwarf_index_bounds(DwarfIndex *index, uint64_t address, uint64_t *start, uint64_t *end)
{
    Unit *unit = unit_containing(index, address);
    const Range *range =
        unit && unit->outline ? range_index_least(&unit->outline->code, address) : NULL;
    if (range) {
        *start = range->start;
        *end = range->end;
    }
    return range != NULL;
}

const GError *dwarf_index_trouble(const DwarfIndex *index)
{
    return index->trouble;
}
