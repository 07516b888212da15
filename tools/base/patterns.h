/* Lists of the shell's patterns, as the table of runtimes has them. */
#ifndef TOOLS_BASE_PATTERNS_H
#define TOOLS_BASE_PATTERNS_H

#include "common/basics.h"

#include <fnmatch.h>

/* The list may end early, with NULL. */
static inline bool matches_any(const char *const patterns[], size_t count, const char *name)
{
    for (size_t i = 0; i < count && patterns[i]; i++) {
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    }
    return false;
}

#define MATCHES_ANY(array, name) matches_any(array, COUNT_OF(array), name)

#endif
