/* Runs Graphviz's `dot`, which lays a graph out and draws it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    GRAPHVIZ_SERVED_LIMIT_S = 8 /* a server answers nobody else meanwhile */
};

/* Draws the graph in `source` in one of dot's formats, such as "svg". Nothing is written to `out`
 * unless dot succeeds. Unless `limit_s` is 0, it gets only so many seconds of CPU time. */
bool graphviz_draw(const char *source, size_t size, const char *format, unsigned limit_s, FILE *out,
                   GError **error);
