#include "report/summary_parts.h"

enum {
    ZONES_SHOWN = 3,
    NAME_COLUMNS = 50,
};

void summary_zones_gather(ZoneSummary *zones, const Selection *selection, Notes *notes)
{
    zones->totals = zone_totals_new(selection, NULL);
    if (zones->totals.rows.count)
        zone_walk_note(selection, notes);
}

json_t *summary_zones_json(const ZoneSummary *zones)
{
    const ZoneTotals *totals = &zones->totals;
    json_t *rows = totals->rows.count ? json_array() : json_null();
    for (size_t i = 0; i < MIN(totals->rows.count, ZONES_SHOWN); i++)
        json_array_append_new(rows, zones_json_row(totals, &totals->rows.items[i]));
    return rows;
}

void summary_zones_describe(const ZoneSummary *zones, Topics *topics)
{
    const ZoneTotals *totals = &zones->totals;
    if (!totals->rows.count)
        return;
    int64_t count = 0;
    vec_each (row, &totals->rows)
        count += row->ranks.count;
    Topic *topic = topics_add(topics, "zones", "Zones");
    topic_conclude(topic, SEVERITY_NORMAL, "%s, with %s", units_count(count).text,
                   print_plural((int64_t)totals->rows.count, "name").text);
    for (size_t i = 0; i < MIN(totals->rows.count, ZONES_SHOWN); i++) {
        const ZoneRow *row = &totals->rows.items[i];
        g_autofree char *name = print_shorten(row->name, NAME_COLUMNS);
        g_autoptr(GString) line = g_string_new(name);
        if (row->ranks.count > 1)
            g_string_append_printf(
                line, " (%s, median %s, p99 %s)", print_plural(row->ranks.count, "time").text,
                units_time(row->ranks.median_ns).text, units_time(row->ranks.p99_ns).text);
        topic_add_line(topic, TOPIC_LINE_FIGURE, units_time(row->total_ns).text, "%s", line->str);
    }
    topic_add_evidence(topic, (TopicEvidence){.verb = "zones"});
}

void summary_zones_clear(ZoneSummary *zones)
{
    zone_totals_clear(&zones->totals);
}
