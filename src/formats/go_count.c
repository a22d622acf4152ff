/* Go's goroutine and threadcreate profiles, and those that a program defines, with debug=1:
 *
 *     NAME profile: total COUNT
 *     COUNT @ ADDRESS…
 */
#include "formats/address_row.h"
#include "formats/memory_map.h"
#include "formats/profiler_frames.h"

static bool parse_header(Slice line, Slice *name, int64_t *total)
{
    *name = slice_eat_word(&line);
    return slice_eat(&line, "profile: total") && slice_to_integer(line, total);
}

static bool recognises(LineReader lines)
{
    Slice name;
    int64_t total;
    return parse_header(lines.line, &name, &total);
}

static bool read_counts(LineReader *lines, ImportTextOptions options, StackBuilder *builder,
                        GError **error)
{
    Profile *profile = builder->profile;
    Slice name;
    int64_t total = 0;
    parse_header(lines->line, &name, &total);
    builder_add_type(builder, profile_text(profile, builder_text(builder, name)), "count");
    profile->period_type = profile->types.items[0];
    profile->period = 1;

    while (lines_next(lines)) {
        Slice rest = lines->line;
        if (slice_eat(&rest, "---") || memory_map_starts(rest))
            break;
        int64_t count;
        if (!slice_eat_integer(&rest, &count) || !slice_eat(&rest, "@"))
            return lines_expected("'COUNT @ ADDRESS…'", lines->line, error);
        if (!address_row_add(lines, rest, &count, options, builder, error))
            return false;
    }
    int64_t found = profile_total(profile).value;
    if (found != total)
        notes_add(&profile->notes,
                  "The profile's first line counts %" G_GINT64_FORMAT
                  ", but its stacks add up to %" G_GINT64_FORMAT ".",
                  total, found);
    memory_map_find_and_read(lines, builder);
    profiler_frames_mark(profile, PROFILER_FRAMES_SIGNAL);
    return true;
}

const TextFormat FORMAT_GO_COUNT = {"Go count profile", recognises, read_counts};
