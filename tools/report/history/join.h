/* Makes one profile of many, such as the windows of a recording. Its clock is the wall's. */
#ifndef TOOLS_REPORT_HISTORY_JOIN_H
#define TOOLS_REPORT_HISTORY_JOIN_H

#include "tools/formats/profile.h"

struct join;

/* The profile is the caller's to free, after `join_end`. */
struct join *join_begin(struct profile *whole);

/* Add the parts in order of time. One without a date follows right after those before it. What
 * parts have in common is kept once, and of a process's heap only the last state. */
bool join_add(struct join *join, const struct profile *part, struct error *error);

void join_end(struct join *join);

#endif
