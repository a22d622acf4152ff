/* How much of a C++ or Rust function's name to show. */
#pragma once

typedef enum {
    NAME_PLAIN, /* with no template arguments, so that all instances are one function */
    NAME_WITH_TEMPLATES,
    NAME_IN_FULL, /* with its parameters too */
    NAME_MANGLED,
} NameStyle;

/* `system_name` may be mangled, demangled or empty. `name` is what has been made of it so far, or
 * NULL. The result is for g_free. */
char *name_style_apply(NameStyle style, const char *name, const char *system_name);
