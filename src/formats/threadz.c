/* The stack of each thread of a C++ server:
 *
 *     --- threadz 1 ---
 *     --- Thread 7f794ab90940 (name: main/14748) stack: ---
 *       PC: 0x40be31 and more addresses, on any number of lines, among any other text
 */
#include "formats/memory_map.h"
#include "formats/profiler_frames.h"
#include "formats/text_format.h"

static bool starts_thread(Slice line)
{
    return slice_eat(&line, "--- Thread ") && slice_ends_with(line, "stack: ---");
}

static bool recognises(LineReader lines)
{
    return starts_thread(lines.line) || slice_eat(&lines.line, "--- threadz ");
}

static bool starts_section(Slice line)
{
    return slice_eat(&line, "---") || memory_map_starts(line);
}

/* Leaves the reader at the line after the stack. */
static bool read_stack(LineReader *lines, StackBuilder *builder, GError **error)
{
    uint64_t leaf = 0;
    size_t seen = 0;
    bool is_repeat = false;
    while (lines_next(lines) && !starts_section(lines->line)) {
        Slice rest = lines->line;
        is_repeat |= slice_find(rest, "same as previous thread") != NULL;
        for (const char *prefix; !is_repeat && (prefix = slice_find(rest, "0x"));) {
            rest.at = prefix + 2;
            uint64_t address;
            if (!slice_eat_hex(&rest, &address))
                return lines_expected("an address", (Slice){prefix, rest.end}, error);
            if (++seen == 1)
                leaf = address;
            else if (seen == 2 && address == leaf) /* the unwinder has found the leaf too */
                continue;
            if (!builder_push_address(builder, seen == 1 ? leaf : address - 1, error))
                return false;
        }
    }
    if (is_repeat)
        builder->stack.count = 0;
    return true;
}

static bool read_threads(LineReader *lines, ImportTextOptions options G_GNUC_UNUSED,
                         StackBuilder *builder, GError **error)
{
    Profile *profile = builder->profile;
    builder_add_type(builder, "thread", "count");
    profile->period_type = profile->types.items[0];
    profile->period = 1;

    if (!starts_thread(lines->line)) {
        while (lines_next(lines) && !starts_section(lines->line))
            continue;
    }
    while (!slice_is_empty(lines->line) && !memory_map_starts(lines->line) &&
           !slice_find(lines->line, "- no stack trace for")) {
        if (!starts_thread(lines->line))
            return lines_expected("'--- Thread ID (name: NAME) stack: ---'", lines->line, error);
        if (!read_stack(lines, builder, error))
            return false;
        if (!builder->stack.count && profile->samples.count)
            profile->values.items[builder->last_sample].value++;
        else if (builder->stack.count && !builder_add_sample(builder, (int64_t[]){1}, error))
            return false;
    }
    memory_map_find_and_read(lines, builder);
    profiler_frames_mark(profile, PROFILER_FRAMES_SIGNAL);
    return true;
}

const TextFormat FORMAT_THREADZ = {"threadz profile", recognises, read_threads};
