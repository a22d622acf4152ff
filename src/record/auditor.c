#include "record/auditor.h"

struct Auditor {
    Tasks *tasks;
    const TraceSettings *settings;
};

Auditor *auditor_new(Tasks *tasks, const TraceSettings *settings)
{
    return g_memdup2(&(Auditor){tasks, settings}, sizeof(Auditor));
}

void auditor_free(Auditor *auditor)
{
    g_free(auditor);
}

void auditor_run(G_GNUC_UNUSED Auditor *auditor, G_GNUC_UNUSED bool is_due)
{
}

void auditor_demand(G_GNUC_UNUSED Auditor *auditor)
{
}

bool auditor_is_satisfied(G_GNUC_UNUSED const Auditor *auditor)
{
    return true;
}
