/* Has the runtime list the methods that it has compiled: the rundown of an EventPipe session.
 *
 * Only a session that writes a stream gets one, and a profiler cannot start such a session. So the
 * plugin connects to its own process's diagnostics socket, as any other tool would. The thread that
 * serves that socket also delivers an attach, and must have returned from it. */
#ifndef CORECLR_PLUGIN_RUNDOWN_H
#define CORECLR_PLUGIN_RUNDOWN_H

#include "common/cursor.h"

enum rundown_event {
    RUNDOWN_METHOD = 144,
    RUNDOWN_IL_MAP = 150, /* comes just before its method */
};

typedef void rundown_callback(void *context, uint32_t id, struct cursor payload);

/* Returns what went wrong, or NULL. */
const char *rundown_read(rundown_callback *take_event, void *context);

#endif
