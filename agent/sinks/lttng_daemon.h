/* Finds out whether LTTng-UST may be loaded without a wait.
 *
 * Its constructor waits three seconds for a session daemon that does not answer, with the loader's
 * lock held, so loading it on another thread would not spare the program either. */
#ifndef AGENT_SINKS_LTTNG_DAEMON_H
#define AGENT_SINKS_LTTNG_DAEMON_H

#include <stdbool.h>

/* True if neither the system's daemon nor the user's is there and silent for this long. */
bool lttng_daemons_answer(int milliseconds);

#endif
