/* Thins out the edges of a picture without cutting any node off. */
#pragma once

#include "model/graph.h"

/* As graph_drop_light_edges(), but it spares the heaviest light edges that are needed for every
 * node to be reached from a root, and for the graph to stay in as few pieces. */
void picture_drop_light_edges(Graph *graph);

/* Drops the residual edges that only repeat another path, unless they outweigh a direct edge to the
 * same node. In a graph too large to draw, it may leave some. */
void picture_drop_redundant_edges(Graph *graph);
