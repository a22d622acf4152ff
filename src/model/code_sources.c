#include "model/code_sources.h"

/* A file that may be the one that a profile names. */
typedef struct {
    char *path;       /* NULL if there is none */
    SourceText *text; /* or else an error; or neither, if it is withheld */
    GError *error;
    bool is_by_name;
} Candidate;

typedef struct {
    Candidate direct;
    Candidate moved;
} Candidates;

struct CodeSources {
    const Profile *profile;
    SourcePath path;
    const SourceFence *fence;
    bool *is_named;         /* by TextId, if there is a fence */
    GHashTable *candidates; /* by the name in the profile */
    GStringChunk *sentences;
};

static void clear_candidate(Candidate *candidate)
{
    g_free(candidate->path);
    source_text_free(candidate->text);
    g_clear_error(&candidate->error);
}

static void free_candidates(void *data)
{
    Candidates *candidates = data;
    clear_candidate(&candidates->direct);
    clear_candidate(&candidates->moved);
    g_free(candidates);
}

/* A frame that stands for a label has the label's key for a file, but no line. */
static bool *find_named_files(const Profile *profile)
{
    bool *is_named = g_new0(bool, interner_count(&profile->texts));
    vec_each (line, &profile->lines)
        is_named[profile->functions.items[line->function.index].file.index] |= line->number > 0;
    return is_named;
}

CodeSources *code_sources_new(const Profile *profile, const char *directories, const char *prefixes,
                              const SourceFence *fence)
{
    CodeSources *sources = g_new0(CodeSources, 1);
    sources->profile = profile;
    sources->path = source_path_new(directories, prefixes);
    sources->fence = fence;
    if (fence) {
        source_path_limit(&sources->path, source_fence_roots(fence));
        sources->is_named = find_named_files(profile);
    }
    sources->candidates = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_candidates);
    sources->sentences = g_string_chunk_new(1 << 12);
    return sources;
}

void code_sources_free(CodeSources *sources)
{
    source_path_clear(&sources->path);
    g_hash_table_unref(sources->candidates);
    g_string_chunk_free(sources->sentences);
    g_free(sources->is_named);
    g_free(sources);
}

G_GNUC_PRINTF(2, 3) static const char *say(CodeSources *sources, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert_const(sources->sentences, sentence);
}

static void read_candidate(const SourceFence *fence, Candidate *candidate, char *path)
{
    candidate->path = path;
    if (path)
        candidate->text = fence ? source_fence_read(fence, path, &candidate->error)
                                : source_text_read(path, &candidate->error);
}

static Candidates *candidates_of(CodeSources *sources, const char *file)
{
    Candidates *found = g_hash_table_lookup(sources->candidates, file);
    if (found)
        return found;
    found = g_new0(Candidates, 1);
    g_hash_table_insert(sources->candidates, g_strdup(file), found);

    const SourceFence *fence = sources->fence;
    bool exists = g_path_is_absolute(file) && (fence ? source_fence_admits(fence, file)
                                                     : g_file_test(file, G_FILE_TEST_EXISTS));
    bool is_direct = exists && source_path_is_direct(&sources->path, file);
    /* Where the user has named folders, they may hold a better copy than the one in place. */
    if (!is_direct || !sources->path.is_default)
        read_candidate(fence, &found->moved,
                       source_path_search(&sources->path, file, &found->moved.is_by_name));
    if (is_direct || (exists && !found->moved.path))
        read_candidate(fence, &found->direct, g_strdup(file));
    return found;
}

/* Why the file cannot be the one that was compiled, or NULL. */
static const char *disprove(CodeSources *sources, SourceText *text, const CodeClaim *claim,
                            bool is_untouched)
{
    if (claim->md5 && !source_text_has_md5(text, claim->md5))
        return "its MD5 is not the one in the debug data";
    if (claim->last_line > source_text_line_count(text))
        return say(sources, "it has no line %u", claim->last_line);
    if (claim->start_line && !is_untouched && !claim->md5 &&
        !source_text_may_declare(text, claim->start_line, claim->function))
        return say(sources, "line %u does not declare %s", claim->start_line, claim->function);
    return NULL;
}

static CodeSource withhold(CodeSources *sources, const char *path)
{
    g_autofree char *reason = source_fence_explain(sources->fence, path);
    return (CodeSource){CODE_SOURCE_WITHHELD, .problem = say(sources, "%s", reason)};
}

static CodeSource judge(CodeSources *sources, const Candidate *candidate, const CodeClaim *claim)
{
    if (!candidate->text && !candidate->error)
        return withhold(sources, candidate->path);
    CodeSource source = {CODE_SOURCE_MISSING, .path = candidate->path};
    if (!candidate->text) {
        source.problem = say(sources, "The source is not shown: %s.", candidate->error->message);
        return source;
    }

    /* The binary gives the better date, unless it has been copied since the profile was taken. */
    const Binary *binary = claim->module->binary;
    int64_t taken_ns = sources->profile->start_unix_ns;
    int64_t built_ns = binary ? binary_modified_ns(binary) : 0;
    bool knows_build = built_ns && (!taken_ns || built_ns <= taken_ns);
    int64_t known_ns = knows_build ? built_ns : taken_ns;
    bool is_newer = known_ns && source_text_modified_ns(candidate->text) > known_ns;
    bool is_in_place = g_str_equal(candidate->path, claim->file);

    const char *reason =
        disprove(sources, candidate->text, claim, is_in_place && knows_build && !is_newer);
    if (reason) {
        source.state = CODE_SOURCE_CHANGED;
        source.problem = say(sources, "%s %s, and is not shown: %s.", candidate->path,
                             is_in_place ? "has changed since it was compiled"
                                         : "has changed or is another file",
                             reason);
        return source;
    }

    source = (CodeSource){CODE_SOURCE_FOUND, .path = candidate->path, .text = candidate->text};
    bool is_proven = claim->md5 && claim->module->is_certain;
    if (!is_in_place)
        source.remark = say(sources, "Found at %s%s.", candidate->path,
                            candidate->is_by_name && !is_proven ? ", by its file name alone" : "");
    if (is_newer && !is_proven) {
        source.state = CODE_SOURCE_DOUBTFUL;
        source.problem =
            say(sources, "%s was modified after the %s, so its lines may have changed.",
                candidate->path, knows_build ? "binary was built" : "profile was taken");
    }
    return source;
}

CodeSource code_sources_find(CodeSources *sources, const CodeClaim *claim)
{
    if (!*claim->file)
        return (CodeSource){CODE_SOURCE_MISSING,
                            .problem =
                                say(sources, "No source information for %s", claim->function)};

    uint32_t text;
    if (sources->fence &&
        !(interner_find(&sources->profile->texts, claim->file, strlen(claim->file), &text) &&
          sources->is_named[text]))
        return (CodeSource){
            CODE_SOURCE_WITHHELD,
            .problem = say(sources, "%s is withheld: the profile has no line of it.", claim->file)};

    const Candidates *candidates = candidates_of(sources, claim->file);
    const Candidate *direct = &candidates->direct, *moved = &candidates->moved;
    if (!direct->path && !moved->path) {
        if (sources->fence)
            return withhold(sources, claim->file);
        g_autofree char *places = source_path_describe(&sources->path);
        return (CodeSource){CODE_SOURCE_MISSING,
                            .problem = say(sources,
                                           "%s was not found, nor any tail of its path under %s; "
                                           "--source-path says where to look.",
                                           claim->file, places)};
    }
    CodeSource first = judge(sources, direct->path ? direct : moved, claim);
    if (first.state == CODE_SOURCE_FOUND || !direct->path || !moved->path)
        return first;
    CodeSource second = judge(sources, moved, claim);
    return second.state < first.state ? second : first;
}
