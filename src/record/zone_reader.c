#include "record/zone_reader.h"

#include "channel/ring.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    RELEASE_SLOTS = 4096, /* room is given back in steps, to spare the shared cache line */
    SUPPLY_FACTOR = 4,
};

ZoneReader zone_reader_open(ChannelHeader *header, ChannelShape shape, size_t ring)
{
    ZoneMemory *memory = zone_memory_after(header, shape);
    return (ZoneReader){.ends = &memory->ends[ring], .slots = memory->rings[ring]};
}

/* A new page would cost the writer as much as the zones that fill it. So while a busy ring is on
 * its first lap, we have the kernel make pages ahead, and the writer has only to map them. */
static void supply_pages(ZoneReader *reader)
{
    if (reader->supplied == ZONE_RING_SLOTS ||
        reader->head < MAX(reader->supplied / 2, ZONE_BUSY_SLOTS / 2))
        return;
    uint64_t first = MIN(MAX(reader->head, reader->supplied), ZONE_RING_SLOTS);
    reader->supplied = MIN(SUPPLY_FACTOR * reader->head, ZONE_RING_SLOTS);
    char *start = (char *)(reader->slots + first),
         *end = (char *)(reader->slots + reader->supplied);
    start -= (uintptr_t)start % (size_t)getpagesize();
    madvise(start, (size_t)(end - start), MADV_POPULATE_READ);
}

bool zone_reader_refresh(ZoneReader *reader)
{
    uint64_t head = atomic_load_explicit(&reader->ends->head, memory_order_acquire);
    if (head - reader->tail > ZONE_RING_SLOTS)
        return false;
    reader->head = head;
    supply_pages(reader);
    return true;
}

void zone_reader_release(ZoneReader *reader)
{
    if (reader->tail == reader->released)
        return;
    atomic_store_explicit(&reader->ends->tail, reader->tail, memory_order_release);
    reader->released = reader->tail;
}

static ZoneSlot slot_at(const ZoneSlot *slots, uint64_t position)
{
    const volatile ZoneSlot *slot = &slots[position % ZONE_RING_SLOTS];
    return (ZoneSlot){slot->word, slot->stamp};
}

bool zone_reader_peek(ZoneReader *reader, const Timebase *time, int64_t *next_ns)
{
    *next_ns = TIME_NEVER;
    for (; reader->tail != reader->head; reader->tail += 2) {
        ZoneSlot slot = slot_at(reader->slots, reader->tail);
        if (zone_kind(slot.word) != ZONE_OWNER) {
            *next_ns = timebase_from_stamp(time, slot.stamp);
            return *next_ns != TIME_NEVER || timebase_is_plausible(time, slot.stamp);
        }
        if (reader->head - reader->tail < 2)
            return false;
        reader->tid = (uint32_t)slot_at(reader->slots, reader->tail + 1).word; /* its number */
    }
    return true;
}

static bool consume_one(ZoneReader *reader, Session *session, Thread *thread, const Pause *pause)
{
    ZoneSlot slot = slot_at(reader->slots, reader->tail++);
    size_t size = zone_detail_bytes(slot.word), count = zone_slots_for(size);
    ZoneNews news = {slot.word, timebase_from_stamp(&session->journal.time, slot.stamp),
                     pause_covers(pause, slot.stamp), .text = "", .file = ""};
    if (size > ZONE_MAX_DETAIL_BYTES || count > reader->head - reader->tail ||
        news.time_ns == TIME_NEVER)
        return false;

    ZoneSlot detail[ZONE_MAX_DETAIL_BYTES / sizeof(ZoneSlot) + 1];
    for (size_t i = 0; i < count; i++)
        detail[i] = slot_at(reader->slots, reader->tail++);
    ZoneTexts texts;
    if (zone_kind(slot.word) > ZONE_BEGIN && !zone_log_read_detail(detail, size, &texts, &news))
        return false;
    return zone_log_add(session, thread, &news);
}

/* Copies the leading begins and ends. A pause is left to consume_one(). */
static size_t gather(const ZoneReader *reader, const Timebase *shared_time, const Pause *pause,
                     int64_t until_ns, ZoneEdge edges[ZONE_RUN_LENGTH])
{
    const Timebase time = *shared_time;
    const ZoneSlot *const slots = reader->slots;
    const uint64_t tail = reader->tail;
    const size_t most = MIN(reader->head - tail, ZONE_RUN_LENGTH);
    const uint64_t stop = slot_at(slots, tail).stamp < pause->end ? pause->start : UINT64_MAX;
    size_t count = 0;
    for (; count < most; count++) {
        __builtin_prefetch((const char *)&slots[(tail + count) % ZONE_RING_SLOTS] +
                           RING_PREFETCH_BYTES);
        ZoneSlot slot = slot_at(slots, tail + count);
        int64_t time_ns = timebase_from_stamp(&time, slot.stamp);
        if (zone_kind(slot.word) > ZONE_BEGIN || time_ns > until_ns || slot.stamp >= stop)
            break;
        edges[count] = (ZoneEdge){slot.word, time_ns};
    }
    return count;
}

bool zone_reader_consume(ZoneReader *reader, Session *session, Thread *thread, const Pause *pause,
                         int64_t until_ns)
{
    if (reader->tail - reader->released >= RELEASE_SLOTS)
        zone_reader_release(reader);
    ZoneEdge edges[ZONE_RUN_LENGTH];
    size_t count = gather(reader, &session->journal.time, pause, until_ns, edges);
    if (!count)
        return consume_one(reader, session, thread, pause);
    reader->tail += count;
    return zone_log_add_run(session, thread, edges, count);
}
