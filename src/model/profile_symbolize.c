#include "model/profile_symbolize.h"

#include "base/error.h"
#include "base/text.h"
#include "model/profile_binary.h"
#include "symbols/name_style.h"
#include "symbols/symbolizer.h"

enum {
    MOST_FAILURES_TOLD = 3
};

typedef struct {
    bool is_off;
    bool is_forced; /* names that are there already are looked up again */
    bool is_fast;   /* function names alone */
    bool has_style;
    NameStyle style;
} Mode;

static bool parse_word(const char *word, Mode *mode, GError **error)
{
    static const char *const STYLES[] = {[NAME_PLAIN] = "default",
                                         [NAME_WITH_TEMPLATES] = "templates",
                                         [NAME_IN_FULL] = "full",
                                         [NAME_MANGLED] = "none"};
    for (NameStyle style = 0; style < G_N_ELEMENTS(STYLES); style++) {
        if (g_str_has_prefix(word, "demangle=") &&
            g_str_equal(strchr(word, '=') + 1, STYLES[style])) {
            mode->has_style = true;
            mode->style = style;
            return true;
        }
    }
    if (g_str_equal(word, "none") || g_str_equal(word, "no"))
        mode->is_off = true;
    else if (g_str_equal(word, "force"))
        mode->is_forced = true;
    else if (g_str_equal(word, "fastlocal"))
        mode->is_fast = true;
    else if (g_str_equal(word, "remote"))
        return error_set_usage(error,
                               "pprof's -symbolize=remote is not supported: give the binary");
    else if (*word && !g_str_equal(word, "local"))
        return error_set_usage(error,
                               "--symbolize: '%s' is not none, local, fastlocal, force or "
                               "demangle=default|templates|full|none",
                               word);
    return true;
}

static bool parse_mode(const char *text, Mode *mode, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text ? text : "", -1);
    g_auto(GStrv) words = g_strsplit(lower, ":", -1);
    for (char **word = words; *word; word++) {
        if (!parse_word(*word, mode, error))
            return false;
    }
    return true;
}

bool profile_symbolize_is_wanted(const char *mode)
{
    Mode parsed = {0};
    return !parse_mode(mode, &parsed, NULL) || !parsed.is_off;
}

/* Go's text profiles have no mappings. Their addresses are those of a program that is not PIE. */
static void map_everything(Profile *profile)
{
    MappingId only = profile_add_mapping(profile, (Mapping){0});
    vec_each (location, &profile->locations)
        location->mapping = only;
}

/* The binary stands for the mappings with its build id, or else with its name, or else the first.
 */
static TextId path_replaced_by(const Profile *profile, const Binary *binary)
{
    const Mapping *best = profile->mappings.items;
    vec_each (mapping, &profile->mappings) {
        if (mapping->build_id.index && profile_binary_has_build_id(profile, mapping, binary))
            return mapping->path;
        if (g_str_equal(text_basename(profile_text(profile, mapping->path)),
                        text_basename(binary_path(binary))))
            best = mapping;
    }
    return best->path;
}

static bool use_binary(Profile *profile, const char *path, GError **error)
{
    g_autoptr(Binary) binary = binary_open(path, path, NULL, error);
    if (!binary)
        return false;
    TextId replaced = path_replaced_by(profile, binary);
    vec_each (mapping, &profile->mappings) {
        if (mapping->path.index != replaced.index ||
            (!replaced.index && mapping != profile->mappings.items))
            continue;
        if (mapping->build_id.index && !profile_binary_has_build_id(profile, mapping, binary)) {
            notes_add(&profile->notes,
                      "%s is not used: its build id differs from the profile's, which is %s", path,
                      profile_text(profile, mapping->build_id));
            continue;
        }
        mapping->path = profile_add_text(profile, path);
        mapping->flags |= MAPPING_IS_GIVEN;
    }
    return true;
}

typedef VEC(LocationId) LocationIds;

typedef struct {
    Profile *profile;
    const Mode *mode;
    Mapping *mapping;
    LocationIds locations;
} Lookup;

static void take_symbol(void *context, size_t index, const Symbol *symbol)
{
    Lookup *lookup = context;
    Profile *profile = lookup->profile;
    if (!symbol->line_count)
        return;
    size_t first = profile->lines.count;
    for (size_t i = lookup->mode->is_fast ? symbol->line_count - 1 : 0; i < symbol->line_count;
         i++) {
        const SymbolLine *line = &symbol->lines[i];
        g_autofree char *name =
            name_style_apply(lookup->mode->style, line->function, line->system_name);
        Function function = {profile_add_text(profile, name), .mapping = MAPPING_NONE};
        if (!g_str_equal(name, line->system_name))
            function.system_name = profile_add_text(profile, line->system_name);
        bool has_place = !lookup->mode->is_fast && *line->file;
        if (has_place) {
            function.file = profile_add_text(profile, line->file);
            function.start_line = (int32_t)line->function_line;
        }
        lookup->mapping->flags |= has_place ? MAPPING_HAS_ALL : MAPPING_HAS_FUNCTIONS;
        vec_push(&profile->lines, (Line){profile_add_function(profile, function),
                                         has_place ? (int32_t)line->line : 0, 0});
    }
    Location *location = &profile->locations.items[lookup->locations.items[index].index];
    location->lines = (Span){(uint32_t)first, (uint32_t)(profile->lines.count - first)};
    location->is_folded = false;
}

static bool look_up(Profile *profile, const Mode *mode, MappingId id, const LocationIds *locations,
                    GError **error)
{
    g_autoptr(Binary) binary = profile_binary_open(profile, id, error);
    if (!binary)
        return false;
    Lookup lookup = {profile, mode, .mapping = &profile->mappings.items[id.index]};
    VEC(uint64_t) addresses = {0};
    vec_each (location, locations) {
        uint64_t address = profile->locations.items[location->index].address;
        if (profile_binary_address(lookup.mapping, binary, address, &address)) {
            vec_push(&addresses, address);
            vec_push(&lookup.locations, *location);
        }
    }
    bool fits = addresses.count;
    g_autoptr(Symbolizer) symbolizer = symbolizer_new_for_binary(binary);
    symbolizer_resolve(symbolizer, addresses.items, addresses.count, take_symbol, &lookup);
    if (symbolizer_note(symbolizer))
        notes_add(&profile->notes, "%s", symbolizer_note(symbolizer));
    vec_clear(&addresses);
    vec_clear(&lookup.locations);
    return fits ||
           error_set(error, "%s has no code at the profile's addresses", binary_path(binary));
}

static bool wants_names(const Profile *profile, const Mode *mode, const Location *location)
{
    if (location->mapping.index == MAPPING_NONE.index || !location->address)
        return false;
    const Mapping *mapping = profile_mapping(profile, location->mapping);
    const char *path = profile_text(profile, mapping->path);
    /* Such as [kernel.kallsyms] and //anon. */
    if (*path == '[' || g_str_has_prefix(path, "//") || g_str_has_prefix(path, "linux-vdso"))
        return false;
    return mode->is_forced || (!location->lines.count && !(mapping->flags & MAPPING_HAS_FUNCTIONS));
}

static void add_names(Profile *profile, const Mode *mode)
{
    g_auto(Arena) scratch = {0};
    LocationIds *wanted = arena_new(&scratch, LocationIds, profile->mappings.count);
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        if (wants_names(profile, mode, &profile->locations.items[i]))
            vec_push(&wanted[profile->locations.items[i].mapping.index], (LocationId){i});
    }

    size_t failure_count = 0;
    for (uint32_t i = 0; i < profile->mappings.count; i++) {
        g_autoptr(GError) failure = NULL;
        if (wanted[i].count && !look_up(profile, mode, (MappingId){i}, &wanted[i], &failure) &&
            ++failure_count <= MOST_FAILURES_TOLD)
            notes_add(&profile->notes, "no names for %zu of the addresses: %s", wanted[i].count,
                      failure->message);
        vec_clear(&wanted[i]);
    }
    if (failure_count)
        notes_add(&profile->notes,
                  "%zu of the binaries could not be used; name the program before the profile, or "
                  "set PPROF_BINARY_PATH to where they are",
                  failure_count);
}

/* Unless asked to, we leave alone a name that its producer has worked on. */
static void restyle_names(Profile *profile, const Mode *mode)
{
    vec_each (function, &profile->functions) {
        bool is_raw = !function->name.index || function->name.index == function->system_name.index;
        if (!function->system_name.index || !(mode->has_style || (is_raw && !profile->is_recorded)))
            continue;
        const char *system_name = profile_text(profile, function->system_name);
        g_autofree char *name = name_style_apply(
            mode->style, is_raw ? NULL : profile_text(profile, function->name), system_name);
        if (!function->name.index || !g_str_equal(name, profile_text(profile, function->name)))
            function->name = profile_add_text(profile, name);
    }
}

bool profile_symbolize(Profile *profile, const SymbolizeOptions *options, GError **error)
{
    Mode mode = {0};
    if (!parse_mode(options->mode, &mode, error))
        return false;
    if (!profile->mappings.count && (options->binary || options->build_id))
        map_everything(profile);
    if (options->build_id && !profile->mappings.items[0].build_id.index)
        profile->mappings.items[0].build_id = profile_add_text(profile, options->build_id);
    if (options->binary && !use_binary(profile, options->binary, error))
        return false;
    if (mode.is_off)
        return true;

    restyle_names(profile, &mode);
    if (!profile->is_recorded)
        add_names(profile, &mode);
    return true;
}
