#include "channel/ring.h"

#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum {
    EVENTS = 200000
};
static const ChannelShape SHAPE = {1, CHANNEL_MIN_RING_BYTES, 0};

static uint32_t words_of(uint64_t number)
{
    return (uint32_t)(3 + number * 7 % 41);
}

static void *write_events(void *memory)
{
    RingEnd ring = ring_end(memory, SHAPE, 0);
    for (uint64_t number = 0; number < EVENTS; number++) {
        uint32_t words = words_of(number);
        while (!ring_has_room(&ring, 2 * sizeof(uint64_t) * words))
            sched_yield();
        ChannelEvent *event = ring_reserve(&ring, sizeof(uint64_t) * words);
        *event = (ChannelEvent){.kind = EVENT_STACK, .words = words & 0xfff, .stamp = number};
        ((uint64_t *)event)[words - 1] = ~number;
        ring_publish(&ring, words);
    }
    return NULL;
}

static ChannelHeader *new_memory(void)
{
    return memset(aligned_alloc(64, channel_size(SHAPE)), 0, channel_size(SHAPE));
}

static void events_of_all_lengths_cross_threads_whole(__attribute__((unused)) void **state)
{
    ChannelHeader *memory = new_memory();
    pthread_t writer;
    pthread_create(&writer, NULL, write_events, memory);

    RingEnd ring = ring_end(memory, SHAPE, 0);
    for (uint64_t number = 0; number < EVENTS; sched_yield()) {
        assert_true(ring_refresh(&ring));
        RingStatus status;
        for (ChannelEvent event; (status = ring_peek(&ring, &event)) == RING_EVENT; number++) {
            assert_int_equal(event.stamp, number);
            assert_int_equal(((const uint64_t *)ring_front(&ring))[words_of(number) - 1], ~number);
            ring_skip(&ring, &event);
        }
        assert_int_equal(status, RING_EMPTY);
        ring_release(&ring);
    }
    pthread_join(writer, NULL);
    free(memory);
}

static void impossible_heads_and_lengths_are_refused(__attribute__((unused)) void **state)
{
    ChannelHeader *memory = new_memory();
    RingEnd ring = ring_end(memory, SHAPE, 0);
    ring.shared->head = SHAPE.ring_bytes + 8;
    assert_false(ring_refresh(&ring));
    ring.shared->head = 12;
    assert_false(ring_refresh(&ring));

    ring.shared->head = 64;
    assert_true(ring_refresh(&ring));
    ChannelEvent event;
    assert_int_equal(ring_peek(&ring, &event), RING_CORRUPT); /* padding past the head */
    for (uint32_t words = 0; words < 12; words++) {
        *(ChannelEvent *)ring.bytes = (ChannelEvent){.kind = EVENT_FREE, .words = words & 0xfff};
        assert_int_equal(ring_peek(&ring, &event),
                         words >= 2 && words <= 8 ? RING_EVENT : RING_CORRUPT);
    }
    free(memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_of_all_lengths_cross_threads_whole),
        cmocka_unit_test(impossible_heads_and_lengths_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
