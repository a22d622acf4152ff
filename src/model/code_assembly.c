#include "model/code_assembly.h"

enum {
    STRAY_TOLERANCE = 5 /* one sampled address in this many may fit no instruction */
};

/* A location in one of its roles. */
typedef struct {
    CodeModule *module;
    const char *name; /* of its outermost function; interned */
    const char *inlined;
    LocationId location;
    CodeRole role;
    bool may_be_return; /* its address may be the one after the call that it means */
    uint64_t address;
    SymbolPart part; /* empty if no code is known there */
} Site;

typedef VEC(Site) Sites;
typedef VEC(SymbolPart) Parts;

typedef struct {
    CodeQuery *query;
    CodeAssembly *assembly;
    Sites sites;         /* by module, name and address */
    GHashTable *aliases; /* the profile's names by ours, where they differ; both are interned */
    Span resolved;       /* the lines of the latest look-up */
} Builder;

static const char *intern(Builder *builder, const char *text)
{
    return g_string_chunk_insert_const(builder->assembly->texts, text);
}

static TextId outermost_name(const CodeQuery *query, const Location *location)
{
    return code_query_function(query, location, location->lines.count - 1)->name;
}

/* Sets, for the name of each function whose code is to be shown, the chosen one that is why. */
static void choose_bodies(Builder *builder, bool wants_every_copy, const char **reasons)
{
    const CodeQuery *query = builder->query;
    const Profile *profile = query->profile;
    g_auto(Arena) scratch = {0};
    bool *is_told = arena_new(&scratch, bool, interner_count(&profile->texts));
    bool *has_body = arena_new(&scratch, bool, interner_count(&profile->texts));
    for (size_t i = 0; i < profile->locations.count; i++) {
        if (!query->roles[i] || !profile->locations.items[i].lines.count)
            continue;
        TextId name = outermost_name(query, &profile->locations.items[i]);
        has_body[name.index] = true;
        if (query->is_chosen[name.index])
            reasons[name.index] = profile_text(profile, name);
    }

    for (size_t i = 0; i < profile->locations.count; i++) {
        const Location *location = &profile->locations.items[i];
        for (uint32_t depth = 0; query->roles[i] && depth + 1 < location->lines.count; depth++) {
            TextId name = code_query_function(query, location, depth)->name;
            TextId host = outermost_name(query, location);
            if (!query->is_chosen[name.index] || reasons[host.index])
                continue;
            if (wants_every_copy || !has_body[name.index]) {
                reasons[host.index] = profile_text(profile, name);
            } else if (!is_told[name.index]) {
                is_told[name.index] = true;
                notes_add(&builder->assembly->notes,
                          "%s also has samples where it is inlined, as in %s; weblist shows them.",
                          profile_text(profile, name), profile_text(profile, host));
            }
        }
    }
}

static void add_site(Builder *builder, Site site)
{
    const Profile *profile = builder->query->profile;
    const Location *location = &profile->locations.items[site.location.index];
    bool is_code = code_module_address(site.module, profile, location, &site.address);
    /* Even the innermost frame of an allocation is a call, but an interrupted caller made none. */
    const char *unit = profile_text(profile, profile->period_type.unit);
    site.may_be_return = is_code && !profile->is_recorded &&
                         (site.role == CODE_AS_CALLER || g_str_equal(unit, "bytes")) &&
                         binary_follows_call(site.module->binary, site.address);

    Symbolizer *symbolizer = site.module->symbolizer;
    if (!is_code ||
        !((site.may_be_return && symbolizer_find_part(symbolizer, site.address - 1, &site.part)) ||
          symbolizer_find_part(symbolizer, site.address, &site.part)))
        site.part = (SymbolPart){0};
    vec_push(&builder->sites, site);
}

static int compare_sites(const void *left, const void *right)
{
    const Site *a = left, *b = right;
    return COMPARE(a->module->number, b->module->number)
               ?: strcmp(a->name, b->name) ?: COMPARE(a->address, b->address);
}

static void find_sites(Builder *builder, bool wants_every_copy)
{
    CodeQuery *query = builder->query;
    const Profile *profile = query->profile;
    g_auto(Arena) scratch = {0};
    const char **reasons = arena_new(&scratch, const char *, interner_count(&profile->texts));
    choose_bodies(builder, wants_every_copy, reasons);

    for (uint32_t i = 0; i < profile->locations.count; i++) {
        const Location *location = &profile->locations.items[i];
        if (!query->roles[i] || !location->lines.count)
            continue;
        TextId name = outermost_name(query, location);
        if (!reasons[name.index])
            continue;
        Site site = {code_modules_get(&query->modules, location->mapping),
                     profile_text(profile, name),
                     query->is_chosen[name.index] ? NULL : reasons[name.index],
                     {i},
                     .address = location->address};
        for (site.role = CODE_AS_LEAF; site.role <= CODE_AS_CALLER; site.role++) {
            if (query->roles[i] & site.role)
                add_site(builder, site);
        }
    }
    vec_sort(&builder->sites, compare_sites);
}

static int compare_parts(const void *left, const void *right)
{
    return COMPARE(((const SymbolPart *)left)->start, ((const SymbolPart *)right)->start);
}

/* The code that the sites are in and its other parts, in order and with no overlap. */
static Parts parts_of(const Site *first, const Site *end)
{
    Parts parts = {0};
    for (const Site *site = first; site < end && site->module->binary; site++) {
        SymbolPart other;
        if (site->part.end)
            vec_push(&parts, site->part);
        if (site->part.other_start &&
            symbolizer_find_part(site->module->symbolizer, site->part.other_start, &other))
            vec_push(&parts, other);
    }
    vec_sort(&parts, compare_parts);
    size_t kept = 0;
    vec_each (part, &parts) {
        if (kept && part->start < parts.items[kept - 1].end)
            parts.items[kept - 1].end = MAX(parts.items[kept - 1].end, part->end);
        else
            parts.items[kept++] = *part;
    }
    parts.count = kept;
    return parts;
}

/* The instruction that a site means, or NULL. */
static const Instruction *instruction_at(const Disassembly *code, const Site *site)
{
    uint64_t address = MIN(site->address, site->part.end - 1);
    size_t count = vec_partition_point(&code->instructions, item, item->address <= address);
    if (!site->part.end || !count || code->instructions.items[count - 1].address < site->part.start)
        return NULL;
    const Instruction *found = &code->instructions.items[count - 1];
    bool is_return = site->may_be_return && found->address == site->address &&
                     found->address > site->part.start && count > 1 && found[-1].is_call;
    return found - is_return;
}

/* Tools take a byte off each caller's address, even where a signal came and there was no call. */
static bool is_stray(const Disassembly *code, const Site *site)
{
    const Instruction *found = instruction_at(code, site);
    if (!found || found->address == site->address || found->is_call)
        return false;
    uint64_t next = found == vec_last(&code->instructions) ? site->part.end : found[1].address;
    return site->address + 1 != MIN(next, site->part.end);
}

/* Evidence of whether a binary without a build id is the one that was profiled. */
static bool fits(const Disassembly *code, const Site *first, const Site *end)
{
    ptrdiff_t strays = 0;
    for (const Site *site = first; site < end; site++)
        strays += is_stray(code, site);
    return strays <= (end - first) / STRAY_TOLERANCE;
}

static void keep_lines(void *context, size_t index G_GNUC_UNUSED, const Symbol *symbol)
{
    Builder *builder = context;
    CodeAssembly *assembly = builder->assembly;
    builder->resolved = (Span){(uint32_t)assembly->lines.count, (uint32_t)symbol->line_count};
    for (size_t i = 0; i < symbol->line_count; i++) {
        SymbolLine line = symbol->lines[i];
        line.function = intern(builder, line.function);
        line.system_name = intern(builder, line.system_name);
        line.file = intern(builder, line.file);
        vec_push(&assembly->lines, line);
    }
}

static void add_instructions(Builder *builder, const Disassembly *code, SymbolPart part,
                             CodeBody *body)
{
    size_t first = vec_partition_point(&code->instructions, item, item->address < part.start);
    for (size_t i = first; i < code->instructions.count; i++) {
        const Instruction *instruction = &code->instructions.items[i];
        if (instruction->address >= part.end)
            break;
        symbolizer_resolve(body->module->symbolizer, &instruction->address, 1, keep_lines, builder);
        vec_push(&body->instructions,
                 (CodeInstruction){instruction->address, intern(builder, instruction->text),
                                   builder->resolved, .begins_part = i == first});
    }
}

/* Stands in for an instruction that cannot be shown, with what the profile says of it. */
static void add_address(Builder *builder, const Location *location, CodeBody *body)
{
    const CodeInstruction *last = body->instructions.count ? vec_last(&body->instructions) : NULL;
    if (last && !last->text && last->address && last->address == location->address)
        return;
    const Profile *profile = builder->query->profile;
    Span lines = {(uint32_t)builder->assembly->lines.count, location->lines.count};
    for (uint32_t depth = 0; depth < lines.count; depth++) {
        const Function *function = code_query_function(builder->query, location, depth);
        int32_t number = profile->lines.items[location->lines.first + depth].number;
        vec_push(&builder->assembly->lines,
                 (SymbolLine){intern(builder, profile_text(profile, function->name)), "",
                              intern(builder, profile_text(profile, function->file)),
                              (uint32_t)MAX(number, 0), (uint32_t)MAX(function->start_line, 0),
                              NULL});
    }
    vec_push(&body->instructions, (CodeInstruction){location->address, .lines = lines});
}

/* Another tool may spell names in its own way, which shows where both of us saw the same line. */
static void learn_names(Builder *builder, const Location *location, Span ours)
{
    const Profile *profile = builder->query->profile;
    for (uint32_t i = 1; !profile->is_recorded && i <= MIN(ours.count, location->lines.count);
         i++) {
        uint32_t depth = location->lines.count - i;
        const SymbolLine *line = &builder->assembly->lines.items[ours.first + ours.count - i];
        if ((int64_t)line->line != profile->lines.items[location->lines.first + depth].number)
            return;
        TextId name = code_query_function(builder->query, location, depth)->name;
        if (line->line)
            g_hash_table_insert(builder->aliases, (char *)line->function,
                                (char *)intern(builder, profile_text(profile, name)));
    }
}

static int compare_hits(const void *left, const void *right)
{
    return COMPARE(((const CodeHit *)left)->instruction, ((const CodeHit *)right)->instruction);
}

static void add_body(Builder *builder, const Disassembly *code, const Site *first, const Site *end)
{
    CodeBody body = {first->name, first->module, .inlined = first->inlined};
    Parts parts = parts_of(first, end);
    vec_each (part, &parts)
        add_instructions(builder, code, *part, &body);
    vec_clear(&parts);

    for (const Site *site = first; site < end; site++) {
        const Location *location = &builder->query->profile->locations.items[site->location.index];
        const Instruction *found = instruction_at(code, site);
        size_t at;
        if (found) {
            at = vec_partition_point(&body.instructions, item,
                                     item->text && item->address < found->address);
            g_assert(at < body.instructions.count);
            learn_names(builder, location, body.instructions.items[at].lines);
        } else {
            add_address(builder, location, &body);
            at = body.instructions.count - 1;
        }
        vec_push(&body.hits, (CodeHit){site->location, site->role, (uint32_t)at});
    }
    vec_sort(&body.hits, compare_hits);
    vec_push(&builder->assembly->bodies, body);
}

static bool add_module(Builder *builder, const Disassembler *how, const Site *first,
                       const Site *end, GError **error)
{
    CodeModule *module = first->module;
    g_auto(Disassembly) code = {0};
    Parts parts = parts_of(first, end);
    bool is_made = disassembly_make(how, module->binary, module->symbolizer, parts.items,
                                    parts.count, &code, error);
    vec_clear(&parts);
    if (!is_made)
        return false;
    if (!module->is_certain && !fits(&code, first, end)) {
        code_module_reject(module, "its instructions do not begin where the samples are");
        disassembly_clear(&code);
    }

    for (const Site *next = first; first < end; first = next) {
        while (next < end && next->name == first->name)
            next++;
        add_body(builder, &code, first, next);
    }
    if (module->symbolizer && symbolizer_note(module->symbolizer))
        notes_add(&builder->assembly->notes, "%s", symbolizer_note(module->symbolizer));
    return true;
}

static int compare_bodies(const void *left, const void *right)
{
    const CodeBody *a = left, *b = right;
    return strcmp(a->name, b->name) ?: COMPARE(a->module->number, b->module->number);
}

static void finish(Builder *builder)
{
    CodeAssembly *assembly = builder->assembly;
    vec_each (line, &assembly->lines)
        line->function = g_hash_table_lookup(builder->aliases, line->function) ?: line->function;
    vec_sort(&assembly->bodies, compare_bodies);

    CodeCharges charges = {0};
    vec_each (body, &assembly->bodies) {
        vec_each (hit, &body->hits) {
            CodeCharge charge = {hit->location, (uint8_t)hit->role, true, &body->cost};
            vec_push(&charges, charge);
            charge.cost = &body->instructions.items[hit->instruction].cost;
            vec_push(&charges, charge);
        }
    }
    code_costs_sum(builder->query->profile, builder->query->mean, &charges);
}

CodeAssembly *code_assembly_new(CodeQuery *query, const Disassembler *how, bool wants_every_copy,
                                GError **error)
{
    g_autoptr(CodeAssembly) assembly = g_new0(CodeAssembly, 1);
    assembly->texts = g_string_chunk_new(1 << 16);
    g_autoptr(GHashTable) aliases = g_hash_table_new(NULL, NULL);
    Builder builder = {query, assembly, .aliases = aliases};
    find_sites(&builder, wants_every_copy);

    const Site *sites = builder.sites.items;
    bool is_made = true;
    for (size_t first = 0, end = 0; is_made && first < builder.sites.count; first = end) {
        while (end < builder.sites.count && sites[end].module == sites[first].module)
            end++;
        is_made = add_module(&builder, how, &sites[first], &sites[end], error);
    }
    vec_clear(&builder.sites);
    if (!is_made)
        return NULL;
    finish(&builder);
    return g_steal_pointer(&assembly);
}

void code_assembly_free(CodeAssembly *assembly)
{
    vec_each (body, &assembly->bodies) {
        vec_clear(&body->instructions);
        vec_clear(&body->hits);
    }
    vec_clear(&assembly->bodies);
    vec_clear(&assembly->lines);
    notes_clear(&assembly->notes);
    g_string_chunk_free(assembly->texts);
    g_free(assembly);
}

const SymbolLine *code_assembly_line(const CodeAssembly *assembly,
                                     const CodeInstruction *instruction, uint32_t depth)
{
    static const SymbolLine unknown = {.function = "", .system_name = "", .file = ""};
    return depth < instruction->lines.count
               ? &assembly->lines.items[instruction->lines.first + depth]
               : &unknown;
}
