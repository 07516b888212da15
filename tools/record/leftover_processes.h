/* The recorded processes that outlive the recording. They are only reported, never signalled. */
#ifndef TOOLS_RECORD_LEFTOVER_PROCESSES_H
#define TOOLS_RECORD_LEFTOVER_PROCESSES_H

#include "tools/space/machine.h"

struct leftovers {
    VECTOR(uint32_t) pids;
};

/* The processes that had not exited by the last record, other than the command itself. */
struct leftovers leftovers_find(const struct machine *machine, uint32_t command_pid);

/* Gives one warning for those that still run a moment later, and frees the list. */
void leftovers_report(struct leftovers *leftovers);

#endif
