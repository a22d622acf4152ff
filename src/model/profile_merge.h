/* The sum of profiles, taken one at a time, so that it grows only with what is new in each.
 *
 * Samples with equal stacks and labels become one. A file that was loaded at different addresses is
 * one mapping, at the first of them. Values and variances add. */
#pragma once

#include "model/profile.h"

typedef struct ProfileSum ProfileSum;

typedef struct {
    bool is_negated;
    bool is_diff_base; /* its samples get PROFILE_BASE_LABEL */
    bool omits_ids;    /* the labels pid and tid, which differ between any two runs, are left out */
} ProfileTerm;

ProfileSum *profile_sum_new(void);
void profile_sum_free(ProfileSum *sum);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProfileSum, profile_sum_free)

/* `profile` is reconciled with the sum, which changes it and may fail, and is not needed after. */
bool profile_sum_add(ProfileSum *sum, Profile *profile, ProfileTerm term, GError **error);

/* Hands over the result of one or more terms, without the samples that are exactly zero. The sum
 * can then only be freed. */
Profile *profile_sum_finish(ProfileSum *sum);
