/* What a parser lets through must be safe to report on. */
#pragma once

#include "fuzz.h"
#include "model/recording.h"

/* Makes every report under --every-report, and otherwise one that the input's hash picks. Takes
 * over the recording. Without one, the input is a file that is read as the command line would. */
void fuzz_reports(Cursor input, Recording *recording);
