#include "report/topproto.h"

#include "report/ranking.h"

static TextId copy_text(Profile *top, const Profile *profile, TextId text)
{
    return profile_add_text(top, profile_text(profile, text));
}

static MappingId copy_mapping(Profile *top, const Profile *profile, MappingId id)
{
    if (id.index == MAPPING_NONE.index)
        return id;
    Mapping mapping = *profile_mapping(profile, id);
    mapping.path = copy_text(top, profile, mapping.path);
    mapping.build_id = copy_text(top, profile, mapping.build_id);
    /* Most granularities leave no address for a reader to look up. */
    mapping.flags |= MAPPING_HAS_ALL;
    return profile_add_mapping(top, mapping);
}

static LocationId add_location(Profile *top, const Profile *profile, const Node *node)
{
    Location location = {node->address, copy_mapping(top, profile, node->mapping),
                         .lines = {.first = (uint32_t)top->lines.count}};
    if (node->function.index != NODE_NO_FUNCTION.index) {
        Function function = {
            .name = profile_add_text(top, node->name),
            .file = profile_add_text(top, node->file),
            .start_line = node->start_line,
            .mapping = MAPPING_NONE,
        };
        vec_push(&top->lines,
                 (Line){profile_add_function(top, function), node->line, node->column});
        location.lines.count = 1;
    }
    vec_push(&top->locations, location);
    return (LocationId){(uint32_t)top->locations.count - 1};
}

static Estimate convert(const Ranking *ranking, GraphSum sum, const char *unit)
{
    int64_t value = ranking_estimate(ranking, sum).value;
    if (g_str_equal(unit, ranking->scale.from))
        return (Estimate){.value = value};
    double converted = scale_convert(value, ranking->scale.from, unit, NULL);
    if (fabs(converted) >= 0x1p63)
        return (Estimate){.value = converted < 0 ? INT64_MIN : INT64_MAX};
    return (Estimate){.value = llround(converted)};
}

/* The name of the unit that values really come to, if one was asked for. */
static const char *unit_of(const Scale *scale, const char *asked)
{
    const char *unit = "";
    if (asked && *asked && !g_str_equal(asked, "minimum") && !g_str_equal(asked, "auto"))
        scale_convert(0, scale->from, asked, &unit);
    return *unit ? unit : scale->from;
}

Profile *topproto_new(const Profile *profile, const ReportOptions *options)
{
    g_autoptr(Ranking) ranking = ranking_new(profile, options, 0);
    const char *unit = unit_of(&ranking->scale, options->unit);

    Profile *top = profile_new();
    vec_push(&top->types, (ValueType){profile_add_text(top, "cum"), profile_add_text(top, unit)});
    vec_push(&top->types, (ValueType){profile_add_text(top, "flat"), profile_add_text(top, unit)});
    top->chosen = 1;
    top->period_type.name = copy_text(top, profile, profile->period_type.name);
    top->period_type.unit = copy_text(top, profile, profile->period_type.unit);
    top->period = profile->period;
    top->start_unix_ns = profile->start_unix_ns;
    top->duration_ns = profile->duration_ns;
    notes_add_all(&top->notes, &profile->notes);
    /* The first mapping is the program's. */
    if (profile->mappings.count)
        copy_mapping(top, profile, (MappingId){0});

    vec_each (row, &ranking->graph->nodes) {
        vec_push(&top->samples, (Sample){.stack = {(uint32_t)top->stacks.count, 1}});
        vec_push(&top->stacks, add_location(top, profile, node_get(ranking->table, row->id)));
        vec_push(&top->values, convert(ranking, row->cum, unit));
        vec_push(&top->values, convert(ranking, row->flat, unit));
    }
    return top;
}
