/* The contention profiles of C++ servers, and Go's mutex and block profiles:
 *
 *     --- mutex:
 *     NAME=VALUE
 *     CYCLES COUNT @ ADDRESS…
 */
#include "formats/address_row.h"
#include "formats/memory_map.h"
#include "formats/profiler_frames.h"

static bool recognises(LineReader lines)
{
    return slice_eat(&lines.line, "--- contentionz ") || slice_eat(&lines.line, "--- mutex:") ||
           slice_eat(&lines.line, "--- contention:");
}

static bool read_setting(Slice line, Profile *profile, int64_t *cycles_per_second, GError **error)
{
    Slice rest = line;
    int64_t duration_ms = profile->duration_ns / 1000000, discarded = 0;
    int64_t *value = slice_eat(&rest, "cycles/second")       ? cycles_per_second
                     : slice_eat(&rest, "sampling period")   ? &profile->period
                     : slice_eat(&rest, "ms since reset")    ? &duration_ms
                     : slice_eat(&rest, "discarded samples") ? &discarded
                                                             : NULL;
    if (!value || !slice_eat(&rest, "="))
        return lines_expected("cycles/second, sampling period, ms since reset or discarded samples",
                              line, error);
    if (!slice_to_integer(rest, value) ||
        __builtin_mul_overflow(duration_ms, 1000000, &profile->duration_ns))
        return lines_expected("a number", rest, error);
    if (discarded)
        notes_add(&profile->notes, "The profiler discarded %" G_GINT64_FORMAT " samples.",
                  discarded);
    return true;
}

static bool read_contention(LineReader *lines, ImportTextOptions options, StackBuilder *builder,
                            GError **error)
{
    Profile *profile = builder->profile;
    profile->period_type = builder_value_type(builder, "contentions", "count");
    profile->period = 1;
    builder_add_type(builder, "contentions", "count");
    builder_add_type(builder, "delay", "nanoseconds");

    int64_t cycles_per_second = 0;
    while (lines_next(lines) && slice_find(lines->line, "=")) {
        if (!read_setting(lines->line, profile, &cycles_per_second, error))
            return false;
    }
    bool has_clock = profile->period > 0 && cycles_per_second > 0;
    for (; !slice_is_empty(lines->line); lines_next(lines)) {
        Slice rest = lines->line;
        if (slice_eat(&rest, "---") || memory_map_starts(rest))
            break;
        int64_t delay, count;
        if (!slice_eat_integer(&rest, &delay) || !slice_eat_integer(&rest, &count) ||
            !slice_eat(&rest, "@") ||
            __builtin_mul_overflow(count, MAX(profile->period, 1), &count))
            return lines_expected("'CYCLES COUNT @ ADDRESS…'", lines->line, error);
        if (has_clock)
            delay = builder_truncate((double)delay * (double)profile->period /
                                     ((double)cycles_per_second / 1e9));
        if (!address_row_add(lines, rest, (int64_t[]){count, delay}, options, builder, error))
            return false;
    }
    if (!has_clock && profile->samples.count)
        notes_add(&profile->notes, "The profile lacks its clock rate or sampling period, so each "
                                   "cycle of delay is shown as a nanosecond.");
    memory_map_find_and_read(lines, builder);
    profiler_frames_mark(profile, PROFILER_FRAMES_LOCK);
    return true;
}

const TextFormat FORMAT_CONTENTION = {"contention profile", recognises, read_contention};
