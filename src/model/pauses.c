#include "model/pauses.h"

/* A pause that began in a missing segment shows only by its end. */
static bool starts_paused(const Recording *recording)
{
    vec_each (mark, &recording->marks) {
        if (mark->kind == MARK_PAUSE || mark->kind == MARK_RESUME)
            return recording->first_segment && mark->kind == MARK_RESUME;
    }
    return false;
}

int64_t pauses_total_ns(const Recording *recording, int64_t from_ns, int64_t to_ns)
{
    bool is_paused = starts_paused(recording);
    int64_t total_ns = 0;
    int64_t at_ns = CLAMP(recording->start_ns, from_ns, to_ns);
    vec_each (mark, &recording->marks) {
        if (mark->kind != MARK_PAUSE && mark->kind != MARK_RESUME)
            continue;
        int64_t next_ns = CLAMP(mark->time_ns, at_ns, to_ns);
        total_ns += is_paused ? next_ns - at_ns : 0;
        at_ns = next_ns;
        is_paused = mark->kind == MARK_PAUSE;
    }
    return total_ns + (is_paused ? to_ns - at_ns : 0);
}
