/* Whose code each function of a profile is, and where each sample's time went.
 *
 * What the merge has read in the program's own files is in each module's `origin`. The rest goes by
 * the paths and names in the table of runtimes, so it needs nothing but the profile. */
#ifndef TOOLS_FORMATS_ORIGINS_H
#define TOOLS_FORMATS_ORIGINS_H

#include "tools/formats/profile.h"

/* Sets the origins of all codes, inlined functions and samples. `patterns` are those of --mine, or
 * NULL. */
void origins_assign(struct profile *profile, const char *patterns);

/* Of the function that is inlined at `position`, or else of the code's own. */
static inline enum code_origin origin_of(const struct profile *profile, uint32_t code,
                                         uint32_t position)
{
    if (position < profile->position_origins.count && profile->position_origins.items[position])
        return profile->position_origins.items[position];
    return code < profile->code_origins.count ? profile->code_origins.items[code] : ORIGIN_UNKNOWN;
}

/* A method that awaits in a logical stack runs in no tier, but it is somebody's like any other. */
static inline bool code_is_awaiting(const struct profile_code *code)
{
    return code->kind == CODE_UNKNOWN && code->flags == CODE_IS_MANAGED;
}

bool profile_has_own_code(const struct profile *profile);

const char *origin_name(unsigned origin);

#endif
