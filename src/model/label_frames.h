/* Turns labels into frames, for --tagroot and --tagleaf. */
#pragma once

#include "model/stack_filter.h"

/* A label's value as text, with a number in `unit`. The caller frees it. */
typedef char *(*LabelSpeller)(const Profile *profile, const Label *label, const char *unit);

/* Gives each sample a frame for each key, the first outermost. Its function is the label's value,
 * which is empty if the sample lacks the label, and its source file is the key. */
void label_frames_add(const StackFilter *filter, LabelSpeller spell, const char *unit,
                      Profile *profile);
