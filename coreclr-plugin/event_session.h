/* Turns on the runtime events that the agent's settings wish for.
 *
 * They have an EventPipe session apart from that of the methods, which must never have a gap. The
 * runtime delivers an event once for each session that wants it and does not say for which, so the
 * two share no keyword. The caller makes one call at a time. */
#ifndef CORECLR_PLUGIN_EVENT_SESSION_H
#define CORECLR_PLUGIN_EVENT_SESSION_H

#include <stdint.h>

/* `code_keywords` are those of the other session. */
void event_session_follow_wishes(uint64_t code_keywords);
void event_session_stop(void);

#endif
