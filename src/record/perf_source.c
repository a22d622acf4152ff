#include "record/perf_source.h"

#include "record/perf_records.h"

#include <sys/epoll.h>
#include <unistd.h>

enum {
    TASK_COMMON_BYTES = 16,
    SAMPLE_COMMON_BYTES = 24,
    MAX_RECORD_BYTES = 1 << 16,
    MAX_TASK_RECORD_BYTES = 4096 + 128,

    /* A stack at a switch costs the program and us some 10 µs. A program that switches more often
     * than this allows gets a rest from them, in which looks from outside still see its waits. */
    SWITCH_WINDOW_NS = 100 * NS_PER_MS,
    SWITCH_SAMPLES_IN_WINDOW = 300,
    SWITCH_REST_NS = NS_PER_SECOND,
    FRUGAL_STRETCH = 20, /* of windows and rests alike */
};

typedef struct {
    Source source;
    PerfSource *owner;
    const PerfRing *ring;
    uint64_t head;
    uint64_t tail;
    uint64_t overflowed_at; /* the last head after which the kernel had no room */
    uint64_t lost_noticed;  /* the sum of the kernel's notices */
    uint64_t lost_counted;
    PerfRecord next;
} RingReader;

struct PerfSource {
    Session *session;
    PerfEvents *events;
    bool is_frugal;
    int64_t window_end_ns;
    unsigned switch_samples; /* in this window */
    bool is_resting;
    RingReader *readers;
    uint64_t unwrapped[MAX_RECORD_BYTES / sizeof(uint64_t)];
};

/* Every field is aligned, so none wraps around the end. */
static const uint8_t *at(const RingReader *reader, uint64_t offset)
{
    return reader->ring->bytes + ((reader->tail + offset) & (reader->ring->size - 1));
}

static size_t common_bytes(const RingReader *reader)
{
    return reader->ring->kind == RING_TASKS ? TASK_COMMON_BYTES : SAMPLE_COMMON_BYTES;
}

static void peek(RingReader *reader)
{
    if (reader->tail == reader->head) {
        reader->source.next_ns = TIME_NEVER;
        return;
    }
    PerfRecord *next = &reader->next;
    memcpy(&next->header, at(reader, 0), sizeof next->header);
    uint64_t common = next->header.type == PERF_RECORD_SAMPLE
                          ? sizeof next->header
                          : next->header.size - common_bytes(reader);
    next->pid = *(const uint32_t *)at(reader, common);
    next->tid = *(const uint32_t *)at(reader, common + 4);
    next->time_ns = timebase_from_monotonic(&reader->owner->session->journal.time,
                                            *(const uint64_t *)at(reader, common + 8));
    if (reader->ring->kind != RING_TASKS)
        next->event_id = *(const uint64_t *)at(reader, common + 16);
    reader->source.next_ns = next->time_ns;
}

static Cursor body_of_next(const RingReader *reader)
{
    const struct perf_event_header *header = &reader->next.header;
    const uint8_t *start = at(
        reader, sizeof *header + (header->type == PERF_RECORD_SAMPLE ? common_bytes(reader) : 0));
    size_t size = header->size - sizeof *header - common_bytes(reader);
    size_t to_end = (size_t)(reader->ring->bytes + reader->ring->size - start);
    if (size <= to_end)
        return cursor_over(start, size);

    uint8_t *copy = (uint8_t *)reader->owner->unwrapped;
    memcpy(copy, start, to_end);
    memcpy(copy + to_end, reader->ring->bytes, size - to_end);
    return cursor_over(copy, size);
}

/* The kernel's own notice comes only with its next record, by when the time in between would have
 * been taken for something else. */
static void note_overflow(RingReader *reader, int64_t until_ns)
{
    Session *session = reader->owner->session;
    CpuState *cpu = &session->cpu.cpus.items[reader->ring->cpu];
    if (reader->ring->kind == RING_SWITCH_SAMPLES)
        return;
    if (reader->ring->kind == RING_CPU_SAMPLES) {
        cpu->samples_lost_until_ns = until_ns;
        return;
    }
    cpu->switches_lost_until_ns = until_ns;
    session->missed_tasks = true;
    tasks_each (Process, process, session->tasks.processes) {
        tasks_each (Thread, thread, process->threads) {
            if (thread->clock.cpu == reader->ring->cpu)
                cpu_ledger_switch_out(&session->cpu, thread, reader->next.time_ns);
            wait_log_end(&session->waits, thread, reader->next.time_ns);
        }
    }
}

static void count_lost(RingReader *reader, uint64_t total)
{
    LossKind kind = reader->ring->kind == RING_TASKS ? LOSS_TASK_EVENTS : LOSS_CPU_SAMPLES;
    if (reader->ring->kind != RING_SWITCH_SAMPLES && total > reader->lost_counted) {
        reader->owner->session->journal.lost[kind] += total - reader->lost_counted;
        reader->lost_counted = total;
    }
}

static void consume(Source *source, int64_t until_ns)
{
    RingReader *reader = (RingReader *)source;
    PerfSource *owner = reader->owner;
    do {
        PerfRecord *record = &reader->next;
        record->body = body_of_next(reader);
        if (record->header.type == PERF_RECORD_LOST) {
            cursor_u64(&record->body); /* the event's id */
            reader->lost_noticed += cursor_u64(&record->body);
            count_lost(reader, reader->lost_noticed);
        } else {
            perf_record_handle(owner->session, record);
            owner->switch_samples += reader->ring->kind == RING_SWITCH_SAMPLES;
        }
        reader->tail += record->header.size;
        if (reader->tail == reader->overflowed_at)
            note_overflow(reader, owner->session->journal.time.horizon_ns);
        peek(reader);
    } while (source->next_ns <= until_ns);
    __atomic_store_n(&reader->ring->control->data_tail, reader->tail, __ATOMIC_RELEASE);
}

PerfSource *perf_source_new(Session *session, PerfEvents *events, bool is_frugal, int epoll_fd)
{
    PerfSource *source = g_new0(PerfSource, 1);
    source->session = session;
    source->events = events;
    source->is_frugal = is_frugal;
    source->readers = g_new(RingReader, events->rings.count);
    for (size_t i = 0; i < events->rings.count; i++) {
        const PerfRing *ring = &events->rings.items[i];
        source->readers[i] = (RingReader){
            .source.consume = consume, .owner = source, .ring = ring, .next.ring = ring};
        /* Edge-triggered, because an event whose tasks are all gone stays ready for ever. */
        epoll_ctl(epoll_fd, EPOLL_CTL_ADD, ring->fd,
                  &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    }
    return source;
}

void perf_source_free(PerfSource *source)
{
    perf_events_free(source->events);
    g_free(source->readers);
    g_free(source);
}

void perf_source_pause(PerfSource *source, bool paused)
{
    perf_events_sample(source->events, !paused);
}

static bool is_full(const RingReader *reader)
{
    size_t largest = reader->ring->kind != RING_TASKS ? reader->owner->events->stack_bytes + 2048
                                                      : MAX_TASK_RECORD_BYTES;
    return reader->head - reader->tail + largest >= reader->ring->size;
}

/* A program that ends while the ring is full never gets its notice written, so we also ask. */
static void ask_for_lost(RingReader *reader)
{
    struct {
        uint64_t value;
        uint64_t lost;
    } counts;
    if (read(reader->ring->fd, &counts, sizeof counts) == sizeof counts)
        count_lost(reader, counts.lost);
}

static void keep_switch_budget(PerfSource *source)
{
    int64_t now_ns = source->session->journal.time.horizon_ns;
    int64_t stretch = source->is_frugal ? FRUGAL_STRETCH : 1;
    if (!source->is_resting && source->switch_samples >= SWITCH_SAMPLES_IN_WINDOW) {
        perf_events_sample_switches(source->events, false);
        source->is_resting = true;
        source->window_end_ns = now_ns + stretch * SWITCH_REST_NS;
    } else if (now_ns >= source->window_end_ns) {
        if (source->is_resting)
            perf_events_sample_switches(source->events, true);
        source->is_resting = false;
        source->switch_samples = 0;
        source->window_end_ns = now_ns + stretch * SWITCH_WINDOW_NS;
    }
}

void perf_source_begin_round(PerfSource *source, Merge *merge)
{
    for (size_t i = 0; i < source->events->rings.count; i++) {
        RingReader *reader = &source->readers[i];
        reader->head = __atomic_load_n(&reader->ring->control->data_head, __ATOMIC_ACQUIRE);
        if (is_full(reader)) {
            reader->overflowed_at = reader->head;
            ask_for_lost(reader);
            if (reader->ring->kind == RING_SWITCH_SAMPLES)
                source->switch_samples = SWITCH_SAMPLES_IN_WINDOW;
        }
        peek(reader);
        merge_add(merge, &reader->source);
    }
    if (!source->session->is_paused)
        keep_switch_budget(source);
}
