#include "report/labels.h"

#include "report/scale.h"

#include <inttypes.h>

static bool has_known_unit(const Profile *profile, const Label *label)
{
    const char *unit;
    scale_convert(label->number, label_unit(profile, label), "auto", &unit);
    return *unit;
}

char *labels_spell(const Profile *profile, const Label *label, const char *unit)
{
    if (!label_is_numeric(label))
        return g_strdup(profile_text(profile, label->text));
    if (!has_known_unit(profile, label))
        return g_strdup_printf("%" PRId64, label->number);
    return g_strdup(
        scale_label(label->number, label_unit(profile, label), unit && *unit ? unit : "auto").text);
}

typedef struct {
    const Profile *profile;
    size_t width;
} Order;

static int compare_labels(const void *left, const void *right, void *context)
{
    const Order *order = context;
    const Label *a = *(const Label *const *)left, *b = *(const Label *const *)right;
    if (label_is_numeric(a) != label_is_numeric(b))
        return label_is_numeric(a) ? 1 : -1;
    const char *x = profile_text(order->profile, a->key), *y = profile_text(order->profile, b->key);
    size_t x_length = strnlen(x, order->width), y_length = strnlen(y, order->width);
    if (x_length != y_length)
        return COMPARE(x_length, y_length);
    return x == y ? COMPARE(a, b) : strcmp(x, y);
}

void labels_sort(const Profile *profile, const Sample *sample, size_t width, LabelList *list)
{
    list->count = 0;
    for (uint32_t i = 0; i < sample->labels.count; i++)
        vec_push(list, &profile->labels.items[sample->labels.first + i]);
    if (list->count)
        qsort_r(list->items, list->count, sizeof(const Label *), compare_labels,
                &(Order){profile, width});
}

size_t labels_group_end(const LabelList *list, size_t first)
{
    const Label *label = list->items[first];
    size_t end = first + 1;
    while (end < list->count && list->items[end]->key.index == label->key.index &&
           label_is_numeric(list->items[end]) == label_is_numeric(label))
        end++;
    return end;
}

void labels_put_value(json_t *object, const Profile *profile, const Label *label)
{
    if (!label_is_numeric(label)) {
        json_put_text(object, "text", profile_text(profile, label->text));
        return;
    }
    bool has_unit = label->unit.index || has_known_unit(profile, label);
    json_put_integer(object, "number", label->number);
    json_put_text(object, "unit", has_unit ? label_unit(profile, label) : "");
}

json_t *labels_json(const Profile *profile, const Sample *sample)
{
    json_t *labels = json_array();
    for (uint32_t i = 0; i < sample->labels.count; i++) {
        const Label *label = &profile->labels.items[sample->labels.first + i];
        json_t *item = json_push_object(labels);
        json_put_text(item, "key", profile_text(profile, label->key));
        labels_put_value(item, profile, label);
    }
    return labels;
}
