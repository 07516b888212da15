/* Gets the timer library into a running process. Both functions are false after an error. */
#ifndef TOOLS_RECORD_TIMER_ATTACH_H
#define TOOLS_RECORD_TIMER_ATTACH_H

#include "common/runtimes.h"
#include "tools/base/error.h"
#include "tools/record/timer/ring.h"

/* Whether that can be done at all. It sets the user that the process runs as. */
bool timer_attach_check(pid_t pid, const struct runtime *runtime, uid_t *user, struct error *error);

/* Returns once the threads of `reader->only_pid` have their timers. */
bool timer_attach(struct timer_reader *reader, const struct runtime *runtime, struct error *error);

#endif
