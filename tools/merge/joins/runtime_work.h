/* Tells the garbage collector's and the JIT compiler's time from the rest of a runtime's. A
 * function that is known to be theirs also stands for what it calls, up to the next managed frame.
 */
#ifndef TOOLS_MERGE_JOINS_RUNTIME_WORK_H
#define TOOLS_MERGE_JOINS_RUNTIME_WORK_H

#include "tools/formats/profile.h"
#include "tools/space/machine.h"

/* What `thread` is busy with, when its stack ends in the node `stack`. */
enum code_kind runtime_work_at(const struct profile *profile, const struct thread *thread,
                               uint32_t stack);

/* Once all samples have their kinds, gives a runtime's functions that of the one part for which
 * they have run. */
void runtime_work_mark_functions(struct profile *profile);

#endif
