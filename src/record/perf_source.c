#include "record/perf_source.h"

#include "record/perf_records.h"

#include <sys/epoll.h>
#include <unistd.h>

enum {
    COMMON_BYTES = 16,
    MAX_RECORD_BYTES = 1 << 16,
    MAX_TASK_RECORD_BYTES = 4096 + 128,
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
    SampleUnwinder *unwinder;
    RingReader *readers;
    uint64_t unwrapped[MAX_RECORD_BYTES / sizeof(uint64_t)];
};

/* Every field is aligned, so none wraps around the end. */
static const uint8_t *at(const RingReader *reader, uint64_t offset)
{
    return reader->ring->bytes + ((reader->tail + offset) & (reader->ring->size - 1));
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
                          : next->header.size - (uint64_t)COMMON_BYTES;
    next->pid = *(const uint32_t *)at(reader, common);
    next->tid = *(const uint32_t *)at(reader, common + 4);
    next->time_ns = timebase_from_monotonic(&reader->owner->session->journal.time,
                                            *(const uint64_t *)at(reader, common + 8));
    reader->source.next_ns = next->time_ns;
}

static Cursor body_of_next(const RingReader *reader)
{
    const struct perf_event_header *header = &reader->next.header;
    const uint8_t *start =
        at(reader, sizeof *header + (header->type == PERF_RECORD_SAMPLE ? COMMON_BYTES : 0));
    size_t size = header->size - sizeof *header - COMMON_BYTES;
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
    if (reader->ring->holds_samples) {
        cpu->samples_lost_until_ns = until_ns;
        return;
    }
    cpu->switches_lost_until_ns = until_ns;
    session->missed_tasks = true;
    tasks_each (Process, process, session->tasks.processes) {
        tasks_each (Thread, thread, process->threads) {
            if (thread->clock.cpu == reader->ring->cpu)
                cpu_ledger_switch_out(&session->cpu, thread, reader->next.time_ns);
        }
    }
}

static void count_lost(RingReader *reader, uint64_t total)
{
    LossKind kind = reader->ring->holds_samples ? LOSS_CPU_SAMPLES : LOSS_TASK_EVENTS;
    if (total > reader->lost_counted) {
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
            perf_record_handle(owner->session, owner->unwinder, record);
        }
        reader->tail += record->header.size;
        if (reader->tail == reader->overflowed_at)
            note_overflow(reader, owner->session->journal.time.horizon_ns);
        peek(reader);
    } while (source->next_ns <= until_ns);
    __atomic_store_n(&reader->ring->control->data_tail, reader->tail, __ATOMIC_RELEASE);
}

PerfSource *perf_source_new(Session *session, PerfEvents *events, int epoll_fd)
{
    PerfSource *source = g_new0(PerfSource, 1);
    source->session = session;
    source->events = events;
    source->unwinder = sample_unwinder_new(&session->stacks, events->stack_bytes);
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
    g_free(source->unwinder);
    g_free(source->readers);
    g_free(source);
}

static bool is_full(const RingReader *reader)
{
    size_t largest = reader->ring->holds_samples ? reader->owner->events->stack_bytes + 2048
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

void perf_source_begin_round(PerfSource *source, Merge *merge)
{
    for (size_t i = 0; i < source->events->rings.count; i++) {
        RingReader *reader = &source->readers[i];
        reader->head = __atomic_load_n(&reader->ring->control->data_head, __ATOMIC_ACQUIRE);
        if (is_full(reader)) {
            reader->overflowed_at = reader->head;
            ask_for_lost(reader);
        }
        peek(reader);
        merge_add(merge, &reader->source);
    }
}
