/* A library that brings dozens of others with it is loaded when first needed, so that no other
 * command pays for it. It stays loaded, since those others cannot all be unloaded. */
#ifndef TOOLS_BASE_LATE_LIBRARY_H
#define TOOLS_BASE_LATE_LIBRARY_H

#include "tools/base/error.h"

#include <dlfcn.h>

#define FUNCTION(library, name) ((__typeof__(name) *)dlsym(library, #name))

/* `package` is Debian's. */
static inline void *load_library(const char *name, const char *package, struct error *error)
{
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        error_set(error, "%s; install %s", dlerror(), package);
    return library;
}

static inline void *load_curl(struct error *error)
{
    return load_library("libcurl.so.4", "libcurl4", error);
}

#endif
