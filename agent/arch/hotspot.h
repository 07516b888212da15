/* HotSpot's interpreter is one piece of code for all methods. This logs it with its unwind rules.
 */
#ifndef OTHER_PLUGINS_JVM_INTERPRETER_H
#define OTHER_PLUGINS_JVM_INTERPRETER_H

#include "agent/include/jitagent.h"

/* `code` has the range and the flags. */
void interpreter_load(struct jitagent_code code);

/* The same for the stubs through which interpreted and compiled code call each other. */
void interpreter_load_adapters(struct jitagent_code code);

#endif
