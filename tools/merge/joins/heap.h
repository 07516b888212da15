/* Makes the heap view: the live bytes that each process has last logged for its allocation sites.
 */
#ifndef TOOLS_MERGE_JOINS_HEAP_H
#define TOOLS_MERGE_JOINS_HEAP_H

#include "tools/merge/joins/join.h"

extern const struct join heap_join;

#endif
