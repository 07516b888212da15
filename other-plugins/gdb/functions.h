/* Describes each function of a registered object as jitagent.h wants it. */
#ifndef OTHER_PLUGINS_GDB_FUNCTIONS_H
#define OTHER_PLUGINS_GDB_FUNCTIONS_H

#include "agent/include/jitagent.h"
#include "other-plugins/gdb/object.h"

/* What `code` points at lasts until `take` returns. */
void object_each_function(const struct object *object, bool with_lines,
                          void (*take)(void *context, struct jitagent_code *code), void *context);

#endif
