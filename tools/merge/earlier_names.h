/* Merging again never loses a name: what a file that has gone can no longer tell is taken from the
 * profile that was made while it was there. */
#ifndef TOOLS_MERGE_EARLIER_NAMES_H
#define TOOLS_MERGE_EARLIER_NAMES_H

#include "tools/formats/profile.h"

/* Samples and events are matched by thread and time, so a profile of another recording gives
 * nothing. Returns whether anything was taken. */
bool keep_earlier_names(struct profile *profile, const struct profile *earlier);

#endif
