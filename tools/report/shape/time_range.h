/* Cuts a profile down to a range of time. */
#ifndef TOOLS_REPORT_SHAPE_TIME_RANGE_H
#define TOOLS_REPORT_SHAPE_TIME_RANGE_H

#include "tools/base/dates.h"
#include "tools/formats/profile.h"

struct time_bound {
    enum {
        BOUND_NONE,
        BOUND_AFTER_START,
        BOUND_BEFORE_END,
        BOUND_DATE,
        BOUND_TIME_OF_DAY,
    } base;
    uint64_t nanoseconds; /* for a date, since 1970 */
    struct typed_date time_of_day;
};

/* Turns the bounds that are set into dates, for recordings between two moments on the wall clock. A
 * time of day is the last such in them; as the end of a range, the first after its start. */
void date_range(struct time_bound *from, struct time_bound *to, uint64_t start, uint64_t end);

/* A wait counts for as much of it as lies in the range. A range outside the recording is an error.
 */
bool keep_time_range(struct profile *profile, struct time_bound from, struct time_bound to,
                     struct error *error);

#endif
