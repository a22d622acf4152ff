#include "record/zone_state.h"

/* Nothing tells us of a fiber's end, so beyond this many we forget those that are idle. */
enum {
    MANY_FIBERS = 1 << 16
};

struct ZoneEstate {
    ZoneTrack own;
    VEC(ZoneTrack) fibers;
    uint64_t current_address;
};

static void free_fiber(void *fiber)
{
    zone_track_clear(fiber);
    g_free(fiber);
}

ProcessZones *zone_state_of_process(Process *process)
{
    ProcessZones *zones = process->instruments[INSTRUMENT_ZONES];
    if (!zones) {
        process->instruments[INSTRUMENT_ZONES] = zones = g_new0(ProcessZones, 1);
        zones->fibers = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_fiber);
    }
    return zones;
}

ThreadZones *zone_state_of_thread(Thread *thread)
{
    ThreadZones *zones = thread->instruments[INSTRUMENT_ZONES];
    if (!zones) {
        zone_state_of_process(thread->process);
        thread->instruments[INSTRUMENT_ZONES] = zones = g_new0(ThreadZones, 1);
        zones->current = &zones->own;
        zones->own.runner_count = 1;
    }
    return zones;
}

void zone_state_end_thread(Thread *thread)
{
    ThreadZones *zones = g_steal_pointer(&thread->instruments[INSTRUMENT_ZONES]);
    if (!zones)
        return;
    zones->current->runner_count--;
    zone_track_clear(&zones->own);
    g_free(zones->held);
    g_free(zones);
}

void zone_state_end_program(Process *process)
{
    ProcessZones *zones = g_steal_pointer(&process->instruments[INSTRUMENT_ZONES]);
    if (!zones)
        return;
    tasks_each (Thread, thread, process->threads)
        zone_state_end_thread(thread);
    g_hash_table_unref(zones->fibers);
    vec_clear(&zones->sites);
    g_free(zones);
}

static gboolean is_idle(G_GNUC_UNUSED void *address, void *value, G_GNUC_UNUSED void *context)
{
    const ZoneTrack *fiber = value;
    return !fiber->open.count && !fiber->runner_count;
}

static ZoneTrack *find_fiber(ProcessZones *zones, uint64_t address)
{
    ZoneTrack *fiber = g_hash_table_lookup(zones->fibers, &address);
    if (fiber)
        return fiber;
    if (g_hash_table_size(zones->fibers) >= MAX(MANY_FIBERS, 2 * zones->fibers_kept)) {
        g_hash_table_foreach_remove(zones->fibers, is_idle, NULL);
        zones->fibers_kept = g_hash_table_size(zones->fibers);
    }
    fiber = g_new(ZoneTrack, 1);
    zones->fiber_count = zones->fiber_count % UINT32_MAX + 1; /* 0 is a thread's own track */
    *fiber = (ZoneTrack){.fiber = zones->fiber_count, .address = address};
    g_hash_table_insert(zones->fibers, &fiber->address, fiber);
    return fiber;
}

static void write_fiber(Journal *journal, const Thread *thread, const ZoneTrack *track,
                        int64_t time_ns)
{
    StringId name =
        track->name ? trace_intern_string(&journal->tables, track->name) : (StringId){0};
    journal_write(journal, TRACE_FIBER, .fiber = {thread->key, time_ns, track->fiber, name});
}

void zone_state_enter_fiber(Journal *journal, Thread *thread, uint64_t address, const char *name,
                            int64_t time_ns)
{
    ThreadZones *zones = zone_state_of_thread(thread);
    ZoneTrack *track =
        address ? find_fiber(zone_state_of_process(thread->process), address) : &zones->own;
    if (address && *name && g_strcmp0(track->name, name) != 0) {
        g_free(track->name);
        track->name = g_strdup(name);
    }
    zones->current->runner_count--;
    zones->current = track;
    track->runner_count++;
    track->last_tid = thread->tid;
    write_fiber(journal, thread, track, time_ns);
}

ZoneEstate *zone_estate_new(Thread *thread)
{
    const ThreadZones *zones = zone_state_of_thread(thread);
    ZoneEstate *estate = g_new(ZoneEstate, 1);
    *estate =
        (ZoneEstate){zone_track_copy(&zones->own), .current_address = zones->current->address};
    tasks_each (ZoneTrack, fiber, zone_state_of_process(thread->process)->fibers) {
        /* One that another thread is running does not live on. */
        if (fiber == zones->current || (fiber->open.count && !fiber->runner_count))
            vec_push(&estate->fibers, zone_track_copy(fiber));
    }
    return estate;
}

void zone_estate_free(void *pointer)
{
    ZoneEstate *estate = pointer;
    zone_track_clear(&estate->own);
    vec_each (fiber, &estate->fibers)
        zone_track_clear(fiber);
    vec_clear(&estate->fibers);
    g_free(estate);
}

static void take_over(ZoneTrack *heir, ZoneTrack *copy)
{
    ZoneTrack old = *heir;
    *heir = *copy;
    heir->fiber = old.fiber;
    heir->runner_count = old.runner_count;
    heir->last_ns = old.last_ns;
    *copy = old;
}

void zone_estate_inherit(ZoneEstate *estate, Journal *journal, Thread *thread, int64_t time_ns,
                         bool is_paused)
{
    /* A handler that ran before ours may have begun zones, and those are in the trace already. */
    ZoneTrack *own = &zone_state_of_thread(thread)->own;
    if (!own->open.count) {
        take_over(own, &estate->own);
        zone_track_resume(own, journal, thread, time_ns, is_paused);
    }
    vec_each (copy, &estate->fibers) {
        ZoneTrack *fiber = find_fiber(zone_state_of_process(thread->process), copy->address);
        if (fiber->open.count)
            continue;
        take_over(fiber, copy);
        zone_track_resume(fiber, journal, thread, time_ns, is_paused);
    }
    if (estate->current_address)
        zone_state_enter_fiber(journal, thread, estate->current_address, "", time_ns);
}

void zone_state_checkpoint(Journal *journal, Process *process)
{
    ProcessZones *zones = process->instruments[INSTRUMENT_ZONES];
    if (!zones)
        return;
    vec_each (site, &zones->sites)
        site->frame = (FrameId){0};

    const Thread *any = NULL;
    tasks_each (Thread, thread, process->threads) {
        any = thread;
        const ThreadZones *state = thread->instruments[INSTRUMENT_ZONES];
        if (!state)
            continue;
        zone_track_checkpoint(&state->own, journal, thread);
        if (state->current->fiber)
            write_fiber(journal, thread, state->current, journal->time.horizon_ns);
    }
    tasks_each (ZoneTrack, fiber, zones->fibers) {
        const Thread *last = tasks_find_thread(process, fiber->last_tid);
        if (any)
            zone_track_checkpoint(fiber, journal, last ? last : any);
    }
}
