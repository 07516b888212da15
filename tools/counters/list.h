/* `jitagent list`: the events that this machine lets this user count, each tried and not assumed.
 */
#ifndef TOOLS_COUNTERS_LIST_H
#define TOOLS_COUNTERS_LIST_H

#include "tools/base/error.h"

struct list_options {
    char *const *words; /* kinds, patterns or parts of names, ending with NULL; none for all */
    bool shows_unsupported;
    bool as_json;
};

/* False after an error. */
bool list_events(const struct list_options *options, struct error *error);

#endif
