/* Charges samples to the JIT compiler while their thread compiled. Mono's compiler is in the same
 * stripped file as the rest of it, so only the time tells. */
#ifndef TOOLS_MERGE_JOINS_COMPILATIONS_H
#define TOOLS_MERGE_JOINS_COMPILATIONS_H

#include "tools/merge/joins/join.h"

extern const struct join compilations_join;

#endif
