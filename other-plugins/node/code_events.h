/* Turns V8's JitCodeEvents into calls of jitagent.h. */
#ifndef OTHER_PLUGINS_NODE_CODE_EVENTS_H
#define OTHER_PLUGINS_NODE_CODE_EVENTS_H

#include "other-plugins/node/v8.h"

/* On the isolate's thread. The code that it has already is logged too. */
void code_events_subscribe(void *isolate);

#endif
