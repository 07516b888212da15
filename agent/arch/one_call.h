/* For a function of the host's that may be called only once, when both we and the host may want to.
 * A jump is written over it, which also catches calls that were bound statically or by dlsym. */
#ifndef AGENT_ARCH_ONE_CALL_H
#define AGENT_ARCH_ONE_CALL_H

#include <stdbool.h>

/* `call` makes our call of `function`, and later ones go to `replacement`. No other thread may be
 * in it. False, with nothing called, if the system forbids writing to code. */
bool call_once_and_replace(void *function, void (*call)(void), void (*replacement)(void));

#endif
