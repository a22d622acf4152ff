/* Writes the detailed readings of one process, each as its difference from the one before. All
 * zeroes is a log that has written none. */
#pragma once

#include "record/audit.h"
#include "record/tasks.h"

typedef struct {
    bool has_written;
    uint32_t segment;
    uint32_t program_number;
    AbsentBlocks absent;
    ResidentMappings mappings;
} AuditLog;

/* Takes the audit's lists. */
void audit_log_write(AuditLog *log, Journal *journal, const Process *process, Audit *audit);

void audit_log_clear(AuditLog *log);
