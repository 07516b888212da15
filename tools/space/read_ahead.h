/* Reads in the recorder what each window's merge would otherwise read again: the symbol tables and
 * the compressed DWARF of the files that stacks were unwound through. It stays with the recorder's
 * modules and goes with them; a merge borrows it (`read_before` in module.h). */
#ifndef TOOLS_SPACE_READ_AHEAD_H
#define TOOLS_SPACE_READ_AHEAD_H

#include "tools/space/module.h"

/* Does a little of what is left, since samples are waiting. What is too large is left to merges. */
void modules_read_ahead(struct modules *modules);

#endif
