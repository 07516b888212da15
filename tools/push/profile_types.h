/* What stores call each view. */
#ifndef TOOLS_PUSH_PROFILE_TYPES_H
#define TOOLS_PUSH_PROFILE_TYPES_H

#include "tools/report/export/pprof_writer.h"

struct profile_type {
    const char *family; /* Pyroscope's __name__ */
    struct value_type amount, period;
    const char *count;   /* the sample type of the number of samples, where that means something */
    bool has_no_amounts; /* so each sample counts as 1 */
};

enum {
    EVENT_TYPE_SIZE = 64
};

/* For the view's event. The type of a perf event may borrow `name`. */
struct profile_type profile_type_of(const struct view *view, char name[EVENT_TYPE_SIZE]);

bool profile_type_is_cpu_time(const struct profile_type *type);

/* Makes it a name that every version of Pyroscope takes for a label or a type. */
void make_legal_name(char *name);

#endif
