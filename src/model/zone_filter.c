#include "model/zone_filter.h"

#include "base/error.h"
#include "model/zone_table.h"

enum {
    NAMES_LISTED = 20
};

static void refuse(const Recording *recording, const char *name, GError **error)
{
    if (!zone_table_has_zones(recording)) {
        error_set(error, "no zone is named '%s': this trace has no zones", name);
        return;
    }
    const ZoneTable *table = recording->zones;
    uint32_t count = interner_count(&table->names);
    g_autoptr(GString) known = g_string_new(NULL);
    for (uint32_t i = 0; i < MIN(count, NAMES_LISTED); i++)
        g_string_append_printf(known, "%s'%s'", i ? ", " : "", zone_table_name(table, i));
    if (count > NAMES_LISTED)
        g_string_append_printf(known, " and %u more, which `sonde zones` lists",
                               count - NAMES_LISTED);
    error_set(error, "no zone is named '%s'; this trace has %s", name, known->str);
}

static void add_track(TimeSet *sets, const ZoneTable *table, const ZoneTrack *track, uint32_t name)
{
    int64_t covered_ns = 0;
    size_t first_run = 0;
    vec_each (zone, &track->zones) {
        if (zone_table_name_of(table, zone) != name || zone->end_ns <= covered_ns)
            continue;
        covered_ns = zone->end_ns;
        while (first_run < track->runs.count &&
               track->runs.items[first_run].end_ns <= zone->start_ns)
            first_run++;
        /* An unfinished zone holds all that came before its end, and also what came with it. */
        int64_t end_ns = zone->end_ns + zone->is_unfinished;
        for (size_t i = first_run; i < track->runs.count && track->runs.items[i].start_ns < end_ns;
             i++) {
            const ZoneRun *run = &track->runs.items[i];
            time_set_add(&sets[run->thread], MAX(zone->start_ns, run->start_ns),
                         MIN(end_ns, run->end_ns));
        }
    }
}

TimeSet *zone_filter_new(const Recording *recording, const char *name, GError **error)
{
    const ZoneTable *table = recording->zones;
    uint32_t index;
    if (!table || !interner_find(&table->names, name, strlen(name), &index)) {
        refuse(recording, name, error);
        return NULL;
    }
    TimeSet *sets = g_new0(TimeSet, recording->threads.count);
    vec_each (track, &table->tracks)
        add_track(sets, table, *track, index);
    for (size_t i = 0; i < recording->threads.count; i++)
        time_set_seal(&sets[i]);
    return sets;
}

void zone_filter_free(TimeSet *sets, size_t thread_count)
{
    for (size_t i = 0; i < thread_count; i++)
        vec_clear(&sets[i]);
    g_free(sets);
}
