/* Decides when a segment ends, and whether the next one begins a new file; writes its checkpoint,
 * and deletes the files that are no longer wanted. */
#pragma once

#include "record/pump.h"

/* For output_open(). */
const char *rotation_series_kind(const RecordOptions *options);

/* Once the program has started: bounds what earlier runs have left. */
void rotation_begin(Pump *pump);

/* Called after each round. If a series cannot be written, it tries a new file from time to time. */
void rotation_run(Pump *pump);
