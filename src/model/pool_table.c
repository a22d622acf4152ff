#include "model/pool_table.h"

bool pool_table_add(G_GNUC_UNUSED Recording *recording, G_GNUC_UNUSED const TraceRecord *record,
                    G_GNUC_UNUSED GError **error)
{
    return true;
}

void pool_table_free(PoolTable *table)
{
    g_free(table);
}
