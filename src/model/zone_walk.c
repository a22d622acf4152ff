#include "model/zone_walk.h"

#include "base/units.h"

typedef struct {
    const Selection *selection;
    const ZoneTable *table;
    ZoneVisitor visitor;
    void *context;
    int64_t from_ns;
    uint32_t wanted_name;  /* of the zone filter */
    uint32_t wanted_depth; /* how many zones of that name are open */
    uint32_t *open_counts; /* by name, of selected zones */
    VEC(ZoneVisit) visits;
    VEC(uint32_t) ancestors;
} Walk;

static void leave(Walk *walk)
{
    ZoneVisit *visit = &walk->visits.items[--walk->visits.count];
    if (walk->visitor.leave)
        walk->visitor.leave(walk->context, visit);
    walk->open_counts[visit->name] -= visit->is_selected;
    walk->wanted_depth -= visit->name == walk->wanted_name;
}

/* `bundle` may be NULL. */
static void enter(Walk *walk, const ZoneTrack *track, size_t index, const ZoneBundle *bundle)
{
    const Selection *selection = walk->selection;
    const Zone *zone = &track->zones.items[index];
    uint32_t parent = bundle ? bundle->parent : zone->parent;
    while (walk->visits.count && vec_last(&walk->visits)->zone - track->zones.items + 1 != parent)
        leave(walk);

    vec_reserve(&walk->visits, 1);
    ZoneVisit *visit = &walk->visits.items[walk->visits.count];
    visit->track = track;
    visit->zone = zone;
    visit->bundle = bundle;
    visit->name = zone_table_name_of(walk->table, zone);
    visit->thread = zone_track_thread(track, index);
    visit->depth = (uint32_t)walk->visits.count++;
    visit->from_ns = MAX(zone->start_ns, walk->from_ns);
    visit->to_ns = MAX(MIN(zone->end_ns, selection->to_ns), visit->from_ns);
    visit->count =
        bundle ? bundle->count : !zone->is_carried && zone->start_ns >= selection->from_ns;
    visit->self_ns = visit->total_ns = bundle ? bundle->total_ns : visit->to_ns - visit->from_ns;
    if (visit->depth)
        visit[-1].self_ns -= visit->total_ns;

    walk->wanted_depth += visit->name == walk->wanted_name;
    visit->is_selected = selection->has_thread[visit->thread] &&
                         (!selection->zone || walk->wanted_depth) &&
                         (visit->count || visit->total_ns);
    visit->is_recursive = walk->open_counts[visit->name];
    walk->open_counts[visit->name] += visit->is_selected;
    if (walk->visitor.enter)
        walk->visitor.enter(walk->context, visit);
}

static bool takes_page(const Walk *walk, const ZoneTrack *track, const ZonePage *page)
{
    if (!page || !walk->visitor.takes_bundle)
        return false;
    for (uint32_t i = 0; i < page->bundle_count; i++) {
        const ZoneBundle *bundle = &page->bundles[i];
        if (bundle->count && !walk->visitor.takes_bundle(walk->context, track, bundle))
            return false;
    }
    return true;
}

static void walk_track(Walk *walk, const ZoneTrack *track)
{
    const Selection *selection = walk->selection;
    size_t first = vec_partition_point(&track->zones, zone, zone->start_ns < selection->from_ns);
    size_t end = vec_partition_point(&track->zones, zone, zone->start_ns < selection->to_ns);

    /* Whatever is open where the range begins is the last zone before it, or is around that. */
    for (uint32_t open = (uint32_t)first; open; open = track->zones.items[open - 1].parent)
        vec_push(&walk->ancestors, open - 1);
    while (walk->ancestors.count)
        enter(walk, track, walk->ancestors.items[--walk->ancestors.count], NULL);

    for (size_t i = first; i < end;) {
        const ZonePage *page = zone_pages_find(track, i, end);
        if (!takes_page(walk, track, page)) {
            enter(walk, track, i++, NULL);
            continue;
        }
        for (const ZoneBundle *bundle = page->bundles; bundle < page->bundles + page->bundle_count;
             bundle++)
            enter(walk, track, bundle->first, bundle->count ? bundle : NULL);
        i += ZONES_PER_PAGE;
    }
    while (walk->visits.count)
        leave(walk);
}

void zone_walk(const Selection *selection, ZoneVisitor visitor, void *context)
{
    const Recording *recording = selection->recording;
    if (!zone_table_has_zones(recording))
        return;

    if (visitor.takes_bundle)
        zone_pages_prepare(selection);
    const ZoneTable *table = recording->zones;
    g_auto(Arena) scratch = {0};
    Walk walk = {selection, table, visitor, context, .wanted_name = UINT32_MAX};
    walk.from_ns = MAX(selection->from_ns, recording->start_ns);
    walk.open_counts = arena_new(&scratch, uint32_t, interner_count(&table->names));
    if (selection->zone)
        interner_find(&table->names, selection->zone, strlen(selection->zone), &walk.wanted_name);
    vec_each (track, &table->tracks) {
        if (selection->has_process[(*track)->process])
            walk_track(&walk, *track);
    }
    vec_clear(&walk.visits);
    vec_clear(&walk.ancestors);
}

bool zone_walk_any_bundle(void *context G_GNUC_UNUSED, const ZoneTrack *track G_GNUC_UNUSED,
                          const ZoneBundle *bundle G_GNUC_UNUSED)
{
    return true;
}

static void count_zone(void *count, ZoneVisit *visit)
{
    *(int64_t *)count += visit->is_selected ? visit->count : 0;
}

int64_t zone_walk_count(const Selection *selection)
{
    int64_t count = 0;
    zone_walk(selection, (ZoneVisitor){count_zone, NULL, zone_walk_any_bundle}, &count);
    return count;
}

void zone_walk_note(const Selection *selection, Notes *notes)
{
    notes_add_recording(notes, selection, SUBJECT_ZONES);
    const ZoneTable *table = selection->recording->zones;
    if (table && table->stray_count)
        notes_add(notes, "%s ends, texts and values belong to no open zone, and are ignored",
                  units_count(table->stray_count).text);
}
