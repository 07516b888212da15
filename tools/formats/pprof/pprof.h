/* Reads a pprof file, gzipped or not, as a profile. */
#ifndef TOOLS_FORMATS_PPROF_PPROF_H
#define TOOLS_FORMATS_PPROF_PPROF_H

#include "tools/formats/profile.h"

/* By its name or its first bytes. A pipe is not looked into. */
bool path_is_pprof(const char *path);

/* Whether or not these succeed, the profile is the caller's to free. */
bool pprof_read(struct profile *profile, const char *path, struct error *error);
bool pprof_parse(struct profile *profile, const char *path, struct cursor bytes,
                 struct error *error);

/* Only its times, which is quicker. */
bool pprof_read_summary(struct profile_summary *summary, const char *path, struct error *error);

#endif
