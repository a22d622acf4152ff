/* How much of a track's time was CPU, and how much waiting.
 *
 * Where context switches were recorded, CPU time is the time on a thread less its waits. Otherwise
 * it is that of the thread's samples. A fiber that is switched out, and a pause of the recording,
 * count as neither. */
#pragma once

#include "model/zone_table.h"

typedef struct {
    int64_t cpu_ns;
    int64_t wait_ns;
} ZoneReading;

typedef struct ZoneMeter ZoneMeter;

ZoneMeter *zone_meter_new(Recording *recording);
void zone_meter_free(ZoneMeter *meter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZoneMeter, zone_meter_free)

bool zone_meter_is_exact(const Recording *recording);
bool zone_meter_knows_cpu(const Recording *recording);
bool zone_meter_knows_waits(const Recording *recording);

/* Only the difference of two readings of a track has a meaning. A track's readings must follow each
 * other, at times that never fall. */
ZoneReading zone_meter_read(ZoneMeter *meter, const ZoneTrack *track, int64_t time_ns);
