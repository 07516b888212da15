/* An LTTng session of our own, driven through the lttng command. It has a name that no other has,
 * and a cleanup guard destroys it if we do not get to. */
#ifndef TOOLS_PERFCOLLECT_LTTNG_SESSION_H
#define TOOLS_PERFCOLLECT_LTTNG_SESSION_H

#include "tools/base/cleanup_guard.h"
#include "tools/base/error.h"
#include "tools/perfcollect/event_sets.h"
#include "tools/target/target.h"

/* All zeros is none. */
struct lttng_session {
    char name[64];
    char *directory; /* that its trace is written to */
    struct cleanup_guard cleanup_guard;
    char *problem;  /* why the last step failed */
    bool is_silent; /* the daemon has left an order unanswered */
};

/* Starts recording into a new directory under `parent`, from the process `pid` and the `further`
 * ones, or from all if that is 0. After a failure there is a `problem`. `lttng_session_end` must
 * follow in any case. */
bool lttng_session_start(struct lttng_session *session, const char *parent,
                         const struct event_choice *choice, pid_t pid, struct pid_list further,
                         struct error *error);

/* Closes the trace so far, as a directory under DIRECTORY/archives. */
bool lttng_session_rotate(struct lttng_session *session);

/* Writes out what is buffered, warns of what was lost, and destroys the session. */
void lttng_session_end(struct lttng_session *session);

/* Whether any trace under the directory has an event, going by LTTng's index files. */
bool lttng_trace_has_events(const char *directory);

#endif
