#include "record/audit_log.h"

/* Writes the items of `now` that are new or for which `differs`, an expression in `old` and `new`,
 * holds; and a bare serial number for each of `before` that is gone. */
#define WRITE_CHANGES(journal, kind, member, before, now, differs)                       \
    for (size_t i = 0, k = 0; i < (before)->count || k < (now)->count;) {                \
        __typeof__((now)->items) old = i < (before)->count ? &(before)->items[i] : NULL; \
        __typeof__((now)->items) new = k < (now)->count ? &(now)->items[k] : NULL;       \
        int order = old && new ? COMPARE(old->serial, new->serial) : old ? -1 : 1;       \
        if (order < 0)                                                                   \
            journal_write(journal, kind, .member = {.serial = old->serial});             \
        else if (order > 0 || (differs))                                                 \
            journal_write(journal, kind, .member = *new);                                \
        i += order <= 0;                                                                 \
        k += order >= 0;                                                                 \
    }

void audit_log_write(AuditLog *log, Journal *journal, const Process *process, Audit *audit)
{
    audit->ledger.starts_afresh = !log->has_written || log->segment != journal->segment ||
                                  log->program_number != process->program_number;
    if (audit->ledger.starts_afresh)
        audit_log_clear(log);

    WRITE_CHANGES(journal, TRACE_BLOCK_ABSENT, block_absent, &log->absent, &audit->absent,
                  old->absent_bytes != new->absent_bytes)
    WRITE_CHANGES(journal, TRACE_MAPPING, mapping, &log->mappings, &audit->mappings,
                  old->size_bytes != new->size_bytes || old->resident_bytes != new->resident_bytes)
    vec_each (pin, &audit->pins)
        journal_write(journal, TRACE_PIN, .pin = *pin);
    journal_write(journal, TRACE_LEDGER, .ledger = audit->ledger);

    audit_log_clear(log);
    *log =
        (AuditLog){true, journal->segment, process->program_number, audit->absent, audit->mappings};
    audit->absent = (AbsentBlocks){0};
    audit->mappings = (ResidentMappings){0};
}

void audit_log_clear(AuditLog *log)
{
    vec_clear(&log->absent);
    vec_clear(&log->mappings);
}
