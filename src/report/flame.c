#include "report/flame.h"

#include "report/graph_options.h"
#include "report/scale.h"

enum {
    DEFAULT_MOST_BOXES = 20000,
};

static const double LEAST_PX = 0.5;

FlameRules flame_rules_of(const ReportOptions *options, size_t most_boxes)
{
    /* A picture holds more than it shows, for zooming. Who asks for JSON can ask again. */
    double pixel = options->json && options->width_px ? LEAST_PX / (double)options->width_px : 0;
    return (FlameRules){
        .mean = options->mean,
        .drops_negative = options->drop_negative,
        .is_inverted = options->is_inverted,
        .pivot = options->pivot,
        .zoom = options->zoom,
        .search = options->search,
        .least_share = options->node_fraction < 0 ? pixel : options->node_fraction,
        .most_boxes =
            options->row_count == REPORT_DEFAULT_COUNT ? most_boxes : (size_t)options->row_count,
    };
}

static void push(json_t *boxes, const char *column, int64_t value)
{
    json_t *values = json_object_get(boxes, column) ?: json_put_array(boxes, column);
    json_array_append_new(values, json_integer(value));
}

static void push_name(const Flame *flame, uint32_t key, const ReportOptions *options, json_t *names)
{
    const FlameName *name = &flame->names->list.items[key];
    json_t *object = json_push_object(names);
    json_put_text(object, "name", name->text);
    json_put_text(object, "module", name->module);
    json_put_integer(object, "hue", flame_names_hue(flame->names, key));
    if (options->search)
        json_put(object, "matches", json_boolean(name->matches));
}

static void put_boxes(const Flame *flame, const ReportOptions *options, const Scale *scale,
                      json_t *root)
{
    json_t *names = json_put_array(root, "names");
    json_t *boxes = json_put_object(root, "boxes");
    g_auto(Arena) scratch = {0};
    uint32_t *number_of_key = arena_new(&scratch, uint32_t, flame->names->list.count + 1);
    vec_each (box, &flame->boxes) {
        if (box->depth && !number_of_key[box->key]) {
            push_name(flame, box->key, options, names);
            number_of_key[box->key] = (uint32_t)json_array_size(names);
        }
        push(boxes, "name", box->depth ? (int64_t)number_of_key[box->key] - 1 : -1);
        push(boxes, "depth", box->depth);
        push(boxes, "cum", scale_divide(scale, graph_figure(box->cum)));
        push(boxes, "flat", scale_divide(scale, graph_figure(box->flat)));
        push(boxes, "width", box->width);
        push(boxes, "flat_width", box->flat_width);
        if (flame->has_base)
            push(boxes, "base", scale_divide(scale, box->base));
        if (options->search)
            push(boxes, "matched_width", box->matched_width);
    }
}

json_t *flame_json(const Flame *flame, const ReportOptions *options)
{
    const Profile *profile = flame->names->table->profile;
    Scale scale = scale_new(profile, options);
    ValueType type = profile->types.items[profile->chosen];
    json_t *root = json_object();
    json_put_text(root, "measure", profile_text(profile, type.name));
    json_put_text(root, "unit", profile_text(profile, type.unit));
    json_put_integer(root, "total", scale_divide(&scale, graph_figure(flame->boxes.items[0].cum)));
    json_put_integer(root, "whole", scale_divide(&scale, scale.whole));
    json_put(root, "matched",
             json_integer_if(options->search, scale_divide(&scale, graph_figure(flame->matched))));
    json_put(root, "inverted", json_boolean(options->is_inverted));
    json_put(root, "diff", json_boolean(flame->is_diff));
    json_put(root, "mean", json_boolean(options->mean));
    json_put(root, "divide_by", json_real(1 / scale.ratio));
    json_put_text(root, "pivot", options->pivot);
    json_put_integer(root, "zoomed", flame->zoomed);
    put_boxes(flame, options, &scale, root);
    json_put(root, "warnings", json_notes(&flame->notes));
    return root;
}

json_t *flame_json_for_script(const Flame *flame, const ReportOptions *options)
{
    json_t *root = flame_json(flame, options);
    json_t *boxes = json_object_get(root, "boxes");
    if (json_equal(json_object_get(boxes, "width"), json_object_get(boxes, "cum")) &&
        json_equal(json_object_get(boxes, "flat_width"), json_object_get(boxes, "flat"))) {
        json_object_del(boxes, "width");
        json_object_del(boxes, "flat_width");
    }
    if (flame_has_fixed_unit(options)) {
        Scale scale = scale_new(flame->names->table->profile, options);
        json_t *shown = json_put_object(root, "shown_unit");
        const char *name;
        json_put(shown, "ratio", json_real(scale_convert(1, scale.from, scale.to, &name)));
        json_put_text(shown, "name", name);
    }
    return root;
}

bool report_flame(const Profile *profile, const ReportOptions *options, FILE *out, GError **error)
{
    NodeRules node_rules = graph_options_rules(options);
    g_autoptr(FlameNames) names = flame_names_new(profile, &node_rules);
    FlameRules rules = flame_rules_of(options, DEFAULT_MOST_BOXES);
    g_autoptr(Flame) flame = flame_new(names, &rules, error);
    if (!flame)
        return false;
    if (options->json)
        json_write(flame_json(flame, options), out);
    else
        flame_write_svg(flame, options, out);
    return true;
}
