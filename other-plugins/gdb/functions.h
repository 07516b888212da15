/* Describes each function of a registered object as jitagent.h wants it. */
#ifndef GDB_PLUGIN_FUNCTIONS_H
#define GDB_PLUGIN_FUNCTIONS_H

#include "agent/include/jitagent.h"
#include "gdb-plugin/object.h"

/* What `code` points at lasts until `take` returns. */
void object_each_function(const struct object *object, bool with_lines,
                          void (*take)(void *context, struct jitagent_code *code), void *context);

#endif
