#include "report/zones.h"

static void put_ranks(json_t *object, const DurationRanks *ranks)
{
    json_put(object, "min_ns", json_integer_if(ranks->count, ranks->min_ns));
    json_put(object, "median_ns", json_integer_if(ranks->count, ranks->median_ns));
    json_put(object, "p99_ns", json_integer_if(ranks->count, ranks->p99_ns));
    json_put(object, "max_ns", json_integer_if(ranks->count, ranks->max_ns));
}

json_t *zones_json_row(const ZoneTotals *totals, const ZoneRow *row)
{
    json_t *object = json_object();
    json_put_text(object, "name", row->name);
    json_put_integer(object, "count", row->ranks.count);
    json_put_integer(object, "unfinished", row->unfinished_count);
    json_put_integer(object, "total_ns", row->total_ns);
    json_put_integer(object, "self_ns", row->self_ns);
    put_ranks(object, &row->ranks);
    json_put(object, "cpu_ns", json_integer_if(totals->knows_cpu, row->cpu_ns));
    json_put(object, "wait_ns", json_integer_if(totals->knows_waits, row->wait_ns));
    return object;
}

static json_t *push_instance(json_t *array, const Recording *recording, const Instance *instance)
{
    const Thread *thread = &recording->threads.items[instance->thread];
    json_t *object = json_push_object(array);
    json_put_integer(object, "start_ns", instance->start_ns);
    json_put_integer(object, "duration_ns", instance->duration_ns);
    json_put_integer(object, "pid", recording->processes.items[thread->process].pid);
    json_put_integer(object, "tid", thread->tid);
    json_put_text(object, "thread", thread->name);
    return object;
}

static void push_zone(json_t *array, const Recording *recording, const Instance *instance)
{
    const ZoneTrack *track = instance->owner;
    const Zone *zone = instance->subject;
    json_t *object = push_instance(array, recording, instance);
    json_put_text(object, "fiber", track->fiber ? track->name : NULL);
    json_put(object, "finished", json_boolean(!zone->is_unfinished));
    json_t *texts = json_put_array(object, "texts"), *values = json_put_array(object, "values");
    ZoneNotes notes = zones_notes_of(instance);
    vec_each (note, &notes) {
        if (note->text)
            json_array_append_new(texts, json_text(note->text));
        else
            json_array_append_new(values, json_integer(note->value));
    }
}

json_t *zones_json_histogram(const DurationBuckets *buckets)
{
    json_t *histogram = json_array();
    vec_each (bucket, buckets) {
        json_t *object = json_push_object(histogram);
        json_put_integer(object, "from_ns", bucket->from_ns);
        json_put_integer(object, "to_ns", bucket->to_ns);
        json_put_integer(object, "count", bucket->count);
    }
    return histogram;
}

static void put_detail(json_t *row, const Recording *recording, const ZoneDetail *detail)
{
    json_put(row, "histogram", zones_json_histogram(&detail->histogram));
    json_t *slowest = json_put_array(row, "slowest");
    for (size_t i = 0; i < detail->slowest.count; i++)
        push_zone(slowest, recording, &detail->slowest.items[i]);
    json_t *locations = json_put_array(row, "locations");
    vec_each (location, &detail->locations) {
        json_t *object = json_push_object(locations);
        json_put_text(object, "file", location->file);
        json_put_integer(object, "line", location->line);
        json_put_integer(object, "count", location->count);
    }
}

static void push_frames(json_t *array, const Recording *recording, const FrameRow *row)
{
    json_t *object = json_push_object(array);
    json_put_text(object, "name", row->name);
    json_put_integer(object, "count", row->ranks.count);
    put_ranks(object, &row->ranks);
    json_t *slowest = json_put_array(object, "slowest");
    for (size_t i = 0; i < row->slowest.count; i++)
        push_instance(slowest, recording, &row->slowest.items[i]);
}

static void push_plot(json_t *array, const PlotRow *row)
{
    json_t *object = json_push_object(array);
    json_put_text(object, "name", row->name);
    json_put_integer(object, "count", row->count);
    json_put(object, "min", json_real(row->min));
    json_put(object, "mean", json_real(row->mean));
    json_put(object, "max", json_real(row->max));
    json_put(object, "last", json_real(row->last));
}

json_t *zones_json(const ZonesReport *report, const ReportOptions *options)
{
    const ZoneTotals *totals = &report->totals;
    json_t *root = json_object();
    json_t *zones = json_put_array(root, "zones");
    for (size_t i = 0; i < report_limit(options, options->row_count, 0, totals->rows.count); i++) {
        json_t *row = zones_json_row(totals, &totals->rows.items[i]);
        if (totals->has_detail && i == 0)
            put_detail(row, report->recording, &totals->detail);
        json_array_append_new(zones, row);
    }
    json_t *frames = json_put_array(root, "frames");
    for (size_t i = 0; i < report_limit(options, options->row_count, 0, report->frames.count); i++)
        push_frames(frames, report->recording, &report->frames.items[i]);
    json_t *plots = json_put_array(root, "plots");
    for (size_t i = 0; i < report_limit(options, options->row_count, 0, report->plots.count); i++)
        push_plot(plots, &report->plots.items[i]);
    json_put(root, "warnings", json_notes(&report->notes));
    return root;
}
