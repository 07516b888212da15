/* Cuts a profile down to a range of time. */
#ifndef TOOLS_REPORT_SHAPE_TIME_RANGE_H
#define TOOLS_REPORT_SHAPE_TIME_RANGE_H

#include "tools/formats/profile.h"

struct time_bound {
    enum {
        BOUND_NONE,
        BOUND_AFTER_START,
        BOUND_BEFORE_END,
    } base;
    uint64_t nanoseconds;
};

/* A wait counts for as much of it as lies in the range. A range outside the recording is an error.
 */
bool keep_time_range(struct profile *profile, struct time_bound from, struct time_bound to,
                     struct error *error);

#endif
