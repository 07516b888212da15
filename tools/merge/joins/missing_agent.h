/* Tells the user why a runtime's compiled code has no names. */
#ifndef TOOLS_MERGE_NAMES_MISSING_AGENT_H
#define TOOLS_MERGE_NAMES_MISSING_AGENT_H

#include "tools/merge/joins/samples.h"

/* As the process ends. It warns only if the agent should have come up, and once for each reason. */
void explain_missing_agent(struct sample_merger *merger, const struct process *process);

#endif
