#include "report/ending.h"

#include <signal.h>

static UnitsText signal_name(uint32_t number)
{
    UnitsText out;
    const char *name = number < NSIG ? sigabbrev_np((int)number) : NULL;
    g_snprintf(out.text, sizeof out.text, "SIG%u", number);
    if (name)
        g_snprintf(out.text, sizeof out.text, "SIG%s", name);
    return out;
}

static Ending ending_of(const Process *process)
{
    return process && process->ending <= ENDING_SIGNAL ? process->ending : ENDING_UNKNOWN;
}

static bool is_running(const Process *process)
{
    return process && process->end_ns == TIME_NEVER;
}

FigureText ending_text(const Process *process)
{
    FigureText out;
    if (ending_of(process) == ENDING_EXIT)
        g_snprintf(out.text, sizeof out.text, "exited with status %u", process->code);
    else if (ending_of(process) == ENDING_SIGNAL)
        g_snprintf(out.text, sizeof out.text, "was killed by %s", signal_name(process->code).text);
    else if (is_running(process))
        g_strlcpy(out.text, "was still running", sizeof out.text);
    else
        g_strlcpy(out.text, process ? "ended" : "is not in the trace", sizeof out.text);
    return out;
}

json_t *ending_json(const Process *process)
{
    static const char *const HOW[] = {
        [ENDING_UNKNOWN] = "unknown", [ENDING_EXIT] = "exit", [ENDING_SIGNAL] = "signal"};
    Ending ending = ending_of(process);
    uint32_t code = process ? process->code : 0;

    json_t *json = json_object();
    json_put_text(json, "how", is_running(process) ? "running" : HOW[ending]);
    json_put(json, "status", json_integer_if(ending == ENDING_EXIT, code));
    json_put_text(json, "signal", ending == ENDING_SIGNAL ? signal_name(code).text : NULL);
    json_put(json, "signal_number", json_integer_if(ending == ENDING_SIGNAL, code));
    return json;
}
