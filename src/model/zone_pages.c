#include "model/zone_pages.h"

#include "base/parallel.h"
#include "model/durations.h"

enum {
    BUNDLE_LIMIT = ZONES_PER_PAGE / 4, /* more would save nothing */
    SLOT_BITS = 12,
    SLOT_COUNT = 1 << SLOT_BITS,
};

_Static_assert(SLOT_COUNT >= 2 * BUNDLE_LIMIT, "a search must soon meet an empty slot");

typedef struct {
    uint32_t parent; /* as a bundle's */
    uint32_t site;
    uint32_t thread;
    LabelSetId labels;
} BundleKey;

typedef struct {
    BundleKey key;
    ZoneBundle bundle;
    uint32_t outer; /* the draft that it lies inside; 0 for none */
    uint32_t size;  /* the drafts in its tree */
    uint32_t next_place;
    int64_t *next_duration;
} Draft;

typedef struct {
    uint32_t zone; /* its index plus one */
    uint32_t draft;
    ZoneReading start;
} OpenZone;

typedef struct {
    Recording *recording;
    const ThreadLabels *labels; /* may be NULL */
    ZoneMeter *meter;

    const ZoneTrack *track;
    size_t first;
    uint32_t draft_count;
    Draft drafts[1 + BUNDLE_LIMIT]; /* they count from 1 */
    uint16_t slots[SLOT_COUNT];     /* a hash table of drafts */
    uint16_t zone_drafts[ZONES_PER_PAGE];
    bool outlasts[ZONES_PER_PAGE];
    size_t depth;
    OpenZone open[ZONES_PER_PAGE];
} Digester;

static uint32_t add_draft(Digester *digester, BundleKey key, size_t zone, uint32_t outer)
{
    digester->drafts[++digester->draft_count] =
        (Draft){key, {(uint32_t)zone, key.parent, .thread = key.thread}, outer, .size = 1};
    return digester->draft_count;
}

static uint32_t find_draft(Digester *digester, BundleKey key, size_t zone, uint32_t outer)
{
    uint32_t hash = ((key.parent * 31 + key.thread) * 31 + key.labels.index) * 8191 + key.site;
    for (uint32_t i = hash * UINT32_C(0x9e3779b1) >> (32 - SLOT_BITS);; i = (i + 1) % SLOT_COUNT) {
        uint16_t *slot = &digester->slots[i];
        if (!*slot)
            return *slot = (uint16_t)add_draft(digester, key, zone, outer);
        const BundleKey *known = &digester->drafts[*slot].key;
        if (known->parent == key.parent && known->site == key.site && known->thread == key.thread &&
            known->labels.index == key.labels.index)
            return *slot;
    }
}

/* Up to the one whose index plus one is `parent`. */
static inline void close_zones(Digester *digester, uint32_t parent)
{
    while (digester->depth && digester->open[digester->depth - 1].zone != parent) {
        const OpenZone *open = &digester->open[--digester->depth];
        const Zone *zone = &digester->track->zones.items[open->zone - 1];
        ZoneReading end = zone_meter_read(digester->meter, digester->track, zone->end_ns);
        ZoneBundle *bundle = &digester->drafts[open->draft].bundle;
        bundle->count++;
        bundle->total_ns += zone->end_ns - zone->start_ns;
        bundle->usage.cpu_ns += end.cpu_ns - open->start.cpu_ns;
        bundle->usage.wait_ns += end.wait_ns - open->start.wait_ns;
    }
}

static bool add_zone(Digester *digester, size_t index)
{
    const ZoneTrack *track = digester->track;
    const Zone *zone = &track->zones.items[index];
    close_zones(digester, zone->parent);
    if (digester->draft_count == BUNDLE_LIMIT)
        return false;

    BundleKey key = {zone->parent, zone->site, .thread = zone_track_thread(track, index)};
    if (digester->outlasts[index - digester->first]) {
        add_draft(digester, key, index, 0);
        return true;
    }
    uint32_t outer = digester->depth ? digester->open[digester->depth - 1].draft : 0;
    if (outer)
        key.parent = digester->drafts[outer].bundle.first + 1;
    if (digester->labels)
        key.labels = thread_labels_at(digester->labels, digester->recording, key.thread,
                                      zone->start_ns, NULL);
    uint32_t draft = find_draft(digester, key, index, outer);
    digester->zone_drafts[index - digester->first] = (uint16_t)draft;
    digester->open[digester->depth++] = (OpenZone){
        (uint32_t)index + 1, draft, zone_meter_read(digester->meter, track, zone->start_ns)};
    return !zone->is_carried && !zone->is_unfinished;
}

static bool merge_zones(Digester *digester)
{
    const Zone *zones = digester->track->zones.items;
    size_t first = digester->first, end = first + ZONES_PER_PAGE;
    digester->depth = digester->draft_count = 0;
    memset(digester->slots, 0, sizeof digester->slots);
    memset(digester->outlasts, false, sizeof digester->outlasts);
    for (uint32_t open = zones[end].parent; open > first; open = zones[open - 1].parent)
        digester->outlasts[open - 1 - first] = true;

    for (size_t i = first; i < end; i++) {
        if (!add_zone(digester, i))
            return false;
    }
    close_zones(digester, 0);
    return true;
}

static void sort_durations(Digester *digester, ZonePage *page)
{
    int64_t *next = page->durations_ns = g_new(int64_t, ZONES_PER_PAGE);
    for (uint32_t i = 1; i <= digester->draft_count; i++) {
        Draft *draft = &digester->drafts[i];
        draft->bundle.durations_ns = draft->next_duration = next;
        next += draft->bundle.count;
    }
    const Zone *zones = digester->track->zones.items + digester->first;
    for (size_t i = 0; i < ZONES_PER_PAGE; i++) {
        if (!digester->outlasts[i])
            *digester->drafts[digester->zone_drafts[i]].next_duration++ =
                zones[i].end_ns - zones[i].start_ns;
    }
    for (uint32_t i = 1; i <= digester->draft_count; i++) {
        Draft *draft = &digester->drafts[i];
        if (!draft->bundle.count)
            continue;
        durations_sort(draft->next_duration - draft->bundle.count, draft->bundle.count);
        draft->bundle.longest_ns = draft->next_duration[-1];
    }
}

/* A draft comes after the one that it lies inside, but others may have come between them. */
static void place_bundles(Digester *digester, ZonePage *page)
{
    Draft *drafts = digester->drafts;
    drafts[0] = (Draft){0};
    for (uint32_t i = digester->draft_count; i; i--)
        drafts[drafts[i].outer].size += drafts[i].size;

    page->bundle_count = digester->draft_count;
    page->bundles = g_new(ZoneBundle, page->bundle_count);
    for (uint32_t i = 1; i <= digester->draft_count; i++) {
        uint32_t *place = &drafts[drafts[i].outer].next_place;
        page->bundles[*place] = drafts[i].bundle;
        drafts[i].next_place = *place + 1;
        *place += drafts[i].size;
    }
}

typedef struct {
    ZoneTrack *track;
    size_t page;
} Task;

typedef struct {
    Recording *recording;
    VEC(Task) tasks;
    size_t job_count;
} Backlog;

/* A job's pages follow each other, as the meter needs. */
static void digest_pages(void *context, size_t job)
{
    const Backlog *backlog = context;
    g_autoptr(ZoneMeter) meter = zone_meter_new(backlog->recording);
    g_auto(Arena) scratch = {0};
    Digester *digester = arena_new(&scratch, Digester, 1);
    digester->recording = backlog->recording;
    digester->labels = thread_labels_of(backlog->recording);
    digester->meter = meter;

    size_t count = backlog->tasks.count;
    for (size_t i = job * count / backlog->job_count; i < (job + 1) * count / backlog->job_count;
         i++) {
        Task task = backlog->tasks.items[i];
        ZonePage *page = &task.track->pages.items[task.page];
        page->is_known = true;
        digester->track = task.track;
        digester->first = task.page * ZONES_PER_PAGE;
        if (merge_zones(digester)) {
            sort_durations(digester, page);
            place_bundles(digester, page);
        }
    }
}

static void add_tasks(Backlog *backlog, ZoneTrack *track, int64_t from_ns, int64_t to_ns)
{
    size_t first = vec_partition_point(&track->zones, zone, zone->start_ns < from_ns);
    size_t end = vec_partition_point(&track->zones, zone, zone->start_ns < to_ns);
    for (size_t page = (first + ZONES_PER_PAGE - 1) / ZONES_PER_PAGE;
         (page + 1) * ZONES_PER_PAGE < end; page++) {
        vec_extend_to(&track->pages, page + 1);
        if (!track->pages.items[page].is_known)
            vec_push(&backlog->tasks, (Task){track, page});
    }
}

void zone_pages_prepare(const Selection *selection)
{
    Recording *recording = selection->recording;
    int64_t from_ns = MAX(selection->from_ns, recording->start_ns);
    int64_t to_ns =
        MIN(selection->to_ns, recording->has_end ? TIME_NEVER : recording->watermark_ns);
    Backlog backlog = {.recording = recording};
    vec_each (track, &recording->zones->tracks) {
        if (selection->has_process[(*track)->process])
            add_tasks(&backlog, *track, from_ns, to_ns);
    }
    if (!backlog.tasks.count)
        return;

    recording_settle(recording);
    backlog.job_count = MIN(backlog.tasks.count, parallel_width());
    parallel_run(backlog.job_count, digest_pages, &backlog);
    vec_clear(&backlog.tasks);
}

void zone_pages_clear(ZoneTrack *track)
{
    vec_each (page, &track->pages) {
        g_free(page->bundles);
        g_free(page->durations_ns);
    }
    vec_clear(&track->pages);
}
