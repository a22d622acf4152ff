#include "report/raw_json.h"

#include "report/labels.h"

#include <inttypes.h>

static void put_address(json_t *object, const char *key, uint64_t address)
{
    json_put(object, key, json_sprintf("0x%" PRIx64, address));
}

static void put_type(json_t *object, const Profile *profile, ValueType type)
{
    json_put_text(object, "measure", profile_text(profile, type.name));
    json_put_text(object, "unit", profile_text(profile, type.unit));
}

static void put_heading(json_t *root, const Profile *profile)
{
    json_t *comments = json_put_array(root, "comments");
    vec_each (comment, &profile->comments)
        json_array_append_new(comments, json_text(profile_text(profile, *comment)));
    json_put_text(root, "doc_url", profile_text(profile, profile->doc_url));
    json_t *period = json_put_object(root, "period");
    put_type(period, profile, profile->period_type);
    json_put_integer(period, "value", profile->period);
    json_put(root, "start_unix_ns",
             json_integer_if(profile->start_unix_ns, profile->start_unix_ns));
    json_put(root, "duration_ns", json_integer_if(profile->duration_ns, profile->duration_ns));
    json_t *types = json_put_array(root, "types");
    vec_each (type, &profile->types)
        put_type(json_push_object(types), profile, *type);
    json_put(root, "warnings", json_notes(&profile->notes));
}

static void put_mapping(json_t *row, const Profile *profile, size_t index)
{
    const Mapping *mapping = &profile->mappings.items[index];
    json_put_integer(row, "id", (int64_t)index + 1);
    json_put_text(row, "module", profile_text(profile, mapping->path));
    json_put_text(row, "build_id", profile_text(profile, mapping->build_id));
    put_address(row, "start", mapping->start);
    put_address(row, "limit", mapping->limit);
    put_address(row, "file_offset", mapping->file_offset);
}

static void put_location(json_t *row, const Profile *profile, size_t index)
{
    const Location *location = &profile->locations.items[index];
    uint32_t mapping = location->mapping.index;
    json_put_integer(row, "id", (int64_t)index + 1);
    put_address(row, "address", location->address);
    json_put(row, "mapping", json_integer_if(mapping != MAPPING_NONE.index, (int64_t)mapping + 1));
    json_t *lines = json_put_array(row, "lines");
    for (uint32_t i = 0; i < location->lines.count; i++) {
        Line line = profile->lines.items[location->lines.first + i];
        const Function *function = &profile->functions.items[line.function.index];
        json_t *item = json_push_object(lines);
        json_put_text(item, "function", profile_text(profile, function->name));
        json_put_text(item, "system_name", profile_text(profile, function->system_name));
        json_put_text(item, "file", profile_text(profile, function->file));
        json_put_integer(item, "line", line.number);
        json_put_integer(item, "column", line.column);
        json_put_integer(item, "start_line", function->start_line);
    }
}

static void put_sample(json_t *row, const Profile *profile, size_t index)
{
    const Sample *sample = &profile->samples.items[index];
    json_t *values = json_put_array(row, "values");
    for (size_t i = 0; i < profile->types.count; i++)
        json_array_append_new(
            values, json_integer(profile->values.items[index * profile->types.count + i].value));
    json_t *locations = json_put_array(row, "locations");
    for (uint32_t i = 0; i < sample->stack.count; i++)
        json_array_append_new(
            locations, json_integer(profile->stacks.items[sample->stack.first + i].index + 1));
    json_put(row, "labels", labels_json(profile, sample));
}

/* A row at a time, because all of them together would take many times the profile's memory. */
static void write_rows(const Profile *profile, size_t count,
                       void (*put)(json_t *row, const Profile *profile, size_t index), FILE *out)
{
    for (size_t i = 0; i < count; i++) {
        json_auto_t *row = json_object();
        put(row, profile, i);
        fputs(i ? ",\n    " : "\n    ", out);
        json_dumpf(row, out, 0);
    }
}

void raw_json_write(const Profile *profile, FILE *out)
{
    json_auto_t *root = json_object();
    put_heading(root, profile);
    json_write_open(root, "samples", out);
    write_rows(profile, profile->samples.count, put_sample, out);
    fputs("\n  ],\n  \"locations\": [", out);
    write_rows(profile, profile->locations.count, put_location, out);
    fputs("\n  ],\n  \"mappings\": [", out);
    write_rows(profile, profile->mappings.count, put_mapping, out);
    json_write_close(out);
}
