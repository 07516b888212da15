/* What each window hands to the next: the allocation sites that its processes still have, with
 * their stacks as they were named at the time. They are the runtime events of a small profile. */
#ifndef TOOLS_MERGE_JOINS_SURVIVORS_H
#define TOOLS_MERGE_JOINS_SURVIVORS_H

#include "tools/formats/profile.h"

struct allocation_site {
    uint64_t number;
    uint64_t pid;
    uint64_t log; /* when the process's log began */
    uint64_t bytes;
    uint64_t samples;
    uint64_t time;  /* of the last change */
    uint32_t stack; /* 0 if it is not known */
    uint8_t end;
};

struct allocation_sites {
    VECTOR(struct allocation_site) all;
};

/* Adds the sites of the window before `trace`, and their stacks to `profile`. The trace keeps a
 * copy, so that it stands alone. False if it has a window before it whose sites are not at hand. */
bool survivors_take_over(const char *trace, struct profile *profile,
                         struct allocation_sites *sites);

/* Does nothing unless `trace` is a window, and the newest to be merged. */
bool survivors_hand_on(const char *trace, const struct profile *profile,
                       const struct allocation_sites *sites, struct error *error);

#endif
