#include "base/build_id.h"

#include <glib.h>
#include <string.h>

BuildId build_id_from_bytes(const void *bytes, size_t size)
{
    BuildId id = {.size = (uint8_t)MIN(size, BUILD_ID_MAX_BYTES)};
    if (size)
        memcpy(id.bytes, bytes, id.size);
    return id;
}

bool build_id_equal(const BuildId *a, const BuildId *b)
{
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

char *build_id_format(const BuildId *id, char text[BUILD_ID_TEXT_BYTES])
{
    text[0] = '\0';
    for (size_t i = 0; i < id->size; i++)
        g_snprintf(text + 2 * i, 3, "%02x", id->bytes[i]);
    return text;
}
