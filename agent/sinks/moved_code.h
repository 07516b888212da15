/* Perf maps and jitdumps are told of code that has moved as of new code, which takes its name. That
 * is looked up in the process's journal, so a process whose code never moves keeps no index. */
#ifndef AGENT_SINKS_MOVED_CODE_H
#define AGENT_SINKS_MOVED_CODE_H

#include "agent/include/jitagent.h"

#include <stdbool.h>

/* Describes the code that a move, logged just now, has put at `address`. The caller holds the
 * agent's lock, and `code` is valid until the next call. */
bool moved_code_describe(const void *address, size_t size, struct jitagent_code *code);

#endif
