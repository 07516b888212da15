/* Brings a process's JIT code up to a time by reading on in its log. Only for machine.c. */
#ifndef TOOLS_SPACE_REPLAY_H
#define TOOLS_SPACE_REPLAY_H

#include "tools/space/state.h"

void replay_until(struct machine *machine, struct process *process, uint64_t time);

#endif
