/* The agent's only output to the user: single lines on the stderr that the host started with. */
#ifndef AGENT_HOST_WARNING_H
#define AGENT_HOST_WARNING_H

#include "common/basics.h"

/* Notes which file stderr is. Called when the library is loaded. */
void warning_init(void);

/* Never blocks or raises a signal, and says nothing once descriptor 2 is another file. */
void warning(const char *format, ...) PRINTF_LIKE(1);

#endif
