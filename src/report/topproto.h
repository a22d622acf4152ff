/* The rows of top, as a profile. */
#pragma once

#include "report/report.h"

/* One sample of one frame for each row, with the types "cum" and "flat". They are in the profile's
 * own unit, which loses nothing, unless the options name another. */
Profile *topproto_new(const Profile *profile, const ReportOptions *options);
