#include "formats/memory_map.h"

#include <limits.h>

enum {
    USUAL_PROGRAM_START = 0x400000
}; /* of an x86-64 program that is not position-independent */

typedef VEC(Mapping) Mappings;

/* A `name=value` line defines $name for the paths after it. */
typedef struct {
    Interner names;
    VEC(Slice) values;
} Variables;

typedef struct {
    uint64_t start;
    uint32_t mapping;
    uint32_t furthest; /* the mapping with the highest limit, of those that start here or before */
} Start;

bool memory_map_starts(Slice line)
{
    return slice_find(line, "MAPPED_LIBRARIES:") || slice_find(line, "--- Memory map: ---");
}

bool memory_map_is_program(const char *path)
{
    if (!*path || *path == '[')
        return false;
    for (const char *at = path; (at = strstr(at, ".so")); at++) {
        if (!at[3] || ((at[3] == '.' || at[3] == '_') && g_ascii_isdigit(at[4])))
            return false;
    }
    return true;
}

static void define(Variables *variables, Slice line)
{
    const char *equals = slice_find(line, "=");
    if (!equals)
        return;
    Slice name = slice_trim((Slice){line.at, equals});
    bool added;
    interner_add(&variables->names, name.at, slice_size(name), &added);
    if (added)
        vec_push(&variables->values, slice_trim((Slice){equals + 1, line.end}));
}

static TextId expand_path(const Variables *variables, Slice path, StackBuilder *builder)
{
    char expanded[PATH_MAX];
    size_t size = 0;
    for (Slice rest = path; !slice_is_empty(rest);) {
        Slice piece = {rest.at, rest.at + 1};
        while (piece.end < rest.end && (g_ascii_isalnum(*piece.end) || *piece.end == '_'))
            piece.end++;
        rest.at = piece.end;
        uint32_t index;
        if (*piece.at == '$' && variables->values.count &&
            interner_find(&variables->names, piece.at + 1, slice_size(piece) - 1, &index))
            piece = variables->values.items[index];
        if (slice_size(piece) > sizeof expanded - size)
            return builder_text(builder, path);
        memcpy(expanded + size, piece.at, slice_size(piece));
        size += slice_size(piece);
    }
    return builder_text(builder, (Slice){expanded, expanded + size});
}

static bool eat_bound(Slice *text, uint64_t *bound)
{
    slice_eat(text, "0x");
    return slice_eat_hex(text, bound);
}

static bool eat_range(Slice *text, Mapping *mapping)
{
    Slice rest = *text;
    if (!eat_bound(&rest, &mapping->start))
        return false;
    slice_eat(&rest, "-");
    if (!eat_bound(&rest, &mapping->limit))
        return false;
    slice_eat(&rest, ":");
    *text = rest;
    return slice_is_empty(rest) || g_ascii_isspace(*rest.at);
}

/* A map that was copied from a log has `… FILE:LINE] ` before each line. */
static Slice without_log_prefix(Slice line)
{
    const char *bracket = slice_find(line, "] ");
    if (bracket && bracket > line.at && g_ascii_isdigit(bracket[-1]) &&
        !slice_find((Slice){line.at, bracket}, "["))
        line.at = bracket + 2;
    return line;
}

/* Eats the permissions, if they are there. Without them, a mapping is taken to hold code. */
static bool eat_is_executable(Slice *text)
{
    Slice rest = *text, word = slice_eat_word(&rest);
    for (const char *at = word.at; at < word.end; at++) {
        if (!strchr("-rwxps", *at))
            return true;
    }
    if (slice_size(word) < 3)
        return true;
    *text = rest;
    return slice_find(word, "x");
}

/* `OFFSET MAJOR:MINOR INODE`, as the kernel writes them. */
static bool eat_file_position(Slice *text, uint64_t *file_offset)
{
    Slice rest = *text;
    uint64_t offset, unused;
    if (!slice_eat_hex(&rest, &offset) || !slice_eat_hex(&rest, &unused) ||
        !slice_eat(&rest, ":") || !slice_eat_hex(&rest, &unused) ||
        slice_is_empty(slice_eat_word(&rest)))
        return false;
    *file_offset = offset;
    *text = rest;
    return true;
}

static void read_file(Slice rest, const Variables *variables, StackBuilder *builder,
                      Mapping *mapping)
{
    if (eat_file_position(&rest, &mapping->file_offset)) {
        slice_chop(&rest, " (deleted)");
        mapping->path = expand_path(variables, slice_trim(rest), builder);
        return;
    }
    mapping->path = expand_path(variables, slice_eat_word(&rest), builder);
    if (slice_eat(&rest, "(@") && slice_eat_hex(&rest, &mapping->file_offset))
        slice_eat(&rest, ")");
    Slice word = slice_eat_word(&rest), build_id = {word.at, word.at};
    while (build_id.end < word.end && g_ascii_isxdigit(*build_id.end))
        build_id.end++;
    mapping->build_id = builder_text(builder, build_id);
}

static bool agree(TextId a, TextId b)
{
    return !a.index || !b.index || a.index == b.index;
}

/* Adds a mapping, or extends the last one if this is its next piece. */
static void append(Mappings *mappings, Mapping next)
{
    Mapping *last = mappings->count ? vec_last(mappings) : NULL;
    if (!last || last->limit != next.start || !agree(last->path, next.path) ||
        !agree(last->build_id, next.build_id) ||
        (last->file_offset && next.file_offset &&
         next.file_offset - last->file_offset != next.start - last->start)) {
        vec_push(mappings, next);
        return;
    }
    last->limit = next.limit;
    if (next.path.index)
        last->path = next.path;
    if (next.build_id.index)
        last->build_id = next.build_id;
}

static void read_lines(LineReader *lines, StackBuilder *builder, Mappings *mappings)
{
    Variables variables = {0};
    while (lines_next(lines)) {
        Slice line = without_log_prefix(lines->line), rest = line;
        Mapping mapping = {0};
        if (!eat_range(&rest, &mapping)) {
            define(&variables, line);
        } else if (eat_is_executable(&rest)) {
            read_file(rest, &variables, builder, &mapping);
            append(mappings, mapping);
        }
    }
    interner_clear(&variables.names);
    vec_clear(&variables.values);
}

static void extend_to_file_start(Mapping *mapping)
{
    mapping->start -= mapping->file_offset;
    mapping->file_offset = 0;
}

static void put_program_first(const Profile *profile, Mappings *mappings)
{
    if (!mappings->count)
        return;
    Mapping *first = mappings->items;
    vec_each (mapping, mappings) {
        if (memory_map_is_program(profile_text(profile, mapping->path))) {
            Mapping program = *mapping;
            *mapping = *first;
            *first = program;
            break;
        }
    }
    /* A program that moves the start of its code to huge pages leaves the rest just after them. */
    if (mappings->count > 1 && first[0].limit == first[1].start &&
        g_str_has_prefix(profile_text(profile, first->path), "/anon_hugepage"))
        memmove(first, first + 1, --mappings->count * sizeof *first);
    if (first->start - first->file_offset == USUAL_PROGRAM_START)
        extend_to_file_start(first);
}

static int compare_starts(const void *a, const void *b)
{
    const Start *x = a, *y = b;
    return x->start != y->start ? COMPARE(x->start, y->start) : COMPARE(x->mapping, y->mapping);
}

/* Sets each location's mapping to an index into `mappings`. */
static void place_locations(Profile *profile, Mappings *mappings)
{
    VEC(Start) starts = {0};
    for (uint32_t i = 0; i < mappings->count; i++)
        vec_push(&starts, (Start){mappings->items[i].start, i, i});
    vec_sort(&starts, compare_starts);
    for (size_t i = 1; i < starts.count; i++) {
        uint32_t before = starts.items[i - 1].furthest;
        if (mappings->items[before].limit >= mappings->items[starts.items[i].mapping].limit)
            starts.items[i].furthest = before;
    }

    bool has_strays = false;
    vec_each (location, &profile->locations) {
        uint64_t address = location->address;
        if (!address)
            continue;
        size_t next = vec_partition_point(&starts, start, start->start <= address);
        if (next && address < mappings->items[starts.items[next - 1].furthest].limit) {
            location->mapping.index = starts.items[next - 1].furthest;
            continue;
        }
        /* Some writers leave out the first piece of a file. Like pprof, stop suspecting that once
         * an address has been found to lie nowhere. */
        Mapping *above = next < starts.count ? &mappings->items[starts.items[next].mapping] : NULL;
        if (above && !has_strays && above->start - above->file_offset <= address)
            extend_to_file_start(above);
        bool is_stray = !above || above->start > address;
        location->mapping.index = is_stray ? (uint32_t)starts.count : starts.items[next].mapping;
        has_strays |= is_stray;
    }
    if (has_strays)
        vec_push(mappings, (Mapping){.limit = UINT64_MAX});
    vec_clear(&starts);
}

void memory_map_read(LineReader *lines, StackBuilder *builder)
{
    Profile *profile = builder->profile;
    Mappings mappings = {0};
    read_lines(lines, builder, &mappings);
    put_program_first(profile, &mappings);
    place_locations(profile, &mappings);

    bool is_named = true;
    vec_each (location, &profile->locations)
        is_named &= location->lines.count > 0;
    MappingId *ids = g_new(MappingId, mappings.count + 1);
    for (size_t i = 0; i < mappings.count; i++) {
        mappings.items[i].flags = is_named ? MAPPING_HAS_ALL : 0;
        ids[i] = profile_add_mapping(profile, mappings.items[i]);
    }
    vec_each (location, &profile->locations) {
        if (location->mapping.index < mappings.count)
            location->mapping = ids[location->mapping.index];
    }
    g_free(ids);
    vec_clear(&mappings);
}

void memory_map_find_and_read(LineReader *lines, StackBuilder *builder)
{
    while (!memory_map_starts(lines->line) && lines_next(lines))
        continue;
    memory_map_read(lines, builder);
}
