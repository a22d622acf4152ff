#include "model/pause_times.h"

TimeSet pause_times_new(const Recording *recording)
{
    TimeSet pauses = {0};
    /* A pause that began in a missing segment shows only by its end. */
    int64_t since_ns = recording->first_segment ? 0 : TIME_NEVER;
    bool is_paused = false;
    vec_each (mark, &recording->marks) {
        if (mark->kind == MARK_PAUSE && !is_paused) {
            since_ns = mark->time_ns;
            is_paused = true;
        } else if (mark->kind == MARK_RESUME) {
            time_set_add(&pauses, since_ns, mark->time_ns);
            since_ns = TIME_NEVER;
            is_paused = false;
        }
    }
    if (is_paused)
        time_set_add(&pauses, since_ns, TIME_NEVER);
    time_set_seal(&pauses);
    return pauses;
}
