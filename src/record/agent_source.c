#include "record/agent_source.h"

#include "base/units.h"
#include "channel/ring.h"
#include "channel/stamp.h"
#include "record/admission.h"
#include "record/agent_events.h"
#include "record/procfs.h"
#include "record/zone_reader.h"

#include <inttypes.h>

enum {
    RELEASE_BYTES = 64 << 10, /* room is given back in steps, to spare the shared cache line */
    SCOUT_BYTES = 512,
    AGENTS_AHEAD = 4,
    LARGE_HEAP_BLOCKS = 4096,
    MAX_TID = 1 << 22, /* the kernel's limit */
    MANY_ZONE_SLOTS = ZONE_RING_SLOTS / 64,
};
static const int64_t ALERT_NS = 2 * NS_PER_SECOND;

typedef struct Agent Agent;

typedef struct {
    Source source;
    Agent *agent;
    RingEnd ring;
    uint64_t scouted; /* a little ahead of the tail */
    LiveForecast forecast;
    uint64_t released;
    AgentEvent next;
    uint32_t cached_tid; /* that `next.thread` was found for, in this round */
    StackId slots[CHANNEL_STACK_SLOTS];
} LaneReader;

typedef struct {
    Source source;
    Agent *agent;
    ZoneReader reader;
    Thread *thread;
    uint32_t cached_tid; /* that `thread` was found for, in this round */
} ZoneSource;

typedef enum {
    AGENT_ARRIVING,
    AGENT_ADMITTED,
    AGENT_DONE
} AgentState;

struct Agent {
    Source source; /* its one event is the arrival */
    Session *session;
    const Pause *pause;
    AgentArrival arrival;
    AgentState state;
    Process *process;
    uint32_t program_number;
    int64_t earliest_ns; /* its events come after its arrival */
    VEC(LaneReader *) lanes;
    VEC(ZoneSource *) zone_rings;
    int64_t alert_until_ns; /* see agent_source_expects_zones() */
    uint64_t lost_counted[LOSS_KIND_COUNT];
    uint64_t lost_mappings; /* as last seen, and as last warned of */
    uint64_t lost_mappings_told;
    GHashTable *outer_tids; /* only in a nested PID namespace */
};

struct AgentSource {
    Session *session;
    AgentSocket *listener;
    VEC(Agent *) agents;
    Pause pause;
};

G_NO_INLINE static void give_up_on(Agent *agent)
{
    if (agent->state != AGENT_DONE)
        journal_warn(&agent->session->journal, SUBJECT_ALL,
                     "process %u overwrote the memory that it shares with the recorder: its later "
                     "allocations, frees and zones are missing",
                     agent->arrival.pid);
    agent->state = AGENT_DONE;
}

static bool is_current(const Agent *agent)
{
    return agent->state == AGENT_ADMITTED &&
           agent->process->program_number == agent->program_number;
}

static uint32_t outer_tid(Agent *agent, uint32_t tid)
{
    if (tid == agent->arrival.hello.pid)
        return agent->arrival.pid;
    if (!agent->outer_tids)
        return tid;
    uint32_t outer =
        GPOINTER_TO_UINT(g_hash_table_lookup(agent->outer_tids, GUINT_TO_POINTER(tid)));
    if (!outer) {
        outer = procfs_outer_tid(agent->arrival.pid, tid);
        outer = outer ? outer : tid;
        g_hash_table_insert(agent->outer_tids, GUINT_TO_POINTER(tid), GUINT_TO_POINTER(outer));
    }
    return outer;
}

G_NO_INLINE static Thread *find_thread(Agent *agent, uint32_t tid, int64_t time_ns)
{
    Session *session = agent->session;
    Process *process = agent->process;
    tid = outer_tid(agent, tid);
    Thread *thread = tasks_find_thread(process, tid);
    if (!thread && session->kernel_reports_tasks && !session->missed_tasks)
        thread = tasks_find_thread(process, process->pid); /* a raw clone keeps its parent's id */
    if (thread)
        return thread;

    thread = tasks_thread(&session->tasks, process, tid, time_ns);
    g_autofree char *name = procfs_thread_name(process->pid, tid);
    if (name)
        tasks_name_thread(&session->tasks, thread, name);
    return thread;
}

static void peek(LaneReader *lane)
{
    Agent *agent = lane->agent;
    const Timebase *time = &agent->session->journal.time;
    lane->source.next_ns = TIME_NEVER;

    RingStatus status = ring_peek(&lane->ring, &lane->next.header);
    if (G_LIKELY(status == RING_EVENT)) {
        int64_t time_ns = timebase_from_stamp(time, lane->next.header.stamp);
        lane->source.next_ns = MAX(time_ns, agent->earliest_ns);
        if (time_ns == TIME_NEVER && !timebase_is_plausible(time, lane->next.header.stamp))
            status = RING_CORRUPT;
    }
    if (status == RING_CORRUPT)
        give_up_on(agent);
}

static bool handle_next(LaneReader *lane)
{
    AgentEvent *event = &lane->next;
    event->time_ns = lane->source.next_ns;
    event->bytes = ring_front(&lane->ring);
    if (!event->header.tid || event->header.tid > MAX_TID)
        return false;
    if (G_UNLIKELY(event->header.tid != lane->cached_tid || event->thread->has_ended)) {
        event->thread = find_thread(lane->agent, event->header.tid, event->time_ns);
        lane->cached_tid = event->header.tid;
    }
    event->is_paused = pause_covers(lane->agent->pause, event->header.stamp);
    return agent_event_handle(lane->agent->session, event);
}

static void release(LaneReader *lane)
{
    ring_release(&lane->ring);
    lane->released = lane->ring.tail;
}

/* A large heap's table does not fit in the cache, so we ask for each entry before we need it. This
 * only hints, and so checks no more than that it stays within the ring. */
static void scout_ahead(LaneReader *lane)
{
    const RingEnd *ring = &lane->ring;
    const LiveTable *live = &lane->agent->process->heap.live;
    if (live->count < LARGE_HEAP_BLOCKS)
        return;
    uint64_t at = MAX(lane->scouted, ring->tail), end = MIN(ring->tail + SCOUT_BYTES, ring->head);
    while (at < end && (at & (ring->size - 1)) + sizeof(ChannelFree) <= ring->size) {
        const ChannelFree *event = (const ChannelFree *)(ring->bytes + (at & (ring->size - 1)));
        live_table_prefetch(live, &lane->forecast, event->address);
        at += MAX(event->event.words, 1U) * sizeof(uint64_t);
    }
    lane->scouted = at;
}

/* In exact mode nearly all of the recorder's time is spent here. */
__attribute__((flatten)) static void consume_lane(Source *source, int64_t until_ns)
{
    LaneReader *lane = (LaneReader *)source;
    if (!is_current(lane->agent)) {
        source->next_ns = TIME_NEVER;
        return;
    }
    do {
        scout_ahead(lane);
        if (!handle_next(lane)) {
            give_up_on(lane->agent);
            source->next_ns = TIME_NEVER;
            return;
        }
        ring_skip(&lane->ring, &lane->next.header);
        if (lane->ring.tail - lane->released >= RELEASE_BYTES)
            release(lane);
        peek(lane);
    } while (source->next_ns <= until_ns);
}

static void peek_zones(ZoneSource *ring)
{
    Agent *agent = ring->agent;
    int64_t time_ns;
    if (!zone_reader_peek(&ring->reader, &agent->session->journal.time, &time_ns))
        give_up_on(agent);
    ring->source.next_ns = MAX(time_ns, agent->earliest_ns);
}

static void consume_zones(Source *source, int64_t until_ns)
{
    ZoneSource *ring = (ZoneSource *)source;
    Agent *agent = ring->agent;
    uint32_t tid = ring->reader.tid;
    if (!tid || tid > MAX_TID)
        give_up_on(agent);
    if (!is_current(agent)) {
        source->next_ns = TIME_NEVER;
        return;
    }
    if (tid != ring->cached_tid || ring->thread->has_ended) {
        ring->thread = find_thread(agent, tid, source->next_ns);
        ring->cached_tid = tid;
    }
    if (!zone_reader_consume(&ring->reader, agent->session, ring->thread, agent->pause, until_ns))
        give_up_on(agent);
    else
        peek_zones(ring);
}

static void consume_arrival(Source *source, G_GNUC_UNUSED int64_t until_ns)
{
    Agent *agent = (Agent *)source;
    int64_t time_ns = source->next_ns;
    source->next_ns = TIME_NEVER;
    if (agent->state == AGENT_DONE)
        return;
    agent->process = admission_admit(agent->session, &agent->arrival, time_ns);
    agent->state = agent->process && agent->arrival.memory ? AGENT_ADMITTED : AGENT_DONE;
    if (agent->state != AGENT_ADMITTED)
        return;
    agent->program_number = agent->process->program_number;
    ChannelShape shape = agent->arrival.hello.shape;
    if (shape.zone_ring_count)
        zone_log_find_sites_in(agent->process, zone_memory_after(agent->arrival.memory, shape));
}

static void tell_of_pause(Agent *agent, bool paused)
{
    if (agent->arrival.memory)
        agent->arrival.memory->paused = paused;
}

static Agent *agent_new(AgentSource *source, const AgentArrival *arrival)
{
    Session *session = source->session;
    Agent *agent = g_new(Agent, 1);
    *agent = (Agent){.source.consume = consume_arrival,
                     .session = session,
                     .pause = &source->pause,
                     .arrival = *arrival};
    if (source->pause.end == UINT64_MAX)
        tell_of_pause(agent, true);
    if (arrival->hello.pid != arrival->pid)
        agent->outer_tids = g_hash_table_new(NULL, NULL);
    if (!timebase_is_plausible(&session->journal.time, arrival->hello.stamp))
        agent->state = AGENT_DONE;
    return agent;
}

static void agent_free(Agent *agent)
{
    agent_arrival_dismiss(&agent->arrival);
    vec_each (lane, &agent->lanes)
        g_free(*lane);
    vec_clear(&agent->lanes);
    vec_each (ring, &agent->zone_rings)
        g_free(*ring);
    vec_clear(&agent->zone_rings);
    g_clear_pointer(&agent->outer_tids, g_hash_table_unref);
    g_free(agent);
}

AgentSource *agent_source_new(Session *session, AgentSocket *listener)
{
    AgentSource *source = g_new(AgentSource, 1);
    *source = (AgentSource){.session = session, .listener = listener};
    return source;
}

void agent_source_free(AgentSource *source)
{
    vec_each (agent, &source->agents)
        agent_free(*agent);
    vec_clear(&source->agents);
    agent_socket_close(source->listener);
    g_free(source);
}

void agent_source_pause(AgentSource *source, bool paused)
{
    if (paused == (source->pause.end == UINT64_MAX))
        return;
    bool use_counter = source->session->journal.time.use_counter;
    if (paused)
        source->pause = (Pause){stamp_now(use_counter), UINT64_MAX};
    vec_each (agent, &source->agents)
        tell_of_pause(*agent, paused);
    if (!paused)
        source->pause.end = stamp_now(use_counter);
}

static void open_new_lanes(Agent *agent)
{
    ChannelShape shape = agent->arrival.hello.shape;
    uint32_t used = agent->arrival.memory->lanes_used;
    while (agent->lanes.count < MIN(used, shape.lane_count)) {
        LaneReader *lane = g_new0(LaneReader, 1);
        lane->source.consume = consume_lane;
        lane->agent = agent;
        lane->ring = ring_end(agent->arrival.memory, shape, agent->lanes.count);
        lane->next.slots = lane->slots;
        vec_push(&agent->lanes, lane);
    }
}

static double begin_zone_round(Agent *agent, Merge *merge)
{
    ChannelShape shape = agent->arrival.hello.shape;
    uint32_t used = agent->arrival.memory->zone_rings_used;
    while (agent->zone_rings.count < MIN(used, shape.zone_ring_count)) {
        ZoneSource *ring = g_new0(ZoneSource, 1);
        ring->source.consume = consume_zones;
        ring->agent = agent;
        ring->reader = zone_reader_open(agent->arrival.memory, shape, agent->zone_rings.count);
        vec_push(&agent->zone_rings, ring);
    }

    uint64_t most_slots = 0;
    vec_each (entry, &agent->zone_rings) {
        ZoneSource *ring = *entry;
        if (!zone_reader_refresh(&ring->reader))
            give_up_on(agent);
        most_slots = MAX(most_slots, ring->reader.head - ring->reader.tail);
        ring->cached_tid = 0;
        peek_zones(ring);
        merge_add(merge, &ring->source);
    }
    if (most_slots >= MANY_ZONE_SLOTS ||
        (!agent->alert_until_ns && agent->arrival.memory->uses_api))
        agent->alert_until_ns = agent->session->journal.time.horizon_ns + ALERT_NS;
    return (double)most_slots / ZONE_RING_SLOTS;
}

static double begin_round(Agent *agent, Merge *merge)
{
    if (agent->state == AGENT_ARRIVING) {
        int64_t time_ns =
            timebase_from_stamp(&agent->session->journal.time, agent->arrival.hello.stamp);
        if (time_ns == TIME_NEVER)
            return 0;
        agent->source.next_ns = time_ns;
        agent->earliest_ns = time_ns + 1;
        merge_add(merge, &agent->source);
    }
    if (!agent->arrival.memory)
        return 0;

    double fullest = begin_zone_round(agent, merge);
    open_new_lanes(agent);
    vec_each (entry, &agent->lanes) {
        LaneReader *lane = *entry;
        if (!ring_refresh(&lane->ring))
            give_up_on(agent);
        double fill = (double)(lane->ring.head - lane->ring.tail) / (double)lane->ring.size;
        fullest = MAX(fullest, fill);
        lane->cached_tid = 0;
        peek(lane);
        merge_add(merge, &lane->source);
    }
    return fullest;
}

/* Among hundreds of idle agents, a round is all misses in the cache. `index` may be out of range.
 */
static void prefetch_header(const AgentSource *source, size_t index)
{
    const ChannelHeader *memory =
        index < source->agents.count ? source->agents.items[index]->arrival.memory : NULL;
    if (memory) {
        __builtin_prefetch(memory);
        __builtin_prefetch(&memory->rings[0].head);
        __builtin_prefetch(&memory->rings[0].tail);
    }
}

double agent_source_begin_round(AgentSource *source, Merge *merge)
{
    AgentArrival arrival;
    while (agent_socket_next(source->listener, &arrival))
        vec_push(&source->agents, agent_new(source, &arrival));

    double fullest = 0;
    vec_each (agent, &source->agents) {
        prefetch_header(source, (size_t)(agent - source->agents.items) + AGENTS_AHEAD);
        double fill = begin_round(*agent, merge);
        fullest = MAX(fullest, fill);
    }
    return fullest;
}

bool agent_source_expects_zones(const AgentSource *source)
{
    vec_each (agent, &source->agents) {
        if ((*agent)->alert_until_ns > source->session->journal.time.horizon_ns)
            return true;
    }
    return false;
}

bool agent_source_has_api_users(const AgentSource *source)
{
    vec_each (agent, &source->agents) {
        if ((*agent)->alert_until_ns)
            return true;
    }
    return false;
}

static void count_lost(Agent *agent, LossKind kind, uint64_t total)
{
    /* More than this between two rounds is scribble, and would overflow sums. */
    if (total - agent->lost_counted[kind] > UINT32_MAX) {
        give_up_on(agent);
        return;
    }
    agent->session->journal.lost[kind] += total - agent->lost_counted[kind];
    agent->lost_counted[kind] = total;
}

/* Speaks at once, and again after a burst of losses if their number has doubled. */
static void warn_of_lost_mappings(Agent *agent, uint64_t total)
{
    bool is_over =
        total == agent->lost_mappings || !agent->lost_mappings_told || !is_current(agent);
    agent->lost_mappings = total;
    if (!is_over || !total || total / 2 < agent->lost_mappings_told)
        return;
    agent->lost_mappings_told = total;
    journal_warn(&agent->session->journal, SUBJECT_MEMORY,
                 "at least %" PRIu64 " calls of mmap, munmap and the like by process %u were lost: "
                 "some of its memory may be credited to the wrong place",
                 total, agent->arrival.pid);
}

static void end_round(Agent *agent)
{
    ChannelHeader *memory = agent->arrival.memory;
    count_lost(agent, LOSS_ALLOCATIONS, memory->lost_allocations);
    count_lost(agent, LOSS_FREES, memory->lost_frees);
    count_lost(agent, LOSS_CPU_SAMPLES, memory->lost_cpu_samples);
    count_lost(agent, LOSS_ZONES, memory->lost_zones);
    count_lost(agent, LOSS_ANNOTATIONS, memory->lost_annotations);
    count_lost(agent, LOSS_GC_EVENTS, memory->lost_gc_events);
    warn_of_lost_mappings(agent, memory->lost_mappings);
    if (memory->closed)
        give_up_on(agent); /* we did not close it, and the agent has stopped */
    vec_each (lane, &agent->lanes)
        release(*lane);
    vec_each (ring, &agent->zone_rings)
        zone_reader_release(&(*ring)->reader);
}

void agent_source_end_round(AgentSource *source)
{
    for (size_t i = source->agents.count; i-- > 0;) {
        prefetch_header(source, i - AGENTS_AHEAD);
        Agent *agent = source->agents.items[i];
        if (agent->state == AGENT_ADMITTED)
            end_round(agent);
        if (agent->state == AGENT_ARRIVING || is_current(agent))
            continue;
        agent_free(agent);
        source->agents.items[i] = source->agents.items[--source->agents.count];
    }
}

void agent_source_checkpoint(AgentSource *source)
{
    vec_each (agent, &source->agents) {
        vec_each (lane, &(*agent)->lanes) {
            for (StackId *slot = (*lane)->slots; slot < (*lane)->slots + CHANNEL_STACK_SLOTS;
                 slot++)
                *slot = journal_carry(&source->session->journal, *slot);
        }
    }
}
