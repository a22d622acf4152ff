#include "model/zone_table.h"

bool zone_table_add(G_GNUC_UNUSED Recording *recording, G_GNUC_UNUSED const TraceRecord *record,
                    G_GNUC_UNUSED GError **error)
{
    return true;
}

void zone_table_free(ZoneTable *table)
{
    g_free(table);
}
