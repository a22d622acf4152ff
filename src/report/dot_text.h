/* Text for the inside of a quoted DOT string. Whatever bytes it is given stay text, both in DOT and
 * in what Graphviz draws; very long text is cut, because Graphviz refuses it. */
#pragma once

#include "model/node.h"

void dot_text_append_label(GString *out, const char *text);

/* The same, but a newline in `text` becomes `line_end`, such as "\\l". */
void dot_text_append_lines(GString *out, const char *text, const char *line_end);

void dot_text_append_tooltip(GString *out, const char *text);

/* A function's name without the outer packages or namespaces of Go, Java, C++ and Rust, and without
 * arguments that follow a method. The caller frees it. */
char *dot_text_shorten(const char *name);

/* A node's address, shortened name and place, in narrow lines that each end in "\\n". */
void dot_text_append_node(GString *out, const Node *node);
