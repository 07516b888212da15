/* Source lines for optimised code. V8 gives offsets into scripts, but not which script an inlined
 * function's are in. So only those count that the function's own bytecode has too. */
#ifndef OTHER_PLUGINS_NODE_POSITIONS_H
#define OTHER_PLUGINS_NODE_POSITIONS_H

#include "agent/include/jitagent.h"
#include "other-plugins/node/v8.h"

/* Takes the three kinds of event that make up a table of positions. It comes before its code. */
void positions_take(struct v8_event *event);

/* Keeps the table of the bytecode that `event` adds, under the name of its function. */
void positions_name_bytecode(const struct v8_event *event, const char *name);

/* Gives the code that `event` adds its lines, if it has any. The caller frees the result. */
void *positions_add_lines(const struct v8_event *event, struct jitagent_code *code);

#endif
