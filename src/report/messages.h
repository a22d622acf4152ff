#pragma once

#include "report/report.h"

/* The log of the program's messages and of Sonde's. The pattern is looked for in their text. */
void report_messages(const Selection *selection, const ReportOptions *options, FILE *out);
