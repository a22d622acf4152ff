/* The edits that filters make to a profile. None changes an id, so items that no sample uses any
 * more stay in their arrays. */
#pragma once

#include "model/profile.h"

/* By location: whether a sample has it. */
bool *profile_used_locations(Arena *arena, const Profile *profile);

/* Keeps the samples for which `keeps` holds, with their values. It may change the sample. */
void profile_keep_samples(Profile *profile,
                          bool (*keeps)(Profile *profile, Sample *sample, void *context),
                          void *context);

/* Takes locations out of all stacks. `is_removed` is by location. Shared stacks stay shared. */
void profile_remove_frames(Profile *profile, const bool *is_removed);

/* Returns those of `lines` whose function is kept, which are added if they are not all. */
Span profile_keep_lines(Profile *profile, Span lines,
                        bool (*keeps)(const Profile *profile, const Function *function,
                                      void *context),
                        void *context);

/* Adds a location that is no place in the code, and only has a name. */
LocationId profile_add_named_frame(Profile *profile, TextId name, TextId file);

/* Adds a stack of one such frame. */
Span profile_add_named_stack(Profile *profile, const char *name);

/* Leaves each location only its outermost function. */
void profile_drop_inlines(Profile *profile, bool keeps_columns);

/* The address within its file, or as it is if there is no file. */
uint64_t profile_file_address(const Profile *profile, const Location *location);

#define LABEL_NO_STACK "[no stack]"
#define LABEL_NO_NAME "[no name]" /* of a frame that has no address either */

/* Afterwards each sample has a frame, and each frame a function with a name: for want of a better
 * one, `file+0xOFFSET` or the address. */
void profile_name_everything(Profile *profile);
