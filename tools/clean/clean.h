/* Finds and removes what the agent wrote for processes that have ended. Nothing else is touched,
 * no link is followed, and a file in doubt stays. */
#ifndef TOOLS_CLEAN_CLEAN_H
#define TOOLS_CLEAN_CLEAN_H

#include "tools/base/error.h"

#include <stddef.h>
#include <stdint.h>

struct clean_options {
    const char *directory; /* NULL for the one that the agent would use */
    bool only_counts;
    bool lists; /* each path on stdout */
};

struct clean_totals {
    size_t files;
    uint64_t bytes;
    size_t kept; /* because a running process needs them */
};

/* JITAGENT_DIR or its default, to be freed. */
char *agent_directory(bool *is_default);

/* False after an error; it has then done what it could. */
bool clean(const struct clean_options *options, struct clean_totals *totals, struct error *error);

#endif
