#include "model/wrappers.h"

#include "base/text.h"
#include "model/system_paths.h"

static const char *const RUNTIME_MODULES[] = {
    "libc.so", "libc-", "libstdc++.so", "libc++.so", "libc++abi.so", NULL,
};

static const char *const SYSTEM_MODULES[] = {"libpthread", "libsonde-agent", "[vdso]", NULL};

static const char *const RUNTIME_FOLDERS[] = {
    "/include/c++/", "/library/alloc/src/", "/library/core/src/", "/library/std/src/", NULL,
};

static const char *const RUNTIME_PREFIXES[] = {
    "operator new",
    "std::",
    "__gnu_cxx::",
    "__cxa_allocate_",
    "boost::container::",
    "absl::container_internal::",
    "alloc::",
    "core::",
    "hashbrown::",
    "__rust_",
    "__rdl_",
    "__rg_",
    "__rustc",
    NULL,
};

/* A few letters may come before each: xmalloc, ztrycalloc. */
static const char *const C_FUNCTIONS[] = {
    "malloc",  "calloc", "realloc", "reallocarray", "memalign", "strdup",
    "strndup", "wcsdup", "memdup",  "asprintf",     NULL,
};

/* Words that say how, and not what for. */
static const char *const QUALIFIERS[] = {
    "abort",   "aligned",  "align",   "and",   "array",   "base",    "block",  "bytes",  "check",
    "checked", "clear",    "core",    "db",    "debug",   "default", "die",    "do",     "ex",
    "fail",    "fast",     "finish",  "func",  "generic", "gi",      "heap",   "helper", "impl",
    "inner",   "internal", "large",   "libc",  "locked",  "mem",     "memory", "must",   "nn",
    "no",      "nofail",   "null",    "num",   "oom",     "or",      "raw",    "safe",   "secure",
    "size",    "sized",    "slow",    "small", "sys",     "system",  "tcache", "try",    "usable",
    "with",    "wrap",     "wrapper", "zero",  "zeroed",  NULL,
};

static bool has_any_prefix(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++) {
        if (g_str_has_prefix(text, *prefixes))
            return true;
    }
    return false;
}

static bool contains_any(const char *text, const char *const *parts)
{
    for (; *parts; parts++) {
        if (strstr(text, *parts))
            return true;
    }
    return false;
}

static bool is_runtime_name(const char *name)
{
    if (name[0] != '<')
        return has_any_prefix(name, RUNTIME_PREFIXES);

    /* Rust's <Type as Trait>::method belongs to the type, unless that is generic or primitive. */
    const char *as = strstr(name, " as ");
    bool is_own_type = !as || memchr(name, ':', (size_t)(as - name));
    return has_any_prefix(is_own_type ? name + 1 : as + strlen(" as "), RUNTIME_PREFIXES);
}

/* The name without its scopes and template arguments. */
static char *unqualified(const char *name)
{
    GString *last = g_string_new(NULL);
    for (int depth = 0; *name; name++) {
        if (*name == '<' || *name == '>')
            depth += *name == '<' ? 1 : -1;
        else if (!depth && *name == ':' && name[1] != ':' && name[1] != '<')
            g_string_truncate(last, 0);
        else if (!depth && *name != ':')
            g_string_append_c(last, *name);
    }
    return g_string_free(last, FALSE);
}

/* In lower case, split at underscores, digits and the capitals of camelCase. */
static GStrv split_words(const char *name)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    while (*name) {
        size_t length = strspn(name, G_CSET_A_2_Z);
        if (length > 1 && g_ascii_islower(name[length]))
            length--;
        else
            length += strspn(name + length, G_CSET_a_2_z);

        if (length) {
            g_autofree char *word = g_ascii_strdown(name, (gssize)length);
            g_strv_builder_add(words, word);
        }
        name += MAX(length, 1);
    }
    return g_strv_builder_end(words);
}

static bool is_decorated(const char *word, const char *stem, size_t most_letters)
{
    return g_str_has_suffix(word, stem) && strlen(word) - strlen(stem) <= most_letters;
}

/* Qualifiers that are run together, as in safesysmalloc. */
static bool is_qualified(const char *word, const char *stem)
{
    for (const char *const *qualifier = QUALIFIERS; *qualifier;) {
        bool matches = g_str_has_prefix(word, *qualifier) && !g_str_equal(word, stem);
        word += matches ? strlen(*qualifier) : 0;
        qualifier = matches ? QUALIFIERS : qualifier + 1;
    }
    return g_str_equal(word, stem);
}

/* Named after the C library, or coined as palloc and zalloc are. */
static bool is_allocator_name(const char *word)
{
    if (g_str_equal(word, "prealloc") || g_str_equal(word, "dealloc"))
        return false;
    for (const char *const *function = C_FUNCTIONS; *function; function++) {
        if (is_decorated(word, *function, strlen("ztry")) || is_qualified(word, *function))
            return true;
    }
    return !g_str_equal(word, "alloc") && is_decorated(word, "alloc", 2);
}

static bool is_plain_verb(const char *word)
{
    static const char *const VERBS[] = {"alloc", "allocate", "reallocate", NULL};
    return g_strv_contains(VERBS, word);
}

/* A library's prefix such as ngx, as opposed to a word such as node. */
static bool is_abbreviation(const char *word, const char *name)
{
    bool is_capitals = g_ascii_isupper(name[0]) && g_ascii_isupper(name[1]);
    return strlen(word) <= 2 || !strpbrk(word, "aeiou") || is_capitals;
}

/* One word may name the library. Before a plain "alloc" it could as well name the purpose, so there
 * it has to look like a prefix. */
static bool says_only_allocate(const char *name)
{
    g_auto(GStrv) words = split_words(name);
    bool has_allocator = false;
    bool has_verb = false;
    const char *library = NULL;
    for (size_t i = 0; words[i]; i++) {
        bool is_before_verb = !has_allocator && !has_verb;
        if (is_allocator_name(words[i]))
            has_allocator = true;
        else if (is_plain_verb(words[i]))
            has_verb = true;
        else if (!words[i][1] || g_strv_contains(QUALIFIERS, words[i]) ||
                 (i > 0 && is_before_verb && g_str_equal(words[i], "object")))
            continue;
        else if (!library && is_before_verb)
            library = words[i];
        else
            return false;
    }
    return has_allocator || (has_verb && (!library || is_abbreviation(library, name)));
}

static bool is_runtime(const Module *module, const FrameSymbol *symbol)
{
    return has_any_prefix(text_basename(module->path), RUNTIME_MODULES) ||
           contains_any(symbol->file, RUNTIME_FOLDERS) || is_runtime_name(symbol->function);
}

bool wrappers_is_system(const Module *module, const FrameSymbol *symbol)
{
    return module->kind == MODULE_KERNEL ||
           has_any_prefix(text_basename(module->path), SYSTEM_MODULES) ||
           system_paths_has_source(symbol->file) || is_runtime(module, symbol);
}

bool wrappers_include(const Module *module, const FrameSymbol *symbol)
{
    if (is_runtime(module, symbol))
        return true;
    g_autofree char *name = unqualified(symbol->function);
    return g_str_has_prefix(name, "operator new") || says_only_allocate(name);
}
