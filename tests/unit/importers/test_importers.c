#include "../base/testing.h"
#include "formats/folded.h"
#include "formats/import_text.h"
#include "formats/line_reader.h"
#include "formats/stack_builder.h"

#include <inttypes.h>

/* A small file of each kind, and what describe() makes of it. */
static const struct {
    const char *text;
    const char *meaning;
} EXAMPLES[] = {
    /* Folded stacks. */
    {"main;a b;c_[k] 1\nmain;worker 2 4\nmain;a b;c_[k] 3\nmain;f<[T; 4]>; g -2\n 7\n",
     "*samples/count\n4: c_[k] | a b | main\n4: worker 2 | main\n-2: g | f<[T; 4]> | main\n7:\n"},
    {"a;b 1 2\na 3 0\n", "before/count *after/count\n1 2: b | a\n3 0: a\n"},
    {"a 20.4\nb 30.4\nc 7\nd 1.04e1\n", "*samples/count\n20: a\n31: b\n7: c\n10: d\n"},
    {"a 0.25\nb 0.003\na 1\n", "*samples/thousandths\n1250: a\n3: b\n"},

    /* Heaps. A block as large as the interval stands for 1 / (1 - 1/e) = 1.582 blocks. */
    {"heap profile: 1: 8 [ 3: 24] @ heapprofile\n 1: 8 [ 3: 24] @ 0x1101 0x5001\n"
     "MAPPED_LIBRARIES:\n0500-1000 r--p 0000 08:01 7 /my prog\n"
     "1000-2000 r-xp 1000 08:01 7 /my prog (deleted)\n",
     "alloc_objects/count alloc_space/bytes inuse_objects/count *inuse_space/bytes\n"
     "3 24 1 8: 1100 | 5000 bytes=8\n1000-2000@1000 /my prog\n0-ffffffffffffffff@0 \n"},
    {"heap profile: 10: 1000 [10: 1000] @ heapz_v2/100\n10: 1000 [10: 1000] @ 0x400011 0x7011\n"
     "--- Memory map: ---\n  dir=/opt\n  7000-8000: /lib/libc.so.6\n  8000-9000: /lib/libc.so.6\n"
     "  401000-402000: $dir/server (@1000) abc123\n",
     "objects/count *space/bytes\n15 1581: 400010 | 7010 bytes=100\n"
     "400000-402000@0 /opt/server\n7000-9000@0 /lib/libc.so.6\n"},
    {"heap profile: 1: 64 [2: 99] @ growthz\n1: 64 [2: 99] @ 0x2801\n"
     "MAPPED_LIBRARIES:\n3000-4000 r-xp 1000 08:01 7 /p\n",
     "objects/count *space/bytes\n1 64: 2800 bytes=64\n2000-4000@0 /p\n"},
    {"heap profile: 10: 1000 [0: 0] @ heap/200\n10: 1000 [0: 0] @ 0x11 0x21 0x31\n"
     "#\t0x20\tmain.keep+0x4\t/my src/m.go:5\n# runtime.MemStats\n# Alloc = 7\n",
     "objects/count *space/bytes\n15 1581: main.keep@/my src/m.go:5 bytes=100\n"
     "0-ffffffffffffffff@0 \n"},
    {"heap_v2/100\n  t*: 20: 2000 [0: 0]\n  t0: 20: 2000 [0: 0] main\n"
     "@ 0x7010 0x1011\n  t*: 10: 1000 [0: 0]\n  t0: 10: 1000 [0: 0]\n"
     "@ 0x1020 0x1031\n  t*: 10: 1000 [0: 0]\n  t0: 10: 1000 [0: 0]\nMAPPED_LIBRARIES:\n"
     "1000-2000 r-xp 0 08:01 7 /p\n7000-8000 r-xp 0 08:01 8 /lib/libjemalloc.so.2\n",
     "inuse_objects/count *inuse_space/bytes\n16 1582: 1010\n16 1582: 1020 | 1030\n"
     "1000-2000@0 /p\n7000-8000@0 /lib/libjemalloc.so.2\n"},

    /* Locks and threads. */
    {"--- contentionz 1 ---\ncycles/second = 2000000000\nsampling period = 10\n"
     "ms since reset = 5\n  300 2 @ 0x11 0x21\n",
     "contentions/count *delay/nanoseconds\n20 1500: 10 | 20\n0-ffffffffffffffff@0 \n"},
    {"goroutine profile: total 3\n3 @ 0x11 0x21 0x31\n"
     "# labels: {\"a\":\"x \\\"y\\\"\", \"b\":\"\\u00e9\\x41\"}\n"
     "#\t0x20\tmain.(*T).run+0x18\t\t/m.go:6\n#\t0x30\n",
     "*goroutine/count\n3: main.(*T).run@/m.go:6 | 30 a=x \"y\" b=éA\n0-ffffffffffffffff@0 \n"},
    {"--- threadz 1 ---\n--- Thread 7f01 (name: main/1) stack: ---\n  PC: 0x10 f()\n  0x10 0x21\n"
     "--- Thread 7f02 (name: pool/2) stack: ---\n  -- same as previous thread --\n",
     "*thread/count\n2: 10 | 20\n0-ffffffffffffffff@0 \n"},

    /* perf script. */
    {"pool 1 7/8 [001] 5.000001:     100 cpu-clock:u:\n"
     "\t 10 inner+0x1 (inlined)\n\t 10 f(int (*)(), char) const+0x1 (/lib/x.so (deleted))\n"
     "\t 20 [unknown] (/p)\n\t 30 [unknown] ([unknown])\n\n"
     "pool 1 7/8 [001] 5.000002:       3 page-faults:u:\n\t 40 main (/p)\n",
     "samples/count *cpu-clock/nanoseconds page-faults/count\n"
     "1 100 0: inner,f(int (*)(), char) const | 20 | [unknown] "
     "pid=7 tid=8 thread=pool 1 event=cpu-clock:u\n"
     "1 0 3: main pid=7 tid=8 thread=pool 1 event=page-faults:u\n0-0@0 /p\n0-0@0 /lib/x.so\n"},
    {"              dd    12     1.000000: cycles:k:              a0 f+0x2 (/dd)\n  dd.c:9\n"
     "              dd    12     1.500000: PERF_RECORD_EXIT(12:12):(1:1)\n"
     "              dd    12     2.000000: cycles:u:              a0 f+0x2 (/dd)\n  ??:0\n",
     "samples/count *cycles:k/count cycles:u/count\n"
     "1 1 0: f@dd.c:9 tid=12 thread=dd event=cycles:k\n"
     "1 0 1: f tid=12 thread=dd event=cycles:u\n0-0@0 /dd\n"},
    {"tmux: server  9 [000] 1.000000: sched:sched_switch: prev_comm=a 1 ==> next_prio=120\n"
     "\tffff schedule ([kernel.kallsyms])\n",
     "samples/count *sched:sched_switch/count\n"
     "1 1: schedule tid=9 thread=tmux: server event=sched:sched_switch\n"
     "0-0@0 [kernel.kallsyms]\n"},
    {"job 12 cycles:\n\t 10 f\njob cycles:\n\t 10 f\n",
     "samples/count *cycles/count\n1 1: f thread=job 12 event=cycles\n"
     "1 1: f thread=job event=cycles\n"},
    {"job 12  1550       5000 task-clock:\n\t 10 f\n\njob 12  1550       2000 task-clock:\n\t 10 "
     "f\n",
     "samples/count *task-clock/nanoseconds\n2 7000: f tid=1550 thread=job 12 event=task-clock\n"},
};

static void describe_location(const Profile *profile, const Location *location, GString *out)
{
    if (!location->lines.count)
        g_string_append_printf(out, "%" PRIx64, location->address);
    for (uint32_t i = 0; i < location->lines.count; i++) {
        Line line = profile->lines.items[location->lines.first + i];
        Function function = profile->functions.items[line.function.index];
        g_string_append_printf(out, "%s%s", i ? "," : "", profile_text(profile, function.name));
        if (line.number)
            g_string_append_printf(out, "@%s:%d", profile_text(profile, function.file),
                                   line.number);
    }
}

/* The types, with a star on the default; each sample's values, frames and labels; the mappings. */
static char *describe(const Profile *profile)
{
    GString *out = g_string_new(NULL);
    size_t width = profile->types.count;
    for (size_t i = 0; i < width; i++)
        g_string_append_printf(out, "%s%s/%s%c", i == profile->chosen ? "*" : "",
                               profile_text(profile, profile->types.items[i].name),
                               profile_text(profile, profile->types.items[i].unit),
                               i + 1 < width ? ' ' : '\n');
    const Estimate *value = profile->values.items;
    vec_each (sample, &profile->samples) {
        for (size_t i = 0; i < width; i++)
            g_string_append_printf(out, "%" PRId64 "%c", value++->value, i + 1 < width ? ' ' : ':');
        for (uint32_t i = 0; i < sample->stack.count; i++) {
            LocationId id = profile->stacks.items[sample->stack.first + i];
            const Location *location = &profile->locations.items[id.index];
            assert_true(location->mapping.index == MAPPING_NONE.index ||
                        location->mapping.index < profile->mappings.count);
            g_string_append(out, i ? " | " : " ");
            describe_location(profile, location, out);
        }
        for (uint32_t i = 0; i < sample->labels.count; i++) {
            Label label = profile->labels.items[sample->labels.first + i];
            g_string_append_printf(out, " %s=%s", profile_text(profile, label.key),
                                   profile_text(profile, label.text));
            if (!label.text.index)
                g_string_append_printf(out, "%" PRId64, label.number);
        }
        g_string_append_c(out, '\n');
    }
    vec_each (mapping, &profile->mappings)
        g_string_append_printf(out, "%" PRIx64 "-%" PRIx64 "@%" PRIx64 " %s\n", mapping->start,
                               mapping->limit, mapping->file_offset,
                               profile_text(profile, mapping->path));
    return g_string_free(out, FALSE);
}

/* The description, the error or "none". Reads from a copy that ends where the data does. */
static char *outcome(const void *data, size_t size, ImportTextOptions options)
{
    g_autofree uint8_t *copy = g_memdup2(data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) profile = import_text(copy, size, options, &error);
    assert_false(profile && error);
    return profile ? describe(profile) : g_strdup(error ? error->message : "none");
}

static void assert_bytes_give(const void *data, size_t size, const char *expected)
{
    g_autofree char *found = outcome(data, size, (ImportTextOptions){0});
    assert_string_equal(found, expected);
}

static void assert_gives(const char *text, const char *expected)
{
    assert_bytes_give(text, strlen(text), expected);
}

TEST(examples_are_read_however_they_were_saved)
{
    static const char *const LINE_ENDS[] = {"\n", "\r\n", "\r", " \t\n", "\n\n", "\n# remark 1\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(EXAMPLES); i++) {
        const char *text = EXAMPLES[i].text, *meaning = EXAMPLES[i].meaning;
        g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
        for (size_t j = 0; j < G_N_ELEMENTS(LINE_ENDS); j++) {
            g_autofree char *joined = g_strjoinv(LINE_ENDS[j], lines);
            g_autofree char *marked = g_strconcat("\xef\xbb\xbf", LINE_ENDS[j], joined, NULL);
            assert_gives(joined, meaning);
            assert_gives(marked, meaning);
        }
        assert_bytes_give(text, strlen(text) - 1, meaning);
        gsize size;
        g_autofree char *wide = g_convert(text, -1, "UTF-16", "UTF-8", NULL, &size, NULL);
        assert_bytes_give(wide, size, meaning);
    }
}

TEST(blank_lines_part_perf_samples_that_have_no_headers)
{
    assert_gives("\n\t 10 f\n\t 20 main\n\n\n\t 20 main\n\n",
                 "*samples/count\n1: f | main\n1: main\n");
}

TEST(names_in_comments_can_be_ignored)
{
    const char *text =
        "--- mutex:\ncycles/second=1000000000\n9 1 @ 0x11 0x21\n#\t0x20\tf+0x1\tm.go:2";
    g_autofree char *found = outcome(text, strlen(text), (ImportTextOptions){true});
    assert_contains(found, "\n1 9: 10 | 20\n");
}

static GString *cpu_profile(size_t word_size, bool is_big_endian)
{
    /* 0x99 is the signal handler's frame. The second record has its leaf twice. */
    static const uint8_t WORDS[] = {0, 3, 0,    250,  0,    2,    3, 0x10, 0x99, 0x21,
                                    1, 4, 0x30, 0x99, 0x30, 0x41, 0, 1,    0};
    GString *bytes = g_string_new(NULL);
    for (size_t i = 0; i < sizeof WORDS; i++) {
        char word[8] = {0};
        word[is_big_endian ? word_size - 1 : 0] = (char)WORDS[i];
        g_string_append_len(bytes, word, (gssize)word_size);
    }
    return g_string_append(bytes, "build=/b\n10-90 r-xp 00000000 08:01 7 $build/p\n");
}

TEST(cpu_profiles_are_read_in_every_kind_of_word)
{
    for (int kind = 0; kind < 4; kind++) {
        g_autoptr(GString) bytes = cpu_profile(kind & 2 ? 8 : 4, kind & 1);
        assert_bytes_give(bytes->str, bytes->len,
                          "samples/count *cpu/nanoseconds\n2 500000: 10 | 20\n1 250000: 30 | 40\n"
                          "10-90@0 /b/p\n");
    }
    g_autoptr(GString) bytes = cpu_profile(8, false);
    assert_bytes_give(bytes->str, 100,
                      "gperftools CPU profile, byte 80: the file ends inside a sample");
}

TEST(other_content_is_not_claimed)
{
    static const char *const TEXTS[] = {
        "",     "\n# only this\n",       "Dear all,\nhello\n", "{\"a\": 1}",
        "42\n", "\n\x04\x08\x01\x10 2\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(TEXTS); i++)
        assert_gives(TEXTS[i], "none");
}

TEST(flaws_are_placed_and_named)
{
    assert_gives("a;b 1\n\na;c x\n",
                 "folded stacks, line 3: expected a space and a count at the end, found 'x'");
    assert_gives("a;b\na;c 1\n",
                 "folded stacks, line 1: expected a space and a count at the end, found 'a;b'");
    assert_gives("a 9223372036854775807\nb 1\n",
                 "folded stacks, line 2: the values add up to more than 63 bits hold");
    assert_bytes_give("a 1\nb\0 2\n", 9, "folded stacks, line 2: a zero byte in the text");
    assert_gives("heap profile: 1: 8 [1: 8] @ heapprofile\n0: 8 [1: 8] @ 0x1\n",
                 "heap profile, line 2: 8 bytes are in no blocks");
    assert_gives("x profile: total 1\n1 @ 0x1 0x\x1b\n",
                 "Go count profile, line 2: expected an address, found '0x\\x1b'");
    assert_gives("heap_v2/1\n@ 0x1\n",
                 "jemalloc heap profile, line 2: the last stack has no t* row");
    assert_gives("p 1 1.000000: cycles:\n\t10 f\n\tmain\n",
                 "perf script text, line 3: expected 'ADDRESS SYMBOL (FILE)', found 'main'");
}

TEST(limits_are_exact)
{
    g_autoptr(GString) deep = g_string_new("f 1");
    g_autoptr(GString) callers = g_string_new(NULL);
    for (int i = 1; i < STACK_LIMIT_FRAMES; i++)
        g_string_append(callers, "f;");
    g_string_prepend(deep, callers->str);
    g_autoptr(Profile) profile =
        import_text((uint8_t *)deep->str, deep->len, (ImportTextOptions){0}, NULL);
    assert_int_equal(profile->stacks.count, STACK_LIMIT_FRAMES);
    assert_gives(g_string_prepend(deep, "f;")->str,
                 "folded stacks, line 1: a stack is deeper than the limit of 65536 frames");

    g_autofree char *name = g_strnfill(LINE_LIMIT_BYTES - 1, 'f');
    g_autofree char *wide = g_strconcat("a 1\n", name, " 1\n", NULL);
    assert_gives(wide, "folded stacks, line 2: longer than the limit of 16 MiB");
}

static char *refolded(const char *text)
{
    g_autoptr(Profile) profile =
        import_text((const uint8_t *)text, strlen(text), (ImportTextOptions){0}, NULL);
    char *written;
    size_t size;
    FILE *out = open_memstream(&written, &size);
    folded_write(profile, &(NodeRules){0}, out);
    fclose(out);
    return written;
}

TEST(folded_output_is_in_byte_order_and_reads_back)
{
    g_autofree char *once = refolded("a;b 1\na1;b 2\na 3\nz 1\nz -1\n;#x;[T; 2] 4\n 5\na;b 1\n");
    assert_string_equal(once, " 5\n\\x23x;[T: 2] 4\na 3\na1;b 2\na;b 2\n");
    g_autofree char *twice = refolded(once);
    assert_string_equal(twice, once);
}

static void mutate(GString *text, GRand *random)
{
    static const char *const PIECES[] = {"\n",
                                         " ",
                                         "\t",
                                         ";",
                                         ":",
                                         "-",
                                         "0",
                                         "(",
                                         ")",
                                         "\\",
                                         "\"",
                                         "#",
                                         "@",
                                         "$",
                                         "0x",
                                         "1e999",
                                         "9223372036854775807",
                                         "ffffffffffffffff",
                                         " (inlined)",
                                         "                "};
    gssize at = g_rand_int_range(random, 0, (int)text->len + 1);
    gssize size = g_rand_int_range(random, 0, 12);
    switch (g_rand_int_range(random, 0, 8)) {
    case 0:
        g_string_truncate(text, (size_t)at);
        break;
    case 1:
        text->str[at ? at - 1 : 0] = (char)g_rand_int(random);
        break;
    case 2:
    case 3:
        g_string_erase(text, at, MIN(size, (gssize)text->len - at));
        break;
    default:
        g_string_insert(text, at, PIECES[g_rand_int_range(random, 0, G_N_ELEMENTS(PIECES))]);
    }
}

/* Sanitizers make this test sharp. */
TEST(damaged_files_are_read_or_refused_with_a_place)
{
    enum {
        ROUNDS = 30000
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    int read = 0, refused = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t which = round % (G_N_ELEMENTS(EXAMPLES) + 1);
        g_autoptr(GString) text = which < G_N_ELEMENTS(EXAMPLES)
                                      ? g_string_new(EXAMPLES[which].text)
                                      : cpu_profile(8, false);
        for (int i = g_rand_int_range(random, 1, 5); i > 0; i--)
            mutate(text, random);
        g_autofree char *found = outcome(text->str, text->len, (ImportTextOptions){0});
        if (strchr(found, '\n'))
            read++;
        else if (strstr(found, ", line ") || strstr(found, ", byte "))
            refused++;
        else
            assert_string_equal(found, "none");
    }
    assert_true(read > ROUNDS / 10 && refused > ROUNDS / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(examples_are_read_however_they_were_saved),
        cmocka_unit_test(blank_lines_part_perf_samples_that_have_no_headers),
        cmocka_unit_test(names_in_comments_can_be_ignored),
        cmocka_unit_test(cpu_profiles_are_read_in_every_kind_of_word),
        cmocka_unit_test(other_content_is_not_claimed),
        cmocka_unit_test(flaws_are_placed_and_named),
        cmocka_unit_test(limits_are_exact),
        cmocka_unit_test(folded_output_is_in_byte_order_and_reads_back),
        cmocka_unit_test(damaged_files_are_read_or_refused_with_a_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
