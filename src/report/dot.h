/* The call graph or call tree in Graphviz's language, in the form that pprof gives it. */
#pragma once

#include "model/picture.h"
#include "report/report.h"

/* The two steps of a drawing. The node at position P is named N<P + 1>, with the id node<P + 1>.
 * The page's is denser, and has no legend. */
Picture *dot_choose_picture(NodeTable *table, const ReportOptions *options);
GString *dot_compose(const Picture *picture, const ReportOptions *options, bool is_for_page);

void report_dot(const Profile *profile, const ReportOptions *options, FILE *out);

/* The same, as Graphviz draws it in a format such as "svg". */
bool report_drawing(const Profile *profile, const ReportOptions *options, const char *format,
                    FILE *out, GError **error);

/* For the page: JSON with the "svg", or else an "svg_error", and with the "functions" and "edges"
 * that it shows. Their names are whole, unlike those in the picture. */
bool report_graph(const Profile *profile, const ReportOptions *options, FILE *out, GError **error);
