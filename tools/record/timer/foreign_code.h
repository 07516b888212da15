/* In a running process the timer's signal lands on the stack in use, since a thread can be given
 * an alternate one only from within. A native coroutine may have no room for it. The runtime and
 * the system's libraries are known to make no such stacks, and of other code that is not known. */
#ifndef TOOLS_RECORD_TIMER_FOREIGN_CODE_H
#define TOOLS_RECORD_TIMER_FOREIGN_CODE_H

#include "common/runtimes.h"
#include "tools/base/error.h"

#include <sys/types.h>

/* False, after an error, if the process has loaded such a library. */
bool check_foreign_code(pid_t pid, const struct runtime *runtime, struct error *error);

#endif
