/* What the reports on samples have in common: their labels, as text and as JSON. */
#pragma once

#include "model/label_filter.h"
#include "report/json.h"

/* A label's value, not escaped, with a size or a time in `unit`: NULL or "" for one that suits it.
 * Other numbers are given in full. The caller frees it. */
char *labels_spell(const Profile *profile, const Label *label, const char *unit);

typedef VEC(const Label *) LabelList;

/* Replaces `list` with a sample's labels: texts before numbers, each sorted by key as it looks when
 * it is set at the right of `width` columns. */
void labels_sort(const Profile *profile, const Sample *sample, size_t width, LabelList *list);

/* The place in a sorted list after those that have the kind and the key of the one at `first`. */
size_t labels_group_end(const LabelList *list, size_t first);

/* Sets "text", or else "number" and "unit". */
void labels_put_value(json_t *object, const Profile *profile, const Label *label);

json_t *labels_json(const Profile *profile, const Sample *sample);
