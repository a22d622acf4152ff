/* Turns an interval's profile into requests that Pyroscope takes with its default limits. */
#pragma once

#include "server/push_series.h"

/* The body of each request, in JSON, in an array that frees them. A profile that is too large for
 * one is split by samples, and a part that cannot be made small enough is NULL. It changes the
 * profile, but none of its totals. */
GPtrArray *push_request_bodies(PushSeries *series, Subject subject, Profile *profile);
