/* The labels that each thread had at each time. All zeroes is a table without any. */
#pragma once

#include "model/recording.h"

enum {
    THREAD_LABEL_LIMIT = 64 /* at once on one thread */
};

/* Its text is the stack table's. */
typedef struct {
    const char *key;
    const char *value;
} ThreadLabel;

/* Equal sets of labels have one id, and 0 is the empty set. */
typedef struct {
    uint32_t index;
} LabelSetId;

typedef struct {
    int64_t time_ns;
    LabelSetId set;
} LabelChange;

typedef VEC(LabelChange) LabelChanges;

typedef struct {
    VEC(LabelChanges) threads;
    Interner sets;
    int64_t dropped_count; /* for the limit */
} ThreadLabels;

typedef struct {
    const ThreadLabel *items; /* in order of key */
    size_t count;
} LabelSet;

/* A value of "" takes the label off. */
void thread_labels_set(ThreadLabels *labels, const Recording *recording, uint32_t thread,
                       int64_t time_ns, ThreadLabel label);

/* `until_ns`, which may be NULL, gets a later time before which the set does not change. */
LabelSetId thread_labels_at(const ThreadLabels *labels, const Recording *recording, uint32_t thread,
                            int64_t time_ns, int64_t *until_ns);

LabelSet thread_labels_get(const ThreadLabels *labels, LabelSetId id);

/* The recording's, or NULL if no thread ever had a label. */
const ThreadLabels *thread_labels_of(const Recording *recording);

void thread_labels_clear(ThreadLabels *labels);
