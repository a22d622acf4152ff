/* The input's parts are what agents do to their shared memory. The recorder's own code reads it in
 * rounds, and whatever that finds, the trace that it writes must be a sound one. */
#include "fuzz.h"

#include "channel/ring.h"
#include "channel/zones.h"
#include "record/agent_source.h"
#include "record/instrument.h"

#include <sys/mman.h>
#include <unistd.h>

/* The first word of a part says which agent acts, in its first byte, and in which of its lanes or
 * zone rings, in its second. The rest is as follows. */
typedef enum {
    STEP_ARRIVE,  /* a ChannelHello */
    STEP_EVENT,   /* an event, whose length and stamp are filled in */
    STEP_BYTES,   /* anything, for a lane */
    STEP_ZONE,    /* a zone's slot, whose stamp is filled in, and those that follow it */
    STEP_SITES,   /* the beginning of the table of sites */
    STEP_HEADER,  /* the beginning of the ChannelHeader */
    STEP_ROUND,   /* the seconds that pass first, in a byte */
    STEP_SEGMENT, /* after a round */
    STEP_END,     /* a thread's id, or 0 for the whole process; after a round */
    STEP_COUNT,
} Step;

enum {
    FIRST_PID = 1 << 23, /* above any real one */
    AGENT_COUNT = 2,
    STEP_NS = 1000,
};

/* The lanes are small, so that they wrap. */
static const ChannelShape SHAPE = {.lane_count = 2, .ring_bytes = 2048, .zone_ring_count = 2};

static struct Rig {
    Session session;
    AgentSource *source;
    Merge merge;
    uint64_t now_ns;
    AgentArrival arrival; /* waits for the next round, if it has memory */
    ChannelHeader *memories[AGENT_COUNT];
    VEC(ChannelHeader *) mapped;
} rig;

bool __wrap_agent_socket_next(G_GNUC_UNUSED AgentSocket *listener, AgentArrival *arrival)
{
    *arrival = rig.arrival;
    rig.arrival.memory = NULL;
    return arrival->memory;
}

void __wrap_agent_socket_close(G_GNUC_UNUSED AgentSocket *listener)
{
}

int64_t __wrap_timebase_now(G_GNUC_UNUSED const Timebase *timebase)
{
    return (int64_t)rig.now_ns;
}

bool __wrap_timebase_is_plausible(G_GNUC_UNUSED const Timebase *timebase, uint64_t stamp)
{
    return stamp < 2 * rig.now_ns;
}

static void run_round(void)
{
    Session *session = &rig.session;
    Timebase *time = &session->journal.time;
    int64_t now_ns = (int64_t)(rig.now_ns += STEP_NS);
    *time = (Timebase){.round_start_ns = time->horizon_ns,
                       .round_start_stamp = (uint64_t)time->horizon_ns,
                       .horizon_ns = now_ns,
                       .horizon_stamp = rig.now_ns,
                       .ns_per_stamp = UINT64_C(1) << 32};
    agent_source_begin_round(rig.source, &rig.merge);
    merge_run(&rig.merge, now_ns);
    agent_source_end_round(rig.source);
    tasks_sweep(&session->tasks);
    instruments_call(keep_up, session, now_ns);
    for (size_t i = 0; i < INSTRUMENT_COUNT; i++)
        bequests_expire(&session->bequests[i], now_ns);
}

static void begin_segment(void)
{
    Session *session = &rig.session;
    if (heap_log_expire_forks(&session->heap, (int64_t)rig.now_ns))
        return;
    session_end_segment(session);
    journal_flush(&session->journal, NULL);
    journal_begin_checkpoint(&session->journal);
    session_checkpoint(session);
    agent_source_checkpoint(rig.source);
    journal_end_checkpoint(&session->journal);
}

/* Takes as much of `bytes` as there is, or as fits. */
static void fill(void *into, size_t size, Cursor *bytes)
{
    cursor_read(bytes, into, MIN(size, cursor_left(bytes)));
}

/* The memory is mapped twice, because the recorder unmaps its view when it likes. */
static void arrive(size_t agent, Cursor bytes)
{
    run_round();
    size_t size = channel_file_size(SHAPE);
    ChannelHeader *ours =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ours->lanes_used = SHAPE.lane_count;
    ours->zone_rings_used = SHAPE.zone_ring_count;
    vec_push(&rig.mapped, rig.memories[agent] = ours);

    rig.arrival = (AgentArrival){.pid = FIRST_PID + (uint32_t)agent,
                                 .memory = mremap(ours, 0, size, MREMAP_MAYMOVE)};
    ChannelHello *hello = &rig.arrival.hello;
    fill(hello, sizeof *hello, &bytes);
    hello->shape = SHAPE;
    hello->stamp = rig.now_ns;
    hello->parent_pid = FIRST_PID;
}

static void write_lane(ChannelHeader *memory, size_t lane, Cursor bytes, bool is_event)
{
    RingEnd ring = ring_end(memory, SHAPE, lane);
    ring.head = ring.shared->head;
    size_t words = CLAMP((cursor_left(&bytes) + 7) / 8, 2, SHAPE.ring_bytes / 4 / 8);
    if (!ring_has_room(&ring, 2 * words * 8))
        run_round();
    ChannelEvent *event = ring_reserve(&ring, words * 8);
    fill(memset(event, 0, words * 8), words * 8, &bytes);
    if (is_event) {
        event->words = words & 0xfff;
        event->stamp = rig.now_ns += STEP_NS;
    }
    ring_publish(&ring, words);
}

static void write_zone(ZoneMemory *memory, size_t ring, Cursor bytes)
{
    ZoneSlot *slots = &memory->rings[ring][memory->ends[ring].head];
    size_t count = CLAMP(zone_slots_for(cursor_left(&bytes)), 1, 16);
    fill(slots, count * sizeof *slots, &bytes);
    slots->stamp = rig.now_ns += STEP_NS;
    memory->ends[ring].head += count;
}

static void end_task(uint32_t pid, Cursor bytes)
{
    Tasks *tasks = &rig.session.tasks;
    Process *process = tasks_find_process(tasks, pid);
    uint32_t tid = cursor_u32(&bytes);
    if (process && !tid)
        tasks_reap(tasks, pid, 0, (int64_t)rig.now_ns);
    else if (process && tasks_find_thread(process, tid))
        tasks_end_thread(tasks, tasks_find_thread(process, tid), (int64_t)rig.now_ns);
}

static void take_step(Step step, Cursor bytes)
{
    uint64_t where = cursor_u64(&bytes);
    size_t agent = where % AGENT_COUNT, ring = (where >> 8) % SHAPE.lane_count;
    ChannelHeader *memory = rig.memories[agent];
    if (step == STEP_ARRIVE) {
        arrive(agent, bytes);
    } else if (step >= STEP_ROUND) {
        if (step == STEP_ROUND && cursor_left(&bytes))
            rig.now_ns += *bytes.at * UINT64_C(1000000000);
        run_round();
        if (step == STEP_SEGMENT)
            begin_segment();
        else if (step == STEP_END)
            end_task(FIRST_PID + (uint32_t)agent, bytes);
    } else if (memory && step == STEP_ZONE) {
        write_zone(zone_memory_after(memory, SHAPE), ring, bytes);
    } else if (memory && step == STEP_SITES) {
        fill(zone_memory_after(memory, SHAPE)->sites, SHAPE.ring_bytes, &bytes);
    } else if (memory && step == STEP_HEADER) {
        fill(memory, offsetof(ChannelHeader, rings), &bytes);
    } else if (memory) {
        write_lane(memory, ring, bytes, step == STEP_EVENT);
    }
}

static void record(Cursor input, int fd)
{
    TraceSettings settings = {.command = "fuzz",
                              .recorder_version = "",
                              .stats_options = "",
                              .cpu_source = CPU_SOURCE_TIMERS,
                              .frequency_hz = 100,
                              .heap_mode = HEAP_MODE_EXACT};
    /* The first byte picks between the two ways in which script frames meet CPU samples. */
    if (cursor_left(&input) && *input.at >= STEP_COUNT)
        settings.cpu_source = CPU_SOURCE_CLOCK;
    rig = (struct Rig){0};
    session_open(&rig.session, trace_writer_new(fd, NULL), &settings, 1);
    rig.source = agent_source_new(&rig.session, NULL);
    tasks_begin_process(&rig.session.tasks, FIRST_PID, 0, 0);

    for (Part part; part_next(&input, &part);)
        take_step((Step)(part.kind % STEP_COUNT), part.bytes);
    run_round();
    session_finish(&rig.session, 0);
    g_assert_true(journal_flush(&rig.session.journal, NULL));

    agent_source_free(rig.source);
    merge_clear(&rig.merge);
    session_clear(&rig.session);
    vec_each (memory, &rig.mapped)
        munmap(*memory, channel_file_size(SHAPE));
    vec_clear(&rig.mapped);
}

void fuzz_events(Cursor input)
{
    int fd = memfd_create("trace", MFD_CLOEXEC);
    record(input, fd);
    lseek(fd, 0, SEEK_SET);
    fuzz_check_trace(fd);
    close(fd);
}
