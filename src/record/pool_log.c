/* Named pools: as heap_log.h, for each pool of each process. A reset is written as the frees of all
 * its blocks. */
#include "channel/pool_events.h"
#include "record/api_events.h"
#include "record/bequests.h"
#include "record/instrument.h"

/* No real block comes near this, and sums of many stay within 64 bits. */
#define LARGEST_BLOCK_BYTES (UINT64_C(1) << 47)

typedef struct {
    uint64_t id;
    char *name;
    StringId written_name; /* in this segment */
    LiveTable live;
    uint64_t next_serial;
    int64_t last_ns; /* of its latest event */
} Pool;

/* Those of one process, or a copy that waits for its child. */
typedef struct {
    ProcessKey process;
    VEC(Pool) list;
} Pools;

static void pools_free(void *data)
{
    Pools *pools = data;
    vec_each (pool, &pools->list) {
        g_free(pool->name);
        live_table_clear(&pool->live);
    }
    vec_clear(&pools->list);
    g_free(pools);
}

static Pools *pools_of(Process *process)
{
    if (!process->instruments[INSTRUMENT_POOLS]) {
        Pools *pools = g_new0(Pools, 1);
        pools->process = process->key;
        process->instruments[INSTRUMENT_POOLS] = pools;
    }
    return process->instruments[INSTRUMENT_POOLS];
}

static Pool *find_pool(const Pools *pools, uint64_t id)
{
    vec_each (pool, &pools->list) {
        if (pool->id == id)
            return pool;
    }
    return NULL;
}

static int64_t advance(Pool *pool, int64_t time_ns)
{
    return pool->last_ns = MAX(time_ns, pool->last_ns + 1);
}

static void write_start(Journal *journal, ProcessKey process, Pool *pool, ProcessKey parent)
{
    pool->written_name = trace_intern_string(&journal->tables, pool->name);
    journal_write(journal, TRACE_POOL_EVENT,
                  .pool_event = {process, pool->written_name, POOL_START, pool->last_ns,
                                 pool->next_serial, .inherited_from = parent});
}

static void write_free(Journal *journal, const AgentEvent *event, Pool *pool,
                       const LiveBlock *block, StackId stack)
{
    const Thread *thread = event->thread;
    journal_write(journal, TRACE_POOL_EVENT,
                  .pool_event = {thread->process->key, pool->written_name, POOL_FREE,
                                 advance(pool, event->time_ns), block->serial, thread->key,
                                 .stack = stack});
}

static void write_block(Journal *journal, ProcessKey process, const Pool *pool, PoolAction action,
                        const LiveBlock *block)
{
    journal_write(journal, TRACE_POOL_EVENT,
                  .pool_event = {process, pool->written_name, action, block->time_ns, block->serial,
                                 block->thread, block->stack, block->size_bytes,
                                 .tid = action == POOL_CARRIED ? block->tid : 0});
}

/* NULL if the event is malformed. */
static Pool *find_or_start(Journal *journal, const AgentEvent *event, uint64_t id)
{
    Pools *pools = pools_of(event->thread->process);
    Pool *pool = find_pool(pools, id);
    if (pool)
        return pool;
    ApiText name;
    if (pools->list.count >= CHANNEL_MAX_POOLS ||
        !api_event_text(event, sizeof(ChannelPoolAllocate), &name))
        return NULL;
    /* The trace knows a pool by its name alone. */
    vec_each (known, &pools->list) {
        if (g_str_equal(known->name, name.text))
            return known;
    }

    int64_t start_ns = MAX(event->time_ns, event->thread->process->program_start_ns + 1);
    vec_push(&pools->list, (Pool){id, g_strdup(name.text), .next_serial = 1, .last_ns = start_ns});
    write_start(journal, pools->process, vec_last(&pools->list), (ProcessKey){0});
    return vec_last(&pools->list);
}

static bool on_allocate(Journal *journal, const AgentEvent *event)
{
    ChannelPoolAllocate facts;
    Pool *pool = agent_event_copy(event, &facts, sizeof facts)
                     ? find_or_start(journal, event, facts.pool)
                     : NULL;
    if (!pool || !facts.address || event->is_paused)
        return pool != NULL;
    if (facts.size_bytes >= LARGEST_BLOCK_BYTES) {
        journal_warn(journal, SUBJECT_HEAP, "blocks of impossible size in pool '%s' are left out",
                     pool->name);
        return true;
    }

    const Thread *thread = event->thread;
    LiveBlock *block = live_table_claim(&pool->live, facts.address);
    if (block->address) /* the program never told of its end */
        write_free(journal, event, pool, block, (StackId){0});
    *block = (LiveBlock){.address = facts.address,
                         .serial = pool->next_serial++,
                         .size_bytes = facts.size_bytes,
                         .time_ns = advance(pool, event->time_ns),
                         .stack = api_event_stack(journal, event),
                         .thread = thread->key,
                         .tid = thread->tid};
    write_block(journal, thread->process->key, pool, POOL_ALLOCATE, block);
    return true;
}

static bool on_free(Journal *journal, const AgentEvent *event)
{
    ChannelPoolFree facts;
    if (!agent_event_copy(event, &facts, sizeof facts))
        return false;
    Pool *pool = find_pool(pools_of(event->thread->process), facts.pool);
    if (!pool)
        return true;

    StackId stack = api_event_stack(journal, event);
    LiveBlock removed;
    if (event->header.kind == EVENT_POOL_RESET) {
        vec_each (block, &pool->live.blocks) {
            if (block->address)
                write_free(journal, event, pool, block, stack);
        }
        live_table_clear(&pool->live);
    } else if (facts.address && live_table_remove(&pool->live, facts.address, &removed)) {
        write_free(journal, event, pool, &removed, stack);
    }
    return true;
}

static bool on_excess(Journal *journal, const AgentEvent *event)
{
    ApiText name;
    if (!api_event_text(event, sizeof(ChannelPoolAllocate), &name))
        return false;
    journal_warn(journal, SUBJECT_HEAP,
                 "a process can have %d pools: '%s' and any later ones are not recorded",
                 CHANNEL_MAX_POOLS, name.text);
    return true;
}

static bool bequeath(Session *session, const AgentEvent *event)
{
    Pools *pools = pools_of(event->thread->process), *estate = g_new0(Pools, 1);
    estate->process = pools->process;
    vec_each (pool, &pools->list) {
        advance(pool, event->time_ns);
        Pool copy = *pool;
        copy.name = g_strdup(pool->name);
        copy.live = live_table_copy(&pool->live);
        vec_push(&estate->list, copy);
    }
    return bequests_leave(&session->bequests[INSTRUMENT_POOLS], event, estate);
}

/* A pool that an earlier fork handler has used in the child has started empty, and stays so. */
static void inherit(Session *session, const AgentEvent *event)
{
    Pools *estate = bequests_claim(&session->bequests[INSTRUMENT_POOLS], event);
    if (!estate)
        return;
    Pools *pools = pools_of(event->thread->process);
    vec_each (pool, &estate->list) {
        if (find_pool(pools, pool->id) || pools->list.count >= CHANNEL_MAX_POOLS)
            continue;
        write_start(&session->journal, pools->process, pool, estate->process);
        vec_push(&pools->list, *pool);
        *pool = (Pool){0};
    }
    pools_free(estate);
}

static bool handle(Session *session, const AgentEvent *event)
{
    switch (event->header.kind) {
    case EVENT_POOL_DECLARE:
    case EVENT_POOL_ALLOCATE:
        return on_allocate(&session->journal, event);
    case EVENT_POOL_FREE:
    case EVENT_POOL_RESET:
        return on_free(&session->journal, event);
    case EVENT_POOL_EXCESS:
        return on_excess(&session->journal, event);
    case EVENT_POOLS_BEQUEATHED:
        return bequeath(session, event);
    case EVENT_POOLS_INHERITED:
        inherit(session, event);
        return true;
    default:
        return false;
    }
}

static void carry_stacks(Journal *journal, const Pools *pools)
{
    vec_each (pool, &pools->list) {
        vec_each (block, &pool->live.blocks) {
            if (block->address)
                block->stack = journal_carry(journal, block->stack);
        }
    }
}

static int by_serial(const void *a, const void *b)
{
    return COMPARE((*(LiveBlock *const *)a)->serial, (*(LiveBlock *const *)b)->serial);
}

static void write_carried(Journal *journal, ProcessKey process, Pool *pool)
{
    VEC(LiveBlock *) blocks = {0};
    vec_each (block, &pool->live.blocks) {
        if (block->address)
            vec_push(&blocks, block);
    }
    vec_sort(&blocks, by_serial);
    write_start(journal, process, pool, (ProcessKey){0});
    vec_each (block, &blocks)
        write_block(journal, process, pool, POOL_CARRIED, *block);
    vec_clear(&blocks);
}

static void checkpoint(Session *session)
{
    const Bequests *bequests = &session->bequests[INSTRUMENT_POOLS];
    vec_each (bequest, &bequests->waiting)
        carry_stacks(&session->journal, bequest->estate);
    tasks_each (Process, process, session->tasks.processes) {
        const Pools *pools = process->instruments[INSTRUMENT_POOLS];
        if (!pools)
            continue;
        carry_stacks(&session->journal, pools);
        vec_each (pool, &pools->list)
            write_carried(&session->journal, process->key, pool);
    }
}

static void end_program(G_GNUC_UNUSED Session *session, Process *process)
{
    g_clear_pointer(&process->instruments[INSTRUMENT_POOLS], pools_free);
}

const Instrument POOL_INSTRUMENT = {
    .handle = handle,
    .checkpoint = checkpoint,
    .end_program = end_program,
    .free_estate = pools_free,
};
