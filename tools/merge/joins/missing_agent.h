/* Tells the user why a runtime's compiled code has no names: as its process ends, only if the agent
 * should have come up, and once for each reason. */
#ifndef TOOLS_MERGE_JOINS_MISSING_AGENT_H
#define TOOLS_MERGE_JOINS_MISSING_AGENT_H

#include "tools/merge/joins/join.h"

extern const struct join missing_agent_join;

#endif
