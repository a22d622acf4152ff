#include "channel/settings.h"

#include "channel/memory.h"

#include <string.h>

static const char DIGITS[] = "0123456789abcdef";

static char *put_hex(char *text, const void *bytes, size_t size)
{
    for (const uint8_t *byte = bytes; size--; byte++) {
        *text++ = DIGITS[*byte >> 4];
        *text++ = DIGITS[*byte & 15];
    }
    return text;
}

void channel_settings_format(const ChannelSettings *settings,
                             char text[CHANNEL_SETTINGS_TEXT_BYTES])
{
    *put_hex(text, settings, sizeof *settings) = '\0';
}

bool channel_settings_parse(const char *text, ChannelSettings *settings)
{
    if (strspn(text, DIGITS) != CHANNEL_SETTINGS_TEXT_BYTES - 1)
        return false;
    uint8_t *bytes = (uint8_t *)settings;
    for (size_t i = 0; i < sizeof *settings; i++, text += 2)
        bytes[i] =
            (uint8_t)((strchr(DIGITS, text[0]) - DIGITS) << 4 | (strchr(DIGITS, text[1]) - DIGITS));
    return settings->protocol == CHANNEL_PROTOCOL && settings->heap <= CHANNEL_HEAP_EXACT &&
           settings->lane_count >= 1 && settings->lane_count <= CHANNEL_MAX_LANES;
}

socklen_t channel_socket_address(const ChannelSettings *settings, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    char *end = stpcpy(address->sun_path + 1, "sonde-");
    end = put_hex(end, &settings->socket_number, sizeof settings->socket_number);
    return (socklen_t)(end - (char *)address);
}
