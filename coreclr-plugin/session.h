/* Turns the runtime's events on and off. */
#ifndef CORECLR_PLUGIN_SESSION_H
#define CORECLR_PLUGIN_SESSION_H

#include "coreclr-plugin/profiling_api.h"

#include <stdbool.h>

/* For the whole life of a process that starts with us. */
hresult session_start_for_good(void);

/* Carries out what a recorder sent with an attach: PLUGIN_ATTACH_START and the agent's options, or
 * PLUGIN_ATTACH_STOP. In a process that started with us, only runtime events change. It waits a
 * bounded time for that to be done, except for logging the code from before the attach. While that
 * goes on, it does nothing and returns false. An empty request only asks whether it does. */
bool session_obey(const char *request);

/* A callback may still be under way after a stop, and would open a log that nobody has asked for.
 * So it logs only if `enter` is true, and calls `leave` in either case. */
bool session_enter(void);
void session_leave(void);

#endif
