/* Keeps a machine that is followed for weeks from growing with all that ever ran on it. */
#ifndef TOOLS_SPACE_PRUNING_H
#define TOOLS_SPACE_PRUNING_H

#include "tools/space/machine.h"

/* Lets go of the modules and the roots that no live process has, and forgets the logs that are
 * gone. Nothing else may still point to a module. */
void machine_prune(struct machine *machine);

#endif
