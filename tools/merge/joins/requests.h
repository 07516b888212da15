/* Joins requests and tasks to samples and events: their labels and logical stacks, the table of
 * requests, and the await view. It comes after the labels, which bring its facts. */
#ifndef TOOLS_MERGE_JOINS_REQUESTS_H
#define TOOLS_MERGE_JOINS_REQUESTS_H

#include "tools/merge/joins/join.h"

extern const struct join requests_join;

#endif
