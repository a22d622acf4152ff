/* libFuzzer's entry points. It leaves the flags that begin with two dashes to us:
 *
 *   --target=NAME    required; without it, the names are listed
 *   --every-report   see fuzz_reports()
 *   --blind=FOLDER   the Nth input is made from N and the seeds in FOLDER alone, whatever the
 *                    coverage, so it is the same on any machine and after any change to sonde */
#include "fuzz.h"

#include <glob.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

typedef struct {
    const char *name;
    void (*run)(Cursor input);
    Shape shape;
} Target;

static const Target TARGETS[] = {
    {"trace", fuzz_trace, SHAPE_PARTS},
    {"events", fuzz_events, SHAPE_PARTS},
    {"eh_frame", fuzz_eh_frame, SHAPE_PARTS},
    {"pprof", fuzz_pprof, SHAPE_BINARY},
    {"folded", fuzz_folded, SHAPE_TEXT},
    {"perf_script", fuzz_perf_script, SHAPE_TEXT},
    {"jemalloc", fuzz_jemalloc, SHAPE_TEXT},
    {"gperftools_cpu", fuzz_gperftools_cpu, SHAPE_BINARY},
    {"gperftools_heap", fuzz_gperftools_heap, SHAPE_TEXT},
    {"go_legacy", fuzz_go_legacy, SHAPE_TEXT},
    {"line_table", fuzz_line_table, SHAPE_PARTS},
    {"perf_map", fuzz_perf_map, SHAPE_TEXT},
};

bool fuzz_wants_every_report;
static const Target *target;
static glob_t blind_seeds;

const char *fuzz_file(Cursor bytes)
{
    static char *path;
    static int fd;
    if (!path) {
        fd = memfd_create("input", MFD_CLOEXEC);
        path = g_strdup_printf("/proc/self/fd/%d", fd);
    }
    ssize_t size = (ssize_t)cursor_left(&bytes);
    g_assert_true(pwrite(fd, bytes.at, (size_t)size, 0) == size && ftruncate(fd, size) == 0);
    return path;
}

static void take_flag(const char *flag)
{
    const char *value = strchrnul(flag, '=') + 1;
    fuzz_wants_every_report |= g_str_equal(flag, "--every-report");
    if (g_str_has_prefix(flag, "--blind=")) {
        g_autofree char *pattern = g_build_filename(value, "*", NULL);
        g_assert_true(glob(pattern, 0, NULL, &blind_seeds) == 0);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(TARGETS); i++) {
        if (g_str_has_prefix(flag, "--target=") && g_str_equal(value, TARGETS[i].name))
            target = &TARGETS[i];
    }
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    for (int i = 1; i < *argc; i++)
        take_flag((*argv)[i]);
    if (target)
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(TARGETS); i++)
        puts(TARGETS[i].name);
    exit(*argc > 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target->run(cursor_over(data, size));
    return 0;
}

static GString *next_blind_input(void)
{
    static unsigned short random[3];
    char *seed;
    size_t size, choice = (size_t)nrand48(random) % blind_seeds.gl_pathc;
    g_assert_true(g_file_get_contents(blind_seeds.gl_pathv[choice], &seed, &size, NULL));
    GString *input = g_string_new_len(seed, (gssize)size);
    g_free(seed);
    for (long left = nrand48(random) % 3; left >= 0; left--)
        fuzz_mutate(input, target->shape, random);
    return input;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    g_autoptr(GString) input = NULL;
    unsigned short random[3] = {0, (unsigned short)seed, (unsigned short)(seed >> 16)};
    if (blind_seeds.gl_pathc) {
        input = next_blind_input();
    } else if (nrand48(random) % (target->shape == SHAPE_PARTS ? 4 : 2)) {
        input = g_string_new_len((char *)data, (gssize)size);
        fuzz_mutate(input, target->shape, random);
    } else {
        return LLVMFuzzerMutate(data, size, max_size);
    }
    size = CLAMP(input->len, 1, max_size); /* libFuzzer takes 0 for a failure */
    memcpy(data, input->str, size);
    return size;
}
