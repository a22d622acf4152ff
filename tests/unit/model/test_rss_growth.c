/* What `summary` says of the shape and the cause of growth, and where it must say less. */
#include "script.h"

#include "model/rss_growth.h"

#define S NS_PER_SECOND

enum {
    COARSE_BYTES = 4 * MIB,
    SMALL_BYTES = 64, /* a sample of this size stands for an interval, and has as much error */
};

static void read_cheaply(Script *script, uint64_t anonymous_mib, uint64_t shared_mib)
{
    script_write(script, TRACE_MEMORY,
                 .memory = {{1},
                            ++script->now_ns,
                            anonymous_mib * MIB,
                            .shared_bytes = shared_mib * MIB,
                            .thread_count = 1});
}

static void read_fully(Script *script, TraceLedger ledger)
{
    ledger.rss_bytes =
        ledger.heap_live_bytes + ledger.heap_free_bytes + ledger.mapped_bytes + ledger.stacks_bytes;
    read_cheaply(script, ledger.rss_bytes / MIB, 0);
    script_ledger(script, 1, ledger);
}

/* As the recorder would, with so many small samples live. */
static void read_sampled(Script *script, uint64_t heap_mib, uint64_t samples)
{
    uint64_t live_bytes = MIN(samples * COARSE_BYTES, heap_mib * MIB);
    read_fully(script,
               (TraceLedger){.heap_live_bytes = live_bytes,
                             .heap_free_bytes = heap_mib * MIB - live_bytes,
                             .heap_error_bytes = (uint64_t)(sqrt((double)samples) * COARSE_BYTES)});
}

static void allocate(Script *script, const char *path, int count, uint64_t size_bytes)
{
    for (int i = 0; i < count; i++)
        script_allocate(script, 1, path, size_bytes);
}

/* Moves on to the next of the seconds 1 to 10, and returns it; or 0 once they are over. */
static uint64_t next_second(Script *script)
{
    script->now_ns = (script->now_ns / S + 1) * S;
    return script->now_ns <= 10 * S ? (uint64_t)(script->now_ns / S) : 0;
}

/* The caller frees it. */
static char *summarise(Script *script)
{
    script->now_ns = 10 * S + S / 2;
    script_end(script);
    return script_report(report_summary, script_read(script, NULL), false);
}

static void assert_lacks(const char *text, const char *part)
{
    if (strstr(text, part))
        fail_msg("\"%s\" is in:\n%s", part, text);
}

TEST(blocks_that_replace_others_are_no_gain)
{
    g_autoptr(Script) script = script_new(0);
    uint64_t entry = script_allocate(script, 1, "main;refresh", 60 * MIB);
    for (uint64_t second; (second = next_second(script));) {
        script_release(script, 1, entry);
        entry = script_allocate(script, 1, "main;refresh", 60 * MIB);
        script_allocate(script, 1, "main;forget", 3 * MIB);
        read_fully(script, (TraceLedger){.heap_live_bytes = (60 + 3 * second) * MIB});
    }
    g_autofree char *text = summarise(script);
    assert_contains(text, "through live heap blocks\n          24.00MiB  was allocated by forget");
}

TEST(mappings_that_replace_others_are_no_gain)
{
    g_autoptr(Script) script = script_new(0);
    for (uint64_t second; (second = next_second(script));) {
        uint64_t now_ns = (uint64_t)script->now_ns;
        if (second > 1)
            script_map(script, 1, "main;swap_table", (TraceMapping){.serial = 2 * second - 2});
        script_map(script, 1, "main;swap_table",
                   (TraceMapping){2 * second, 60 * MIB, 60 * MIB, .mapped_ns = now_ns});
        script_map(script, 1, "main;add_log",
                   (TraceMapping){2 * second + 1, 3 * MIB, 3 * MIB, .mapped_ns = now_ns});
        read_fully(script, (TraceLedger){.mapped_bytes = (60 + 3 * second) * MIB});
    }
    g_autofree char *text = summarise(script);
    assert_contains(text, " 24.00MiB  was mapped (mmap) by add_log");
}

TEST(old_fragmentation_does_not_take_the_blame_for_new)
{
    g_autoptr(Script) script = script_new(0);
    for (uint64_t second; (second = next_second(script));) {
        script_pin(script, "main;load", 60 * MIB, 0, 0);
        script_pin(script, "main;serve", 3 * second * MIB, 0, 0);
        read_fully(script, (TraceLedger){.heap_free_bytes = (60 + 3 * second) * MIB});
    }
    g_autofree char *text = summarise(script);
    assert_contains(text, " 30.00MiB  is free, but pinned by blocks from serve");
}

TEST(a_move_within_the_heap_is_no_growth)
{
    g_autoptr(Script) script = script_new(0);
    for (uint64_t second; (second = next_second(script));) {
        script_allocate(script, 1, "main;reuse", 5 * MIB);
        read_fully(script, (TraceLedger){.heap_live_bytes = 5 * second * MIB,
                                         .heap_free_bytes = (50 - 5 * second) * MIB,
                                         .stacks_bytes = 3 * second * MIB});
    }
    g_autofree char *text = summarise(script);
    assert_contains(text, "through thread stacks\n  look for threads that ended");
}

/* A heap that gains so much each second, and no sample with it. */
static char *summarise_unsampled(uint64_t gain_mib)
{
    g_autoptr(Script) script = script_new(COARSE_BYTES);
    allocate(script, "main;load", 2, SMALL_BYTES);
    for (uint64_t second; (second = next_second(script));)
        read_sampled(script, 8 + gain_mib * second, 2);
    return summarise(script);
}

TEST(growth_that_escaped_the_samples_is_not_called_free_memory)
{
    g_autofree char *text = summarise_unsampled(2);
    assert_contains(text, "through the heap\n  the samples cannot tell");
    assert_contains(text, "too few to rule one out behind the 16.00MiB of growth");
    assert_contains(text, "sonde record --heap-interval=256KiB");
    assert_contains(text, "mostly the heap, live or free");
    assert_lacks(text, "the allocator holds");
    assert_lacks(text, "much more than the live heap");
}

TEST(free_memory_far_beyond_the_error_is_named)
{
    g_autofree char *text = summarise_unsampled(10);
    assert_contains(text, "through free memory that the allocator holds");
    assert_contains(text, "Leaks: none found; sampling hides one under about 64.00MiB");
}

TEST(the_chance_gain_of_a_sampled_cache_is_not_blamed)
{
    g_autoptr(Script) script = script_new(COARSE_BYTES);
    allocate(script, "main;refresh", 10, SMALL_BYTES);
    for (uint64_t second; (second = next_second(script));) {
        if (second == 6) {
            for (uint64_t serial = 0; serial < 10; serial++)
                script_release(script, 1, serial);
            allocate(script, "main;refresh", 16, SMALL_BYTES);
        }
        read_sampled(script, 50 + 3 * second, second < 6 ? 10 : 16);
    }
    g_autofree char *text = summarise(script);
    assert_contains(text, "through the heap\n");
    assert_lacks(text, "was allocated by");
}

static void assert_shape(const int mib[10], const char *expected)
{
    g_autoptr(Script) script = script_new(0);
    for (uint64_t second; (second = next_second(script));)
        read_fully(script, (TraceLedger){.mapped_bytes = (uint64_t)mib[second - 1] * MIB});
    g_autofree char *text = summarise(script);
    if (expected)
        assert_contains(text, expected);
    else
        assert_lacks(text, "Growth:");
}

TEST(a_spike_is_neither_a_plateau_nor_growth)
{
    assert_shape((int[]){10, 20, 30, 40, 50, 60, 130, 80, 90, 100},
                 "kept growing from 20.00MiB to 100.00MiB");
    assert_shape((int[]){10, 20, 30, 40, 50, 60, 70, 80, 170, 100},
                 "kept growing from 20.00MiB to 100.00MiB");
    assert_shape((int[]){10, 120, 30, 40, 50, 60, 70, 80, 90, 100}, "kept growing from 30.00MiB");
    assert_shape((int[]){10, 20, 40, 60, 60, 60, 60, 60, 110, 60},
                 "levelled off, from 20.00MiB to 60.00MiB");
    assert_shape((int[]){50, 50, 50, 50, 50, 50, 50, 50, 110, 50}, NULL);
}

TEST(a_reading_on_the_way_up_a_spike_is_part_of_it)
{
    g_autoptr(Script) script = script_new(0);
    for (uint64_t second; (second = next_second(script));) {
        read_fully(script, (TraceLedger){.mapped_bytes = (second == 6 ? 100 : 10 * second) * MIB});
        if (second == 6)
            script_ledger(script, 1,
                          (TraceLedger){.rss_bytes = 130 * MIB, .mapped_bytes = 130 * MIB});
    }
    g_autofree char *text = summarise(script);
    assert_contains(text, "kept growing from 20.00MiB to 100.00MiB in 8.00s");
}

TEST(a_site_is_given_no_more_than_the_heap_gained_if_the_rest_is_chance)
{
    g_autoptr(Script) script = script_new(COARSE_BYTES);
    for (uint64_t second; (second = next_second(script));) {
        allocate(script, "main;forget", 1, SMALL_BYTES);
        read_sampled(script, 20 + 2 * second, second);
    }
    g_autofree char *text = summarise(script);
    assert_contains(text, " 16.00MiB  ±11.31MiB was allocated by forget");
}

TEST(swings_on_a_plateau_are_no_growth)
{
    assert_shape((int[]){10, 30, 60, 90, 70, 90, 70, 90, 70, 90}, "levelled off");
    assert_shape((int[]){10, 30, 50, 70, 70, 90, 70, 70, 70, 90}, "levelled off");
    assert_shape((int[]){10, 30, 50, 70, 80, 90, 90, 70, 90, 90}, "levelled off");
}

/* The only ledger is from before the rise. */
static char *summarise_unread(uint64_t block_mib, uint64_t anonymous_mib, uint64_t shared_mib)
{
    g_autoptr(Script) script = script_new(0);
    for (uint64_t second; (second = next_second(script));) {
        if (block_mib)
            script_allocate(script, 1, "main;keep", block_mib * MIB);
        if (second == 1)
            read_fully(script, (TraceLedger){.stacks_bytes = 10 * MIB});
        else
            read_cheaply(script, 10 + anonymous_mib * second, shared_mib * second);
    }
    return summarise(script);
}

TEST(without_a_ledger_the_counters_and_the_blocks_tell_what_they_can)
{
    g_autofree char *blocks = summarise_unread(5, 5, 0);
    assert_contains(blocks, "through live heap blocks\n          40.00MiB  was allocated by keep");

    g_autofree char *shared = summarise_unread(0, 0, 5);
    assert_contains(shared, "through shared memory\n  no detailed reading spans it: record for");

    g_autofree char *no_blocks = summarise_unread(0, 5, 0);
    assert_contains(no_blocks, "through anonymous memory");
    g_autofree char *untouched_blocks = summarise_unread(100, 5, 0);
    assert_contains(untouched_blocks, "through anonymous memory");
    assert_lacks(untouched_blocks, "was allocated by");
}

TEST(a_site_is_given_with_its_own_span_if_the_ledgers_end_early)
{
    g_autoptr(Script) script = script_new(0);
    for (uint64_t second; (second = next_second(script));) {
        script_allocate(script, 1, "main;forget", 5 * MIB);
        if (second <= 7)
            read_fully(script, (TraceLedger){.heap_live_bytes = 5 * second * MIB});
        else
            read_cheaply(script, 5 * second, 0);
    }
    g_autofree char *text = summarise(script);
    assert_contains(text, "from 10.00MiB to 50.00MiB");
    assert_contains(text, "25.00MiB  was allocated by forget");
    assert_contains(text, "from 2.00s to 7.00s, while RSS gained 25.00MiB");
}

TEST(a_heap_that_is_freed_on_the_way_out_points_to_the_range_before)
{
    g_autoptr(Script) script = script_new(0);
    uint64_t first = script->next_serial[1];
    for (uint64_t second; (second = next_second(script));) {
        allocate(script, "main;gather", 5, MIB);
        read_fully(script, (TraceLedger){.heap_live_bytes = 5 * second * MIB});
    }
    script->now_ns = 10 * S + S / 4;
    for (uint64_t serial = first; serial < script->next_serial[1]; serial++)
        script_release(script, 1, serial);
    g_autofree char *text = summarise(script);
    assert_contains(text, "grew until it was freed: see Growth\n  more: sonde leaks --to=10000ms");
    g_autofree char *leaks = script_report(report_leaks, script->recording, false);
    assert_contains(leaks, "The heap was 50.00MiB at its peak");
}

TEST(two_readings_and_one_sample_are_called_too_few)
{
    g_autoptr(Script) script = script_new(0);
    for (uint64_t second; (second = next_second(script));) {
        if (second % 5 == 1)
            read_fully(script, (TraceLedger){.mapped_bytes = 20 * MIB});
        if (second == 3)
            script_sample(script, 1, "main;chance", S);
    }
    g_autofree char *text = summarise(script);
    assert_contains(text, "too few readings to tell if it grows");
    assert_contains(text, "of one core, in too few samples to say where");
}

TEST(a_site_without_a_name_is_given_with_a_caller_that_has_one)
{
    g_autoptr(Script) script = script_new(0);
    allocate(script, "main;load;db+0x10", 1, 60 * MIB);
    for (uint64_t second; (second = next_second(script));) {
        allocate(script, "main;insert;db+0x20;db+0x10", 3, MIB);
        read_fully(script, (TraceLedger){.heap_live_bytes = (60 + 3 * second) * MIB});
    }
    g_autofree char *text = summarise(script);
    assert_contains(text, "such as under insert\n  more: sonde memory");
    assert_contains(text, "such as under insert\n  more: sonde leaks");
}

TEST(a_late_range_has_no_start_up_of_its_own)
{
    g_autoptr(Script) script = script_new(0);
    for (uint64_t second; (second = next_second(script));) {
        if (second % 3 == 1)
            read_fully(script, (TraceLedger){.mapped_bytes = 10 * second * MIB});
    }
    script_end(script);
    g_autoptr(Selection) selection =
        selection_new(script_read(script, NULL), &RANGE(4 * S, TIME_NEVER), NULL);
    RssGrowth growth = rss_growth_find(selection, selection->recording->processes.items);
    assert_int_equal(growth.rise, RISE_ONGOING);
    assert_int_equal(growth.from.rss_bytes, 40 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_that_replace_others_are_no_gain),
        cmocka_unit_test(mappings_that_replace_others_are_no_gain),
        cmocka_unit_test(old_fragmentation_does_not_take_the_blame_for_new),
        cmocka_unit_test(a_move_within_the_heap_is_no_growth),
        cmocka_unit_test(growth_that_escaped_the_samples_is_not_called_free_memory),
        cmocka_unit_test(free_memory_far_beyond_the_error_is_named),
        cmocka_unit_test(the_chance_gain_of_a_sampled_cache_is_not_blamed),
        cmocka_unit_test(a_spike_is_neither_a_plateau_nor_growth),
        cmocka_unit_test(a_reading_on_the_way_up_a_spike_is_part_of_it),
        cmocka_unit_test(a_site_is_given_no_more_than_the_heap_gained_if_the_rest_is_chance),
        cmocka_unit_test(swings_on_a_plateau_are_no_growth),
        cmocka_unit_test(without_a_ledger_the_counters_and_the_blocks_tell_what_they_can),
        cmocka_unit_test(a_site_is_given_with_its_own_span_if_the_ledgers_end_early),
        cmocka_unit_test(a_heap_that_is_freed_on_the_way_out_points_to_the_range_before),
        cmocka_unit_test(two_readings_and_one_sample_are_called_too_few),
        cmocka_unit_test(a_site_without_a_name_is_given_with_a_caller_that_has_one),
        cmocka_unit_test(a_late_range_has_no_start_up_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
