/* --mine, --group, --from and --to. They rewrite the profile, so every format obeys them alike. */
#ifndef TOOLS_REPORT_SHAPE_SHAPE_H
#define TOOLS_REPORT_SHAPE_SHAPE_H

#include "tools/report/shape/groups.h"
#include "tools/report/shape/time_range.h"

struct shape {
    const char *mine; /* patterns, which may be none; NULL for all frames */
    enum grouping grouping;
    struct time_bound from, to;
    bool sorts_by_total; /* for whoever prints */
};

bool shape_profile(struct profile *profile, const struct shape *shape, struct error *error);

/* Only the range and the patterns, for a page, which has switches for the rest. */
bool shape_choose(struct profile *profile, const struct shape *shape, struct error *error);

#endif
