#include "model/collector_table.h"

bool collector_table_add(G_GNUC_UNUSED Recording *recording,
                         G_GNUC_UNUSED const TraceRecord *record, G_GNUC_UNUSED GError **error)
{
    return true;
}

void collector_table_free(CollectorTable *table)
{
    g_free(table);
}
