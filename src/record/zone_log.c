#include "record/zone_log.h"

#include "base/units.h"
#include "record/bequests.h"
#include "record/instrument.h"

#include <inttypes.h>

enum {
    FOREIGN_REACH = 64 /* how deep we look into other threads for a zone that one of them began */
};
static const int64_t TELL_DELAY_NS = 5 * NS_PER_SECOND;

void zone_log_find_sites_in(Process *process, const ZoneMemory *memory)
{
    zone_state_of_process(process)->site_texts = memory->sites;
}

bool zone_log_read_detail(const void *bytes, size_t size, ZoneTexts *texts, ZoneNews *news)
{
    ZoneDetail detail;
    if (size < sizeof detail)
        return false;
    memcpy(&detail, bytes, sizeof detail);
    atomic_signal_fence(memory_order_acquire);
    if (detail.text_bytes > ZONE_MAX_TEXT_BYTES || detail.file_bytes > ZONE_MAX_TEXT_BYTES ||
        sizeof detail + detail.text_bytes + detail.file_bytes > size)
        return false;

    const char *from = (const char *)bytes + sizeof detail;
    char *text = texts->bytes, *file = text + detail.text_bytes + 1;
    *(char *)mempcpy(text, from, detail.text_bytes) = '\0';
    *(char *)mempcpy(file, from + detail.text_bytes, detail.file_bytes) = '\0';
    news->number = detail.number;
    news->text = text;
    news->file = file;
    return true;
}

static PlaceId place_of(Journal *journal, const ZoneNews *news)
{
    SourcePlace place = {
        .function = news->text, .file = news->file, .line = (uint32_t)news->number};
    return journal_place(journal, MODULE_ZONES, place);
}

/* NULL if there is no such site. */
static ZoneSite *find_site(Journal *journal, ProcessZones *zones, uint32_t index)
{
    if (index >= ZONE_SITE_UNITS || !zones->site_texts)
        return NULL;
    vec_extend_to(&zones->sites, index + 1);
    ZoneSite *site = &zones->sites.items[index];
    if (!site->place.number) {
        ZoneTexts texts;
        ZoneNews news;
        size_t size = (ZONE_SITE_UNITS - index) * sizeof(ZoneSlot);
        if (!zone_log_read_detail(&zones->site_texts[index], size, &texts, &news))
            return NULL;
        site->place = place_of(journal, &news);
    }
    if (!site->frame.index)
        site->frame = journal_place_frame(journal, site->place);
    return site;
}

static void count_misuse(Process *process, ZoneMisuse misuse, uint64_t count, int64_t time_ns)
{
    ProcessZones *zones = zone_state_of_process(process);
    zones->misuses[misuse] += count;
    if (count && !zones->tell_ns)
        zones->tell_ns = time_ns + TELL_DELAY_NS;
}

/* While the program runs, a count is told again only when it has grown tenfold. */
static void tell_of_misuse(Journal *journal, const Process *process, bool is_final)
{
    static const char *const WHAT[] = {
        [MISUSE_ELSEWHERE] = "ended on another thread than the one that began",
        [MISUSE_NOT_OPEN] = "ended while not open (twice, or on another thread or fiber); ignored",
        [MISUSE_SKIPPED] = "not ended (as after a longjmp); closed with the enclosing zone",
    };
    ProcessZones *zones = process->instruments[INSTRUMENT_ZONES];
    zones->tell_ns = 0;
    for (size_t i = 0; i < MISUSE_COUNT; i++) {
        uint64_t count = zones->misuses[i], told = zones->misuses_told[i];
        if (count == told || (!is_final && count / 10 < told))
            continue;
        zones->misuses_told[i] = count;
        const char *pronoun = count == 1 ? " it" : " them";
        journal_warn(journal, SUBJECT_ZONES, "%s%" PRIu64 " %s of process %u %s %s%s",
                     is_final ? "" : "at least ", count, count == 1 ? "zone" : "zones",
                     process->pid, count == 1 ? "was" : "were", WHAT[i],
                     i == MISUSE_ELSEWHERE ? pronoun : "");
    }
}

static bool end_elsewhere(Journal *journal, Process *process, uint64_t token, int64_t time_ns)
{
    tasks_each (Thread, thread, process->threads) {
        ThreadZones *zones = thread->instruments[INSTRUMENT_ZONES];
        OpenZone *zone = zones ? zone_track_find(zones->current, token, FOREIGN_REACH) : NULL;
        if (zone) {
            zone->is_over = true;
            zone_track_settle(zones->current, journal, thread, time_ns);
            return true;
        }
    }
    return false;
}

static void end_zone(Journal *journal, Thread *thread, uint64_t token, int64_t time_ns)
{
    if (!token || token >> ZONE_SOURCE_SHIFT == ZONE_SOURCE_DROPPED)
        return;
    ZoneTrack *track = zone_state_of_thread(thread)->current;
    OpenZone *zone = zone_track_find(track, token, track->excess ? 1 : ZONE_MAX_DEPTH);
    if (zone) {
        size_t skipped = zone_track_end(track, journal, thread, zone, time_ns);
        count_misuse(thread->process, MISUSE_SKIPPED, skipped, time_ns);
    } else if (track->excess) {
        track->excess--;
    } else {
        bool is_found = end_elsewhere(journal, thread->process, token, time_ns);
        count_misuse(thread->process, is_found ? MISUSE_ELSEWHERE : MISUSE_NOT_OPEN, 1, time_ns);
    }
}

static void begin_zone(Journal *journal, Thread *thread, PlaceId site, const ZoneNews *news)
{
    OpenZone zone = {news->word & ZONE_TOKEN_MASK, news->time_ns, site,
                     .is_hidden = news->is_paused, .interrupts = news->interrupts};
    zone_track_begin(zone_state_of_thread(thread)->current, journal, thread, zone);
}

static void attach(Journal *journal, Thread *thread, const ZoneNews *news)
{
    const ZoneTrack *track = zone_state_of_thread(thread)->current;
    const OpenZone *zone = zone_track_innermost(track);
    if (!zone || zone->is_hidden || track->excess || news->is_paused)
        return;
    journal_write(journal, TRACE_ZONE_NOTE,
                  .zone_note = {thread->key, track->fiber, MAX(news->time_ns, track->last_ns),
                                zone_kind(news->word) == ZONE_VALUE, news->number, news->text});
}

static bool apply(Journal *journal, Thread *thread, const ZoneNews *news)
{
    switch (zone_kind(news->word)) {
    case ZONE_END:
        end_zone(journal, thread, news->word & ZONE_TOKEN_MASK, news->time_ns);
        return true;
    case ZONE_BEGIN: {
        const ZoneSite *site =
            find_site(journal, zone_state_of_process(thread->process), zone_argument(news->word));
        if (site)
            begin_zone(journal, thread, site->place, news);
        return site != NULL;
    }
    case ZONE_BEGIN_NAMED:
        begin_zone(journal, thread, place_of(journal, news), news);
        return true;
    case ZONE_TEXT:
    case ZONE_VALUE:
        attach(journal, thread, news);
        return true;
    case ZONE_FIBER:
        zone_state_enter_fiber(journal, thread, news->number, news->text, news->time_ns);
        return true;
    default:
        return false;
    }
}

static bool is_in_handler(const ThreadZones *zones)
{
    const OpenZone *zone = zone_track_innermost(zones->current);
    return zone && zone->interrupts;
}

static ZoneNews *copy_news(const ZoneNews *news)
{
    size_t text_size = strlen(news->text) + 1, file_size = strlen(news->file) + 1;
    ZoneNews *copy = g_malloc(sizeof *copy + text_size + file_size);
    char *texts = (char *)(copy + 1);
    *copy = *news;
    copy->text = memcpy(texts, news->text, text_size);
    copy->file = memcpy(texts + text_size, news->file, file_size);
    return copy;
}

static bool apply_held(Journal *journal, Thread *thread, ThreadZones *zones)
{
    g_autofree ZoneNews *held = g_steal_pointer(&zones->held);
    return !held || apply(journal, thread, held);
}

/* An event that a signal interrupted is published after all of the handler's, but may be stamped
 * before them. If a round ended within the handler, it comes among them, and so it is held back
 * until the handler's zones have ended. */
bool zone_log_add(Session *session, Thread *thread, const ZoneNews *news)
{
    Journal *journal = &session->journal;
    ThreadZones *zones = zone_state_of_thread(thread);
    if (news->interrupts)
        return apply(journal, thread, news) &&
               (is_in_handler(zones) || apply_held(journal, thread, zones));

    if (is_in_handler(zones) && !zones->held) {
        zones->held = copy_news(news);
        return true;
    }
    return apply_held(journal, thread, zones) && apply(journal, thread, news);
}

/* Takes the leading events that are of known sites and nest properly, and returns their number.
 * Under a flood of zones this is the recorder's inner loop. */
static size_t take_plain(Journal *journal, Thread *thread, const ZoneEdge *edges, size_t count)
{
    const ThreadZones *zones = zone_state_of_thread(thread);
    ZoneTrack *track = zones->current;
    if (zones->held || is_in_handler(zones) || track->open.count + count > ZONE_MAX_DEPTH)
        return 0;

    const ProcessZones *process = thread->process->instruments[INSTRUMENT_ZONES];
    const ZoneSite *sites = process->sites.items;
    const size_t site_count = process->sites.count;
    vec_reserve(&track->open, count);
    OpenZone *const bottom = track->open.items, *next = bottom + track->open.count;
    int64_t time_ns = track->last_ns;
    ZoneStep steps[ZONE_RUN_LENGTH];
    size_t done = 0;
    for (; done < count; done++) {
        uint64_t word = edges[done].word;
        time_ns = MAX(time_ns, edges[done].time_ns);
        if (zone_kind(word) == ZONE_BEGIN) {
            uint32_t index = zone_argument(word);
            if (index >= site_count || !sites[index].frame.index)
                break;
            *next++ = (OpenZone){word & ZONE_TOKEN_MASK, time_ns, .site = sites[index].place};
            steps[done] = (ZoneStep){time_ns, sites[index].frame};
        } else {
            if (next == bottom || next[-1].token != word || next[-1].is_hidden ||
                (next - 1 > bottom && next[-2].is_over))
                break;
            next--;
            steps[done] = (ZoneStep){time_ns, {0}};
        }
    }
    track->open.count = (size_t)(next - bottom);
    track->last_ns = time_ns;
    trace_write_zone_steps(journal->writer, thread->key, track->fiber, steps, done);
    return done;
}

bool zone_log_add_run(Session *session, Thread *thread, const ZoneEdge *edges, size_t count)
{
    for (size_t done = 0; done < count; done++) {
        done += take_plain(&session->journal, thread, edges + done, count - done);
        if (done == count)
            break;
        ZoneNews news = {edges[done].word, edges[done].time_ns, .text = "", .file = ""};
        if (!zone_log_add(session, thread, &news))
            return false;
    }
    return true;
}

static bool on_zone(Session *session, const AgentEvent *event)
{
    ChannelZone zone;
    if (!agent_event_copy(event, &zone, sizeof zone))
        return false;
    ZoneTexts texts;
    ZoneNews news = {zone.word,  event->time_ns, event->is_paused, event->header.slot != 0,
                     .text = "", .file = ""};
    if (zone_kind(zone.word) > ZONE_BEGIN &&
        !zone_log_read_detail(event->bytes + sizeof zone, agent_event_size(event) - sizeof zone,
                              &texts, &news))
        return false;
    return zone_log_add(session, event->thread, &news);
}

static bool handle(Session *session, const AgentEvent *event)
{
    if (event->header.kind == EVENT_ZONE)
        return on_zone(session, event);
    if (event->header.kind == EVENT_ZONES_LEFT)
        return bequests_leave(&session->bequests[INSTRUMENT_ZONES], event,
                              zone_estate_new(event->thread));
    if (event->header.kind != EVENT_ZONES_CLAIMED)
        return false;

    ZoneEstate *estate = bequests_claim(&session->bequests[INSTRUMENT_ZONES], event);
    if (estate) {
        zone_estate_inherit(estate, &session->journal, event->thread, event->time_ns,
                            event->is_paused);
        zone_estate_free(estate);
    }
    return true;
}

static void keep_up(Session *session, int64_t now_ns)
{
    tasks_each (Process, process, session->tasks.processes) {
        const ProcessZones *zones = process->instruments[INSTRUMENT_ZONES];
        if (zones && zones->tell_ns && zones->tell_ns <= now_ns)
            tell_of_misuse(&session->journal, process, false);
    }
}

static void checkpoint(Session *session)
{
    tasks_each (Process, process, session->tasks.processes)
        zone_state_checkpoint(&session->journal, process);
}

static void end_thread(G_GNUC_UNUSED Session *session, Thread *thread,
                       G_GNUC_UNUSED int64_t time_ns)
{
    zone_state_end_thread(thread);
}

static void end_program(Session *session, Process *process)
{
    if (process->instruments[INSTRUMENT_ZONES])
        tell_of_misuse(&session->journal, process, true);
    zone_state_end_program(process);
}

const Instrument ZONE_INSTRUMENT = {
    .handle = handle,
    .keep_up = keep_up,
    .checkpoint = checkpoint,
    .end_thread = end_thread,
    .end_program = end_program,
    .free_estate = zone_estate_free,
};
