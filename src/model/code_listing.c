#include "model/code_listing.h"

#include "base/text.h"

enum {
    MARGIN_LINES = 5
};

/* One line of a location, in a chosen function. */
typedef struct {
    const char *name; /* these are interned */
    const char *file;
    MappingId mapping; /* the function's */
    uint32_t line;
    uint32_t start_line;
    LocationId location;
    bool is_innermost;
} Mention;

typedef VEC(Mention) Mentions;

static int compare_routines(const Mention *a, const Mention *b)
{
    if (a->name != b->name)
        return strcmp(a->name, b->name);
    if (a->mapping.index != b->mapping.index)
        return COMPARE(a->mapping.index, b->mapping.index);
    return a->file == b->file ? 0 : strcmp(a->file, b->file);
}

static int compare_mentions(const void *left, const void *right)
{
    const Mention *a = left, *b = right;
    return compare_routines(a, b) ?: COMPARE(a->line, b->line);
}

static Mentions find_mentions(const CodeQuery *query)
{
    const Profile *profile = query->profile;
    Mentions mentions = {0};
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        const Location *location = &profile->locations.items[i];
        for (uint32_t depth = 0; query->roles[i] && depth < location->lines.count; depth++) {
            const Function *function = code_query_function(query, location, depth);
            int32_t line = profile->lines.items[location->lines.first + depth].number;
            if (query->is_chosen[function->name.index])
                vec_push(&mentions, (Mention){
                                        .name = profile_text(profile, function->name),
                                        .file = profile_text(profile, function->file),
                                        .mapping = function->mapping,
                                        .line = (uint32_t)MAX(line, 0),
                                        .start_line = (uint32_t)MAX(function->start_line, 0),
                                        .location = {i},
                                        .is_innermost = depth == 0,
                                    });
        }
    }
    vec_sort(&mentions, compare_mentions);
    return mentions;
}

static void take_md5(void *context, size_t index G_GNUC_UNUSED, const Symbol *symbol)
{
    CodeClaim *claim = context;
    for (size_t i = 0; i < symbol->line_count; i++) {
        const SymbolLine *line = &symbol->lines[i];
        if (line->line == claim->last_line &&
            g_str_equal(text_basename(line->file), text_basename(claim->file)))
            claim->md5 = line->file_md5;
    }
}

static void find_source(CodeQuery *query, const Mention *last, uint32_t start_line,
                        CodeRoutine *routine)
{
    const Location *location = &query->profile->locations.items[last->location.index];
    routine->module = code_modules_get(&query->modules, location->mapping);
    /* The profilers of interpreters, which have no addresses, name functions in their own ways. */
    CodeClaim claim = {last->file, last->name, location->address ? start_line : 0, last->line,
                       .module = routine->module};
    uint64_t address;
    if (*claim.file && code_module_address(routine->module, query->profile, location, &address))
        symbolizer_resolve(routine->module->symbolizer, &address, 1, take_md5, &claim);
    routine->source = code_sources_find(query->sources, &claim);
}

static void add_source_lines(CodeRoutine *routine, uint32_t start_line, uint32_t first,
                             uint32_t last)
{
    const SourceText *text = routine->source.text;
    uint32_t from = start_line ?: MAX(first, MARGIN_LINES + 1) - MARGIN_LINES;
    uint32_t to = MIN(last + MARGIN_LINES, source_text_line_count(text));
    for (uint32_t number = from; number <= to; number++)
        vec_push(&routine->lines,
                 (CodeLine){.number = number, .text = source_text_line(text, number)});
}

/* `is_whole` says that the function has lines in no other file, which might be its own. */
static CodeRoutine lay_out(CodeQuery *query, const Mention *first, const Mention *end,
                           bool is_whole)
{
    CodeRoutine routine = {.name = first->name, .file = first->file, .mapping = first->mapping};
    const Mention *numbered = first, *last = end - 1;
    while (numbered < last && !numbered->line)
        numbered++;
    uint32_t start_line = numbered->start_line <= numbered->line ? numbered->start_line : 0;
    find_source(query, last, is_whole ? start_line : 0, &routine);

    for (const Mention *mention = first; mention < end; mention++) {
        if (mention->line && routine.source.text) {
            add_source_lines(&routine, is_whole ? start_line : 0, mention->line, last->line);
            break;
        }
        if (mention == first || mention->line != mention[-1].line)
            vec_push(&routine.lines, (CodeLine){.number = mention->line});
    }
    return routine;
}

static bool is_same_function(const Mention *a, const Mention *b)
{
    return a->name == b->name && a->mapping.index == b->mapping.index;
}

CodeListing code_listing_new(CodeQuery *query)
{
    Mentions mentions = find_mentions(query);
    CodeListing listing = {0};
    for (size_t first = 0, end = 0; first < mentions.count; first = end) {
        const Mention *head = &mentions.items[first];
        while (end < mentions.count && compare_routines(head, &mentions.items[end]) == 0)
            end++;
        bool is_split = (first && is_same_function(head, head - 1)) ||
                        (end < mentions.count && is_same_function(head, &mentions.items[end]));
        vec_push(&listing, lay_out(query, head, &mentions.items[end], !is_split));
    }

    CodeCharges charges = {0};
    CodeRoutine *routine = listing.items;
    vec_each (mention, &mentions) {
        routine += mention != mentions.items && compare_routines(mention - 1, mention) != 0;
        CodeCharge charge = {mention->location, CODE_AS_EITHER, mention->is_innermost,
                             &routine->cost};
        vec_push(&charges, charge);
        charge.cost = &code_routine_line(routine, mention->line)->cost;
        vec_push(&charges, charge);
    }
    code_costs_sum(query->profile, query->mean, &charges);
    vec_clear(&mentions);
    return listing;
}

void code_listing_clear(CodeListing *listing)
{
    vec_each (routine, listing)
        vec_clear(&routine->lines);
    vec_clear(listing);
}

CodeLine *code_routine_line(const CodeRoutine *routine, uint32_t number)
{
    size_t at = vec_partition_point(&routine->lines, line, line->number < number);
    bool is_there = at < routine->lines.count && routine->lines.items[at].number == number;
    return is_there ? &routine->lines.items[at] : NULL;
}
