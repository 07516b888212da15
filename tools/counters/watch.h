/* The course of a `hist` or `stat`: starts the command, if there is one, and waits for its end, the
 * end of the process, a signal or a deadline. */
#ifndef TOOLS_COUNTERS_WATCH_H
#define TOOLS_COUNTERS_WATCH_H

#include "tools/base/error.h"
#include "tools/target/launch.h"
#include "tools/target/target.h"

#include <stdio.h>

/* What the user asked for. With neither a command nor a pid, it is the whole machine. */
struct watch_options {
    char *const *command; /* or NULL */
    pid_t pid;            /* or 0 */
    uint64_t duration;    /* nanoseconds, or 0 */
    const char *output;   /* or NULL for stdout */
    bool as_json;
};

enum watch_ending {
    WATCH_GOES_ON,
    WATCH_TARGET_ENDED,
    WATCH_INTERRUPTED,
    WATCH_TIME_IS_UP,
    WATCH_FAILED,
};

struct watch {
    const struct watch_options *options;
    struct target target;
    struct launch launch;
    int process; /* readable once a running process has ended; or -1 */
    bool is_held;
    uint64_t start; /* on the monotonic clock */
    FILE *output;
    bool has_no_reader; /* such as `head`, which has seen enough: that is no failure */
};

/* These return false after an error. Open the counters on `target` between the two. */
bool watch_prepare(struct watch *watch, const struct watch_options *options, struct error *error);
bool watch_start(struct watch *watch, struct error *error);

/* Returns at `until` nanoseconds from the start at the latest, and may do so much earlier. With a
 * descriptor for `last`, the end of the target does not count, and its hanging up ends the wait. */
enum watch_ending watch_wait(struct watch *watch, uint64_t until, int last);

uint64_t watch_elapsed(const struct watch *watch);

/* False after an error. */
bool watch_flush(struct watch *watch, struct error *error);

/* Sees the command off and returns the status to exit with. Also after a failure. */
int watch_finish(struct watch *watch, enum watch_ending ending);

#endif
