#include "symbols/demangle.h"

#include <glib.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <libiberty/demangle.h>

enum {
    /* The demanglers' use of the stack grows with their input. */
    MAX_MANGLED_BYTES = 4096,
    /* Back references let their output double with every few bytes of it. */
    MAX_DEMANGLED_BYTES = 32 * 1024,
    MAX_D_TYPE_REFERENCES = 20,
};

/* LDC writes a thunk as _DThn16_ and its target without the _D. GDC writes _DTi16 and the
 * whole target. Returns what follows the target's _D, or NULL. */
static const char *d_thunk_target(const char *name)
{
    bool is_ldc = g_str_has_prefix(name, "_DThn");
    if (!is_ldc && !g_str_has_prefix(name, "_DTi"))
        return NULL;
    const char *offset = name + strlen(is_ldc ? "_DThn" : "_DTi");
    const char *rest = offset + strspn(offset, "0123456789");
    const char *mark = is_ldc ? "_" : "_D";
    return rest > offset && g_str_has_prefix(rest, mark) ? rest + strlen(mark) : NULL;
}

static bool is_d(const char *name)
{
    return g_str_has_prefix(name, "_D") &&
           (g_ascii_isdigit(name[2]) || strcmp(name, "_Dmain") == 0 || d_thunk_target(name));
}

bool demangle_is_mangled(const char *name)
{
    return g_str_has_prefix(name, "_Z") || is_d(name) ||
           (g_str_has_prefix(name, "_R") && name[2] && strchr("CIMNXY", name[2]));
}

/* Removes suffixes from the end, as in `f.isra.0.cold`. Only known words count, since dots and
 * numbers are part of ordinary names in Go. */
static void strip_clone_suffixes(char *name)
{
    static const char *const bare[] = {".cold", ".localalias", NULL};
    static const char *const numbered[] = {".cold",   ".constprop",   ".isra",
                                           ".llvm",   ".lto_priv",    ".part",
                                           ".__uniq", ".specialized", NULL};
    for (char *dot; (dot = strrchr(name, '.')) && dot > name;) {
        if (g_strv_contains(bare, dot)) {
            *dot = '\0';
            continue;
        }
        if (!dot[1] || dot[1 + strspn(dot + 1, "0123456789")])
            return;
        *dot = '\0';
        char *word = strrchr(name, '.');
        if (!word || word == name || !g_strv_contains(numbered, word)) {
            *dot = '.';
            return;
        }
        *word = '\0';
    }
}

/* Cuts `a.f!(int).f(int) const` at its last parenthesized group, if that is a parameter list. */
static void strip_parameters(char *name)
{
    char *at = strrchr(name, ')');
    if (!at || strchr(at, '.'))
        return;
    for (int depth = 0; at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            break;
    }
    if (at > name && at[-1] != '!')
        *at = '\0';
}

typedef struct {
    GString *text;
    jmp_buf overflow;
} Output;

static void output_append(const char *piece, size_t length, void *context)
{
    Output *output = context;
    /* There is no other way to stop a demangler. These keep their state on the stack. */
    if (output->text->len + length > MAX_DEMANGLED_BYTES)
        longjmp(output->overflow, 1);
    g_string_append_len(output->text, piece, (gssize)length);
}

typedef int (*Demangler)(const char *name, int options, demangle_callbackref append, void *context);

static bool try_demangler(Demangler demangler, const char *name, int options, Output *output)
{
    if (setjmp(output->overflow))
        return false;
    return demangler(name, options, output_append, output);
}

static char *run_demangler(Demangler demangler, const char *name, int options)
{
    Output output = {.text = g_string_new(NULL)};
    bool succeeded = try_demangler(demangler, name, options, &output);
    return g_string_free(output.text, !succeeded);
}

/* A D back reference is Q and a distance in base 26, whose last digit is in lower case. Those that
 * lead to a number repeat an identifier. The others repeat a type, which may hold more of them. */
static size_t count_d_type_references(const char *name)
{
    size_t count = 0;
    for (const char *q = strchr(name, 'Q'); q; q = strchr(q + 1, 'Q')) {
        size_t position = (size_t)(q - name), distance = 0;
        const char *digit = q + 1;
        for (; g_ascii_isupper(*digit) && distance <= position; digit++)
            distance = (distance + (size_t)(*digit - 'A')) * 26;
        if (!g_ascii_islower(*digit))
            continue;
        distance += (size_t)(*digit - 'a');
        count += distance <= position && !g_ascii_isdigit(name[position - distance]);
    }
    return count;
}

static char *demangle_d(const char *name)
{
    /* This demangler cannot be stopped, so its input is judged instead. */
    if (count_d_type_references(name) > MAX_D_TYPE_REFERENCES)
        return NULL;
    char *text = dlang_demangle(name, DMGL_NO_OPTS);
    if (!text)
        return NULL;
    strip_parameters(text);
    char *copy = strlen(text) <= MAX_DEMANGLED_BYTES ? g_strdup(text) : NULL;
    free(text);
    return copy;
}

static char *demangle_d_thunk(const char *target)
{
    g_autofree char *mangled = g_strconcat("_D", target, NULL);
    g_autofree char *text = demangle_d(mangled);
    return text ? g_strconcat("thunk to ", text, NULL) : NULL;
}

static char *demangle_plain(const char *name)
{
    if (!demangle_is_mangled(name) || strlen(name) > MAX_MANGLED_BYTES)
        return NULL;
    if (is_d(name))
        return d_thunk_target(name) ? demangle_d_thunk(d_thunk_target(name)) : demangle_d(name);

    /* A legacy Rust name is a valid C++ name too, so Rust goes first. */
    char *text = run_demangler(rust_demangle_callback, name, DMGL_NO_OPTS);
    if (text)
        return text;
    /* The built-in limit refuses every name over 1 KiB, which ordinary templates reach. */
    text = run_demangler(cplus_demangle_v3_callback, name, DMGL_ANSI | DMGL_NO_RECURSE_LIMIT);
    if (text && strstr(text, " thunk to ")) /* whose target is always printed in full */
        strip_parameters(text);
    return text;
}

char *demangle(const char *name)
{
    g_autofree char *plain = g_strdup(name);
    strip_clone_suffixes(plain);
    char *text = demangle_plain(plain);
    return text ? text : g_steal_pointer(&plain);
}

char *demangle_in_full(const char *name)
{
    g_autofree char *plain = g_strdup(name);
    strip_clone_suffixes(plain);
    if (strlen(plain) > MAX_MANGLED_BYTES)
        return demangle(name);
    char *text = run_demangler(rust_demangle_callback, plain, DMGL_NO_OPTS);
    if (!text)
        text = run_demangler(cplus_demangle_v3_callback, plain,
                             DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT);
    return text ? text : demangle(name);
}
