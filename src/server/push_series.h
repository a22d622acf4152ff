/* The labels under which Pyroscope files a profile, within its default limits.
 *
 * It makes a series of each set of text labels that a sample has, and refuses the whole profile if
 * one of them breaks its rules. It ignores numeric labels. */
#pragma once

#include "model/profile.h"

#include <jansson.h>

enum {
    PUSH_MOST_LABEL_SETS = 100 /* of the program's own; a tenant gets 5,000 series in all */
};

typedef struct PushSeries PushSeries;

/* Each of `labels` is NAME=VALUE. Fails with a usage error if the server would refuse one. */
PushSeries *push_series_new(const char *service, const char *const *labels, size_t count,
                            GError **error);
void push_series_free(PushSeries *series);

/* A new array of the label pairs of a request. */
json_t *push_series_labels(const PushSeries *series, const char *profile_name);

/* Replaces a sample's labels with those of the program's own that can be sent. Returns a number
 * that is the same for equal sets. */
uint32_t push_series_fit(PushSeries *series, Profile *profile, Span *labels);

/* Whether any label of the program's has been left out. */
bool push_series_has_left_out(const PushSeries *series);
