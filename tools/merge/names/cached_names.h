/* Names the unnamed native frames of a finished profile from the cache of symbols. That needs no
 * trace and no binary, so it works on any machine. */
#ifndef TOOLS_MERGE_NAMES_CACHED_NAMES_H
#define TOOLS_MERGE_NAMES_CACHED_NAMES_H

#include "tools/formats/profile.h"

/* Returns whether it has named any. */
bool name_from_cache(struct profile *profile);

#endif
