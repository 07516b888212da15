/* Makes a profile of the events in a directory of code logs that has no samples beside it. */
#ifndef TOOLS_MERGE_LOGS_ALONE_H
#define TOOLS_MERGE_LOGS_ALONE_H

#include "tools/base/error.h"
#include "tools/formats/profile.h"

/* Only a recording tells which files a process had mapped, so frames outside logged code are
 * [unknown]. The profile is the caller's to free, also after an error. */
bool merge_logs_alone(const char *directory, struct profile *profile, struct error *error);

#endif
