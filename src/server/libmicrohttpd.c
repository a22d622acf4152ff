#include "server/libmicrohttpd.h"

#include "base/error.h"

#include <dlfcn.h>

Libmicrohttpd mhd;

bool libmicrohttpd_load(GError **error)
{
    void *library = dlopen(LIBMICROHTTPD_SONAME, RTLD_LAZY);
#define FIND(name) &&(mhd.name = dlsym(library, "MHD_" #name))
    return (library LIBMICROHTTPD_FUNCTIONS(FIND)) ||
           error_set(error, "serving needs libmicrohttpd: %s", dlerror());
}
