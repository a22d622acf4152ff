#include "record/zone_track.h"

void zone_track_clear(ZoneTrack *track)
{
    vec_clear(&track->open);
    g_clear_pointer(&track->name, g_free);
}

ZoneTrack zone_track_copy(const ZoneTrack *track)
{
    ZoneTrack copy = {
        .excess = track->excess, .address = track->address, .name = g_strdup(track->name)};
    vec_append(&copy.open, track->open.items, track->open.count);
    return copy;
}

static int64_t advance(ZoneTrack *track, int64_t time_ns)
{
    return track->last_ns = MAX(track->last_ns, time_ns);
}

static void write_begin(const ZoneTrack *track, Journal *journal, const Thread *thread,
                        const OpenZone *zone)
{
    if (!zone->is_hidden)
        trace_write_zone_event(journal->writer,
                               &(TraceZoneEvent){thread->key, track->fiber, zone->begin_ns,
                                                 journal_place_frame(journal, zone->site)});
}

void zone_track_begin(ZoneTrack *track, Journal *journal, const Thread *thread, OpenZone zone)
{
    if (track->open.count == ZONE_MAX_DEPTH) {
        track->excess++;
        journal->lost[LOSS_ZONES]++;
        return;
    }
    zone.begin_ns = advance(track, zone.begin_ns);
    vec_push(&track->open, zone);
    write_begin(track, journal, thread, &zone);
}

OpenZone *zone_track_find(const ZoneTrack *track, uint64_t token, size_t reach)
{
    for (size_t i = track->open.count; i-- > 0 && reach-- > 0;) {
        OpenZone *zone = &track->open.items[i];
        if (zone->token == token && !zone->is_over)
            return zone;
    }
    return NULL;
}

void zone_track_settle(ZoneTrack *track, Journal *journal, const Thread *thread, int64_t time_ns)
{
    for (OpenZone *zone; (zone = zone_track_innermost(track)) && zone->is_over;) {
        TraceZoneEvent end = {thread->key, track->fiber, advance(track, time_ns), {0}};
        if (!zone->is_hidden)
            trace_write_zone_event(journal->writer, &end);
        track->open.count--;
        track->excess = 0;
    }
}

size_t zone_track_end(ZoneTrack *track, Journal *journal, const Thread *thread, OpenZone *zone,
                      int64_t time_ns)
{
    size_t skipped = 0;
    for (OpenZone *inner = zone_track_innermost(track); inner > zone; inner--) {
        skipped += !inner->is_over;
        inner->is_over = true;
    }
    zone->is_over = true;
    zone_track_settle(track, journal, thread, time_ns);
    return skipped;
}

void zone_track_resume(ZoneTrack *track, Journal *journal, const Thread *thread, int64_t time_ns,
                       bool is_paused)
{
    vec_each (zone, &track->open) {
        zone->begin_ns = advance(track, time_ns);
        zone->is_hidden = is_paused;
        zone->interrupts = false;
        write_begin(track, journal, thread, zone);
    }
}

void zone_track_checkpoint(const ZoneTrack *track, Journal *journal, const Thread *thread)
{
    vec_each (zone, &track->open) {
        if (zone->is_hidden)
            continue;
        FrameId site = journal_place_frame(journal, zone->site);
        journal_write(journal, TRACE_ZONE_OPEN,
                      .zone_event = {thread->key, track->fiber, zone->begin_ns, site});
    }
}
