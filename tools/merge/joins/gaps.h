/* Counts what a recording misses: lost samples, and times when the kernel throttled an event. */
#ifndef TOOLS_MERGE_JOINS_GAPS_H
#define TOOLS_MERGE_JOINS_GAPS_H

#include "tools/merge/joins/join.h"

extern const struct join gaps_join;

#endif
