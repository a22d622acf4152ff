/* What the events that carry the program's text have in common. Signal-safe. */
#pragma once

#include "agent/lane.h"

/* How much of a text from the API is kept, without its NUL. It is not cut inside a character. */
size_t telling_length(const char *text);

/* Copies that much and a NUL. Returns the place after it. */
char *telling_copy(char *to, const char *text, size_t length);

/* As lane_acquire(), for an event of up to CHANNEL_MAX_EVENT_BYTES that comes with this thread's
 * stack, unless `site` is NULL. The purpose must not be LANE_TO_END. */
Lane *telling_acquire(LanePurpose purpose, size_t size_bytes, const void *site, uint32_t *slot);
