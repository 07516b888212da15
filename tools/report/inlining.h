/* What reports do with inlined functions besides showing them as frames. */
#ifndef TOOLS_REPORT_INLINING_H
#define TOOLS_REPORT_INLINING_H

#include "tools/formats/profile.h"

/* Makes every inlined function part of the line that called it. */
void inlining_fold(struct profile *profile);

/* The name of a function that `code` contains at no known place, if its mark `index` is of one;
 * otherwise 0. */
static inline uint32_t inlining_unplaced(const struct profile *profile,
                                         const struct profile_code *code, uint32_t index)
{
    const struct profile_mark *mark = &profile->marks.items[code->first_mark + index];
    return mark->offset == code->byte_count ? profile->positions.items[mark->position].function : 0;
}

#endif
