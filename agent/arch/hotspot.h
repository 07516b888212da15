/* What the JVM plugin reads from HotSpot's machine code. */
#ifndef AGENT_ARCH_HOTSPOT_H
#define AGENT_ARCH_HOTSPOT_H

#include "agent/include/jitagent.h"

/* Logs the interpreter, which is one piece of code for all methods, with its unwind rules. `code`
 * has the range and the flags. */
void interpreter_load(struct jitagent_code code);

/* The same for the stubs through which interpreted and compiled code call each other. */
void interpreter_load_adapters(struct jitagent_code code);

/* In a compiled method: the offset after the last return between `start` and `end`, or `start`. */
uint32_t skip_returns(const uint8_t *code, uint32_t start, uint32_t end);

#endif
