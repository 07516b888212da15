/* A .trace.zip as the input of `merge` and of the commands that read a profile. */
#ifndef TOOLS_CLI_ARCHIVES_H
#define TOOLS_CLI_ARCHIVES_H

#include "tools/merge/merge.h"

/* Like `merge`, for an input that is an archive. One of ours gives the profile that it holds, since
 * its binaries may be gone, unless there are further logs or kernel symbols. */
bool merge_archive(const struct merge_options *options, struct profile *profile);

/* Reads a stored profile and repeats the warnings of its merge. */
bool read_profile_with_notes(struct profile *profile, const char *path);

#endif
