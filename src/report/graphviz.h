/* Runs Graphviz's `dot`, which lays a graph out and draws it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Draws the graph in `source` in one of dot's formats, such as "svg". Nothing is written to `out`
 * unless dot succeeds. */
bool graphviz_draw(const char *source, size_t size, const char *format, FILE *out, GError **error);
