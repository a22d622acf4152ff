/* From the name that the linker knows to the name that the programmer wrote. */
#pragma once

#include <stdbool.h>

/* True if `name` looks like a C++, Rust or D symbol. */
bool demangle_is_mangled(const char *name);

/* Returns, for g_free, the qualified name with its template arguments, and with no parameter list,
 * return type, hash or suffix of a compiler's clone. A name that is not mangled, is malformed or
 * would expand beyond reason loses only that suffix. Needs up to 2 MiB of stack. */
char *demangle(const char *name);

/* The same, but a C++ name keeps its parameters and return type. */
char *demangle_in_full(const char *name);
