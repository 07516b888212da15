/* Turns V8's JitCodeEvents into calls of jitagent.h. */
#ifndef NODE_PLUGIN_CODE_EVENTS_H
#define NODE_PLUGIN_CODE_EVENTS_H

#include "node-plugin/v8.h"

/* On the isolate's thread. The code that it has already is logged too. */
void code_events_subscribe(void *isolate);

#endif
