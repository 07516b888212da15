/* Tells when a target and all that it has started have ended, wherever those have moved in the tree
 * of processes: an inherited perf event hangs up when its last heir is gone. */
#ifndef TOOLS_COUNTERS_DESCENDANTS_H
#define TOOLS_COUNTERS_DESCENDANTS_H

#include "tools/base/error.h"
#include "tools/counters/counter.h"

/* All zeros follows nobody. */
struct descendants {
    struct counters events;
    VECTOR(void *) pages;
    size_t ended; /* so many of the descriptors have hung up */
};

/* Follows one more target. False after an error. */
bool descendants_follow(struct descendants *descendants, struct target target, struct error *error);

/* A descriptor that hangs up when some of those who are left have ended; -1 if nobody is left. */
int descendants_left(struct descendants *descendants);

void descendants_close(struct descendants *descendants);

#endif
