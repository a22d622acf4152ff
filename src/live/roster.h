/* The ids, names and labels of threads, for as long as their samples may still come. */
#pragma once

#include "model/profile.h"

typedef struct Roster Roster;

Roster *roster_new(void);
void roster_free(Roster *roster);

/* Takes in any record. `table` has its strings. */
void roster_add(Roster *roster, const StackTable *table, const TraceRecord *record);

/* Replaces `tag` with all that labels a sample of this thread at this time. */
void roster_tag(const Roster *roster, ThreadKey key, int64_t time_ns, GString *tag);

/* Adds the labels that a tag stands for, as profile_select() gives them. It may be empty. */
Span roster_add_labels(Profile *profile, const char *tag, size_t size);

/* Whether every process had ended by this time. */
bool roster_is_over(const Roster *roster, int64_t time_ns);
