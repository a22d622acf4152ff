/* How a process ended. `process` may be NULL, for one that the trace does not have. */
#pragma once

#include "model/recording.h"
#include "report/json.h"
#include "report/print.h"

/* "exited with status 0", "was killed by SIGSEGV" and so on. */
FigureText ending_text(const Process *process);

json_t *ending_json(const Process *process);
