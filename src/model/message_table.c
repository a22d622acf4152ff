#include "model/message_table.h"

bool message_table_add(G_GNUC_UNUSED Recording *recording, G_GNUC_UNUSED const TraceRecord *record,
                       G_GNUC_UNUSED GError **error)
{
    return true;
}

void message_table_free(MessageTable *table)
{
    g_free(table);
}
