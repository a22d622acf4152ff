#include "model/code_query.h"

#include "base/error.h"

static bool choose_by_name(CodeQuery *query, const GRegex *pattern)
{
    const Profile *profile = query->profile;
    g_auto(Arena) scratch = {0};
    bool *is_tried = arena_new(&scratch, bool, interner_count(&profile->texts));
    bool has_any = false;
    for (size_t i = 0; i < profile->locations.count; i++) {
        const Location *location = &profile->locations.items[i];
        for (uint32_t depth = 0; query->roles[i] && depth < location->lines.count; depth++) {
            TextId name = code_query_function(query, location, depth)->name;
            if (is_tried[name.index])
                continue;
            is_tried[name.index] = true;
            query->is_chosen[name.index] =
                g_regex_match(pattern, profile_text(profile, name), 0, NULL);
            has_any |= query->is_chosen[name.index];
        }
    }
    return has_any;
}

/* The address may be one of the process, or one of the file as a listing shows them. */
static bool shares_function(CodeQuery *query, const Location *location, uint64_t wanted)
{
    if (location->address == wanted)
        return true;
    const CodeModule *module = code_modules_get(&query->modules, location->mapping);
    uint64_t address;
    SymbolPart part;
    if (!code_module_address(module, query->profile, location, &address) ||
        !symbolizer_find_part(module->symbolizer, address, &part))
        return false;
    uint64_t size = part.end - part.start, bias = location->address - address;
    return wanted - part.start < size || wanted - bias - part.start < size;
}

static bool choose_by_address(CodeQuery *query, uint64_t address)
{
    /* Libraries share link-time addresses, so the first module that has this one is meant. */
    const Profile *profile = query->profile;
    const Location *best = NULL;
    for (size_t i = 0; i < profile->locations.count; i++) {
        const Location *location = &profile->locations.items[i];
        if (!query->roles[i] || !location->lines.count)
            continue;
        if (location->address == address) {
            best = location;
            break;
        }
        if ((!best || location->mapping.index < best->mapping.index) &&
            shares_function(query, location, address))
            best = location;
    }
    if (best)
        query->is_chosen[code_query_function(query, best, best->lines.count - 1)->name.index] =
            true;
    return best != NULL;
}

CodeQuery *code_query_new(const Profile *profile, const CodeRules *rules, GError **error)
{
    CodeQuery *query = g_new0(CodeQuery, 1);
    SourceFence *fence = rules->is_confined ? source_fence_new(rules->source_path) : NULL;
    *query = (CodeQuery){
        .profile = profile,
        .mean = rules->mean,
        .roles = code_costs_roles(profile, rules->mean),
        .is_chosen = g_new0(bool, interner_count(&profile->texts)),
        .fence = fence,
        .modules = {.profile = profile, .fence = fence},
        .sources = code_sources_new(profile, rules->source_path, rules->trim_path, fence),
    };

    const char *pattern = g_regex_get_pattern(rules->pattern);
    guint64 address;
    bool is_address = g_str_has_prefix(pattern, "0x") &&
                      g_ascii_string_to_unsigned(pattern + 2, 16, 0, UINT64_MAX, &address, NULL);
    if ((is_address && choose_by_address(query, address)) || choose_by_name(query, rules->pattern))
        return query;
    code_query_free(query);

    /* A binary that could not be read is the likely cause of missing names. */
    g_autoptr(GString) notes = g_string_new(NULL);
    vec_each (note, &profile->notes)
        g_string_append_printf(notes, " %s", *note);
    error_set(error, "no function with samples %s '%s'%s%s", is_address ? "is at" : "matches",
              pattern, notes->len ? "." : "", notes->str);
    return NULL;
}

void code_query_free(CodeQuery *query)
{
    g_free(query->roles);
    g_free(query->is_chosen);
    code_sources_free(query->sources);
    code_modules_clear(&query->modules);
    source_fence_free(query->fence);
    g_free(query);
}
