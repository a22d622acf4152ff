/* What list, disasm and weblist have in common. */
#pragma once

#include "model/code_query.h"
#include "report/json.h"
#include "report/scale.h"

CodeQuery *code_parts_query(const Profile *profile, const ReportOptions *options, GError **error);

/* The figure, or a dot if it is zero. */
ScaleText code_parts_cell(const Scale *scale, GraphSum sum);

/* The line under a routine's name. */
void code_parts_print_cost(const Scale *scale, const CodeCost *cost, FILE *out);

/* The whole report but for its routines, which go in an array "routines". */
json_t *code_parts_json(const Profile *profile, const Scale *scale, const Notes *notes);

void code_parts_put_cost(json_t *object, const Scale *scale, const CodeCost *cost);
