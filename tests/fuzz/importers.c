/* The input is a file in a foreign format. */
#include "reports.h"

#include "formats/gperftools_cpu.h"
#include "formats/gzip.h"
#include "formats/pprof.h"
#include "formats/text_format.h"

/* A report takes twenty times as long as the parser does. */
enum {
    REPORTED_ONE_IN = 16
};

static Slice as_slice(Cursor input)
{
    return (Slice){(const char *)input.at, (const char *)input.end};
}

static bool is_in(const TextFormat *format, Cursor input)
{
    LineReader lines = lines_over(as_slice(input));
    return lines_next(&lines) && format->recognises(lines);
}

static void import_if(bool is_wanted, Cursor input)
{
    if (!is_wanted)
        return;
    /* A file is read into a larger buffer, where ASan would miss a read just past its end. */
    Profile *profile = import_text(input.at, cursor_left(&input), (ImportTextOptions){0}, NULL);
    if (!profile)
        return;
    profile_free(profile);
    if (fuzz_picks(input, REPORTED_ONE_IN))
        fuzz_reports(input, NULL);
}

void fuzz_pprof(Cursor input)
{
    Profile *profile = pprof_read(input, 1 << 20, NULL);
    if ((profile || gzip_has_magic(input)) && fuzz_picks(input, REPORTED_ONE_IN / 4))
        fuzz_reports(input, NULL);
    g_clear_pointer(&profile, profile_free);
}

void fuzz_folded(Cursor input)
{
    import_if(is_in(&FORMAT_FOLDED, input), input);
}

void fuzz_perf_script(Cursor input)
{
    import_if(is_in(&FORMAT_PERF_SCRIPT, input), input);
}

void fuzz_jemalloc(Cursor input)
{
    import_if(is_in(&FORMAT_JEMALLOC, input), input);
}

void fuzz_gperftools_cpu(Cursor input)
{
    import_if(gperftools_cpu_recognises(as_slice(input)), input);
}

/* Go's heap profiles are in this format too. */
void fuzz_gperftools_heap(Cursor input)
{
    import_if(is_in(&FORMAT_HEAP, input), input);
}

void fuzz_go_legacy(Cursor input)
{
    import_if(is_in(&FORMAT_CONTENTION, input) || is_in(&FORMAT_GO_COUNT, input) ||
                  is_in(&FORMAT_THREADZ, input),
              input);
}
