/* The kernel's descriptions of its tracepoints. If tracefs is not mounted and we may mount it, we
 * do so without a mount point: nobody else sees that mount, and it ends with this process. So
 * its descriptor is process-wide. */
#ifndef TOOLS_PERF_EVENTS_TRACEFS_H
#define TOOLS_PERF_EVENTS_TRACEFS_H

#include "tools/base/error.h"

#include <stddef.h>

/* Why there is no root, with the next step; NULL if there is one. */
const char *tracefs_problem(void);

/* False after an error. */
bool tracefs_require(struct error *error);

/* A whole file such as "events/header_page", terminated, to be freed; or NULL, silently. `size`
 * may be NULL. */
char *tracefs_read(const char *path, size_t *size);

#endif
