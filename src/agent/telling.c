#include "agent/telling.h"

#include "agent/stack.h"

#include <sonde.h>

enum {
    MAX_STACK_TRIES = 2,
    MAX_CONTINUATION_BYTES = 3, /* of a character in UTF-8 */
};

size_t telling_length(const char *text)
{
    size_t length = text ? strnlen(text, SONDE_MAX_TEXT_BYTES) : 0;
    if (length == SONDE_MAX_TEXT_BYTES) {
        for (int i = 0; i < MAX_CONTINUATION_BYTES && (text[length] & 0xc0) == 0x80; i++)
            length--;
    }
    return length;
}

char *telling_copy(char *to, const char *text, size_t length)
{
    if (length)
        memcpy(to, text, length);
    to[length] = '\0';
    return to + length + 1;
}

/* A stack and the modules that it announces may use up the room. They will not a second time. */
Lane *telling_acquire(LanePurpose purpose, size_t size_bytes, const void *site, uint32_t *slot)
{
    for (int tries = 0;; tries++) {
        Lane *lane = lane_acquire(purpose);
        *slot = CHANNEL_NO_STACK;
        if (!lane || !site || tries == MAX_STACK_TRIES)
            return lane;
        *slot = stack_report_here(lane, site);
        if (likely(ring_has_room(&lane->ring, 2 * (size_bytes + sizeof(uint64_t)))))
            return lane;
        lane_release(lane);
    }
}
