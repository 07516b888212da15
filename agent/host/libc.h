/* What an old C library may lack in a process that has the agent preloaded. */
#ifndef AGENT_HOST_LIBC_H
#define AGENT_HOST_LIBC_H

#include <dlfcn.h>
#include <stdbool.h>

/* False under a glibc before 2.34 in a program without libdl, which is no runtime; the functions
 * of <dlfcn.h> must not be called then. See agent/host/old_glibc.h. */
static inline bool libc_can_load_libraries(void)
{
    void *(*volatile function)(const char *, int) = dlopen;
    return function != 0;
}

#endif
