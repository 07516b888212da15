/* The names that frames have when they are added up by type, namespace or module. */
#ifndef TOOLS_REPORT_SHAPE_GROUPS_H
#define TOOLS_REPORT_SHAPE_GROUPS_H

#include "tools/formats/profile.h"

enum grouping {
    GROUP_METHOD,
    GROUP_TYPE,
    GROUP_NAMESPACE,
    GROUP_MODULE,
    GROUP_COUNT,
};

/* Ends with NULL. */
extern const char *const grouping_names[];

/* Of the function that is inlined at `position`, or else of the code's own; the caller frees it.
 * One that has no type or no namespace goes by its module, in brackets. */
char *group_name(const struct profile *profile, enum grouping grouping, uint32_t code,
                 uint32_t position);

#endif
