/* Gives every sample and runtime event the labels of its thread, and hands the threads' facts to
 * the other joins. A batch is logged after the moments that it tells of, so this reads the logs
 * again once everything else is in the profile. */
#ifndef TOOLS_MERGE_JOINS_LABELS_H
#define TOOLS_MERGE_JOINS_LABELS_H

#include "tools/merge/joins/join.h"

extern const struct join labels_join;

#endif
