/* Source and instructions as JSON. Each function fills an empty object. */
#pragma once

#include "model/code_assembly.h"
#include "model/code_listing.h"
#include "report/json.h"
#include "report/scale.h"

/* Its array "lines" has an item for each of the routine's. */
void code_json_put_routine(const CodeRoutine *routine, const Scale *scale, json_t *object);

/* Its array "instructions" has an item for each of the body's. */
void code_json_put_body(const CodeAssembly *assembly, const CodeBody *body, const Scale *scale,
                        json_t *object);
