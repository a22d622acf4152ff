#include "model/zone_totals.h"

#include "model/zone_meter.h"

typedef struct {
    ZoneMeter *meter;
    ZoneRow *rows; /* by name; one that is not wanted has none */
    bool *is_seen;
} Adder;

static void add_ns(int64_t *sum_ns, int64_t time_ns)
{
    if (__builtin_add_overflow(*sum_ns, time_ns, sum_ns))
        *sum_ns = INT64_MAX;
}

static void enter_zone(void *context, ZoneVisit *visit)
{
    Adder *adder = context;
    if (visit->bundle || !visit->is_selected || visit->is_recursive ||
        !adder->rows[visit->name].name)
        return;
    ZoneReading reading = zone_meter_read(adder->meter, visit->track, visit->from_ns);
    visit->marks[0] = reading.cpu_ns;
    visit->marks[1] = reading.wait_ns;
}

static ZoneReading measure_zone(Adder *adder, const ZoneVisit *visit)
{
    ZoneReading end = zone_meter_read(adder->meter, visit->track, visit->to_ns);
    return (ZoneReading){end.cpu_ns - visit->marks[0], end.wait_ns - visit->marks[1]};
}

static void leave_zone(void *context, ZoneVisit *visit)
{
    Adder *adder = context;
    ZoneRow *row = &adder->rows[visit->name];
    if (!visit->is_selected || !row->name)
        return;
    adder->is_seen[visit->name] = true;
    add_ns(&row->self_ns, visit->self_ns);
    row->unfinished_count += visit->zone->is_unfinished;
    const ZoneBundle *bundle = visit->bundle;
    if (bundle)
        vec_push(&row->durations.runs, (DurationRun){bundle->durations_ns, bundle->count});
    else if (visit->count)
        vec_push(&row->durations.loose, visit->zone->end_ns - visit->zone->start_ns);
    if (visit->is_recursive)
        return;

    ZoneReading usage = bundle ? bundle->usage : measure_zone(adder, visit);
    add_ns(&row->total_ns, visit->total_ns);
    add_ns(&row->cpu_ns, usage.cpu_ns);
    add_ns(&row->wait_ns, usage.wait_ns);
}

typedef struct {
    const Selection *selection;
    const char *name;
    Slowest *slowest;
    int64_t slow_ns; /* the duration of the last that will be among the slowest */
    int64_t *site_counts;
    bool *has_site;
} Inspector;

static bool has_name(const Inspector *inspector, const Zone *zone)
{
    const ZoneTable *table = inspector->selection->recording->zones;
    return zone_table_name(table, zone_table_name_of(table, zone)) == inspector->name;
}

static bool has_no_slow_zone(void *context, const ZoneTrack *track, const ZoneBundle *bundle)
{
    const Inspector *inspector = context;
    const Zone *first = &track->zones.items[bundle->first];
    return bundle->longest_ns < inspector->slow_ns || !has_name(inspector, first) ||
           !inspector->selection->has_thread[bundle->thread] ||
           !durations_would_take(inspector->slowest, first->start_ns, bundle->longest_ns);
}

static void inspect_zone(void *context, ZoneVisit *visit)
{
    Inspector *inspector = context;
    const Zone *zone = visit->zone;
    if (!visit->is_selected || !has_name(inspector, zone))
        return;
    inspector->has_site[zone->site] = true;
    inspector->site_counts[zone->site] += visit->count;
    if (visit->count && !visit->bundle)
        durations_offer(inspector->slowest,
                        (Instance){zone->start_ns, zone->end_ns - zone->start_ns, visit->thread,
                                   visit->track, zone});
}

static int compare_locations(const void *left, const void *right)
{
    const ZoneLocation *a = left, *b = right;
    int order = COMPARE(b->count, a->count);
    order = order ? order : strcmp(a->file, b->file);
    return order ? order : COMPARE(a->line, b->line);
}

static void inspect(const Selection *selection, const ZoneRow *row, ZoneDetail *detail)
{
    const ZoneTable *table = selection->recording->zones;
    g_auto(Arena) scratch = {0};
    Inspector inspector = {selection, row->name, .slowest = &detail->slowest};
    if (row->ranks.count > SLOWEST_LIMIT)
        inspector.slow_ns = durations_at(&row->durations, row->ranks.count - SLOWEST_LIMIT);
    inspector.site_counts = arena_new(&scratch, int64_t, table->sites.count);
    inspector.has_site = arena_new(&scratch, bool, table->sites.count);
    zone_walk(selection, (ZoneVisitor){inspect_zone, NULL, has_no_slow_zone}, &inspector);

    g_auto(Interner) keys = {0};
    for (uint32_t i = 0; i < table->sites.count; i++) {
        if (!inspector.has_site[i])
            continue;
        const FrameSymbol *symbol = zone_table_symbol(selection->recording, i);
        uintptr_t key[] = {(uintptr_t)symbol->file, symbol->line};
        bool added;
        uint32_t index = interner_add(&keys, key, sizeof key, &added);
        if (added)
            vec_push(&detail->locations, (ZoneLocation){symbol->file, symbol->line, 0});
        detail->locations.items[index].count += inspector.site_counts[i];
    }
    vec_sort(&detail->locations, compare_locations);
    detail->histogram = durations_histogram_set(&row->durations, &row->ranks);
}

static int compare_rows(const void *left, const void *right)
{
    const ZoneRow *a = left, *b = right;
    return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns)
                                      : strcmp(a->name, b->name);
}

ZoneTotals zone_totals_new(const Selection *selection, const GRegex *pattern)
{
    Recording *recording = selection->recording;
    ZoneTotals totals = {.knows_cpu = zone_meter_knows_cpu(recording),
                         .knows_waits = zone_meter_knows_waits(recording)};
    if (!zone_table_has_zones(recording))
        return totals;

    uint32_t name_count = interner_count(&recording->zones->names);
    g_auto(Arena) scratch = {0};
    g_autoptr(ZoneMeter) meter = zone_meter_new(recording);
    Adder adder = {.meter = meter};
    adder.rows = arena_new(&scratch, ZoneRow, name_count);
    adder.is_seen = arena_new(&scratch, bool, name_count);
    for (uint32_t i = 0; i < name_count; i++) {
        const char *name = zone_table_name(recording->zones, i);
        if ((!selection->zone || g_str_equal(name, selection->zone)) &&
            (!pattern || g_regex_match(pattern, name, 0, NULL)))
            adder.rows[i].name = name;
    }
    zone_walk(selection, (ZoneVisitor){enter_zone, leave_zone, zone_walk_any_bundle}, &adder);

    for (uint32_t i = 0; i < name_count; i++) {
        if (!adder.is_seen[i])
            continue;
        adder.rows[i].ranks = durations_rank_set(&adder.rows[i].durations);
        vec_push(&totals.rows, adder.rows[i]);
    }
    vec_sort(&totals.rows, compare_rows);
    totals.has_detail = (pattern || selection->zone) && totals.rows.count == 1;
    if (totals.has_detail)
        inspect(selection, totals.rows.items, &totals.detail);
    return totals;
}

void zone_totals_clear(ZoneTotals *totals)
{
    vec_each (row, &totals->rows)
        durations_clear_set(&row->durations);
    vec_clear(&totals->rows);
    vec_clear(&totals->detail.histogram);
    vec_clear(&totals->detail.locations);
}
