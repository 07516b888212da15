/* Ends processes of whose end no record will tell. */
#ifndef TOOLS_RECORD_TRACE_VANISHED_H
#define TOOLS_RECORD_TRACE_VANISHED_H

#include "tools/record/sampler/synthesize.h"
#include "tools/space/machine.h"

/* Makes up the exit of each thread, if the machine has the process. */
void synthesize_end(const struct machine *machine, uint32_t pid, const struct synthesizer *ending);

/* A process whose exit record was lost, or came before its last sample, would stay for ever, with
 * its files and its container. This ends those that were gone at the last call too. */
void end_vanished_processes(struct machine *machine);

#endif
