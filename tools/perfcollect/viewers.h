/* Shows traces with other projects' viewers. False after an error. */
#ifndef TOOLS_PERFCOLLECT_VIEWERS_H
#define TOOLS_PERFCOLLECT_VIEWERS_H

#include "tools/base/error.h"
#include "tools/formats/archive.h"
#include "tools/perfcollect/lttng_session.h"

#include <stdatomic.h>

/* babeltrace2, or else babeltrace; NULL after an error if neither is installed. */
const char *find_babeltrace(struct error *error);

bool view_with_babeltrace(struct archive *archive, struct error *error);

/* `perf report`, with blanks between the user's `options` for it. `processes` may be NULL. */
bool view_with_perf(struct archive *archive, const char *graph_type, const char *processes,
                    const char *options, struct error *error);

/* Prints the session's events as they come, until `is_over` or until nobody reads them. */
bool view_live(struct lttng_session *session, const atomic_bool *is_over, struct error *error);

#endif
