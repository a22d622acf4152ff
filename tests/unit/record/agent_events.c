#include "fixture.h"

#include "record/agent_events.h"

enum {
    ADDRESS = 0x1000,
    OTHER_TID = FIXTURE_PID + 1
};

static bool deliver(Fixture *fixture, uint32_t tid, ChannelEvent header, const void *bytes)
{
    static StackId slots[CHANNEL_STACK_SLOTS];
    /* A copy of the exact size, so that AddressSanitizer sees any read beyond it. */
    g_autofree uint8_t *copy = g_memdup2(bytes, header.words * sizeof(uint64_t));
    Thread *thread = tasks_thread(&fixture->session.tasks, fixture->thread->process, tid, 0);
    return agent_event_handle(&fixture->session,
                              &(AgentEvent){header, copy, 0, thread, slots, false});
}

static void heap_event(Fixture *fixture, uint32_t tid, uint8_t kind, uint64_t address)
{
    ChannelAllocate event = {{.kind = kind, .words = sizeof event / 8}, address, 1, 0};
    assert_true(deliver(fixture, tid, event.event, &event));
}

/* The heap's log as text: "+1" allocates block 1, and "-1" frees it. */
static void assert_log(Fixture *fixture, const char *expected)
{
    fixture_read_back(fixture);
    g_autoptr(GString) log = g_string_new(NULL);
    vec_each (record, &fixture->records) {
        if (record->kind == TRACE_HEAP_EVENTS)
            g_string_append_printf(log, "%c%d", record->heap_event.is_free ? '-' : '+',
                                   (int)record->heap_event.serial);
    }
    assert_string_equal(log->str, expected);
}

static void an_address_reused_during_a_realloc_stays_live(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = fixture_new(CPU_SOURCE_NONE);
    heap_event(fixture, FIXTURE_PID, EVENT_ALLOCATE, ADDRESS);
    heap_event(fixture, FIXTURE_PID, EVENT_RESIZE, ADDRESS);
    heap_event(fixture, OTHER_TID, EVENT_ALLOCATE, ADDRESS);
    heap_event(fixture, FIXTURE_PID, EVENT_ALLOCATE, 2 * ADDRESS);
    heap_event(fixture, FIXTURE_PID, EVENT_FREE, ADDRESS);
    assert_log(fixture, "+1+2-1+3-2");
}

static void a_failed_realloc_changes_nothing(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = fixture_new(CPU_SOURCE_NONE);
    heap_event(fixture, FIXTURE_PID, EVENT_ALLOCATE, ADDRESS);
    heap_event(fixture, FIXTURE_PID, EVENT_RESIZE, ADDRESS);
    heap_event(fixture, FIXTURE_PID, EVENT_RESIZE_FAILED, ADDRESS);
    assert_log(fixture, "+1");
    heap_event(fixture, OTHER_TID, EVENT_FREE, ADDRESS);
    assert_log(fixture, "+1-1");
}

static void mapping_event(Fixture *fixture, uint32_t tid, uint8_t kind, uint64_t start,
                          uint64_t call_stamp, ChannelBacking backing)
{
    ChannelMapping event = {{.kind = kind, .words = sizeof event / 8},
                            start,
                            start + ADDRESS,
                            call_stamp,
                            CHANNEL_OWNER_PROGRAM,
                            backing};
    assert_true(deliver(fixture, tid, event.event, &event));
}

static void an_address_reused_during_an_mremap_stays_mapped(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = fixture_new(CPU_SOURCE_NONE);
    mapping_event(fixture, FIXTURE_PID, EVENT_MAP, ADDRESS, 1, CHANNEL_BACKING_FILE);
    mapping_event(fixture, FIXTURE_PID, EVENT_REMAP_FROM, ADDRESS, 2, 0);
    mapping_event(fixture, OTHER_TID, EVENT_MAP, ADDRESS, 4, CHANNEL_BACKING_SHARED);
    mapping_event(fixture, FIXTURE_PID, EVENT_UNMAP, ADDRESS, 3, 0);
    mapping_event(fixture, FIXTURE_PID, EVENT_REMAP, 2 * ADDRESS, 5, 0);

    Regions regions = {0};
    region_map_list(&fixture->thread->process->heap.regions, &regions);
    assert_int_equal(regions.count, 2);
    assert_int_equal(regions.items[0].backing, BACKING_SHARED);
    assert_int_equal(regions.items[1].backing, BACKING_FILE);
    vec_clear(&regions);
}

static void any_bytes_leave_a_valid_trace(G_GNUC_UNUSED void **state)
{
    enum {
        ROUNDS = 50000,
        MAX_WORDS = 24
    };
    g_autoptr(Fixture) fixture = fixture_new(CPU_SOURCE_TIMERS);
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int accepted = 0;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t words[MAX_WORDS];
        for (int i = 0; i < MAX_WORDS; i++) {
            uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
            words[i] = bits >> g_rand_int_range(random, 0, 64);
        }
        ChannelEvent header = {.kind = g_rand_int(random) & 0xf,
                               .words = (2 + g_rand_int(random) % (MAX_WORDS - 1)) & 0xfff,
                               .slot = g_rand_int(random) & 0xfff};
        accepted += deliver(fixture, FIXTURE_PID, header, words);
    }
    assert_in_range(accepted, ROUNDS / 10, ROUNDS / 2);
    fixture_read_back(fixture);
}

/* Small numbers, so that events often name the same pool, block or fork. */
static void any_annotation_or_pool_event_leaves_a_valid_trace(G_GNUC_UNUSED void **state)
{
    enum {
        ROUNDS = 20000,
        MAX_WORDS = 8,
        KINDS = 8
    };
    g_autoptr(Fixture) fixture = fixture_new(CPU_SOURCE_TIMERS);
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t words[MAX_WORDS];
        for (int i = 0; i < MAX_WORDS; i++)
            words[i] = g_rand_int(random) % 8 ? g_rand_int(random) % 8 : UINT64_MAX;
        uint32_t first = round % 2 ? EVENT_FIRST_ANNOTATION : EVENT_FIRST_POOL;
        ChannelEvent header = {.kind = (first + g_rand_int(random) % KINDS) & 0xff,
                               .words = (2 + g_rand_int(random) % (MAX_WORDS - 1)) & 0xfff};
        deliver(fixture, FIXTURE_PID, header, words);
    }
    fixture_read_back(fixture);
    size_t counts[TRACE_KIND_LIMIT] = {0};
    vec_each (record, &fixture->records)
        counts[record->kind]++;
    assert_true(counts[TRACE_MESSAGE] && counts[TRACE_LABEL] && counts[TRACE_POOL_EVENT]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_reused_during_a_realloc_stays_live),
        cmocka_unit_test(a_failed_realloc_changes_nothing),
        cmocka_unit_test(an_address_reused_during_an_mremap_stays_mapped),
        cmocka_unit_test(any_bytes_leave_a_valid_trace),
        cmocka_unit_test(any_annotation_or_pool_event_leaves_a_valid_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
