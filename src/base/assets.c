#include "base/assets.h"

#include <string.h>

const Asset *assets_find(const char *name)
{
    for (const Asset *asset = ASSETS; asset->name; asset++) {
        if (strcmp(asset->name, name) == 0)
            return asset;
    }
    return NULL;
}
