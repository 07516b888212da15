/* The files that an archive has for other tools, made from our profile. Both functions return how
 * many they wrote, and warn about those that they could not. */
#ifndef TOOLS_PERFCOLLECT_CONTENTS_H
#define TOOLS_PERFCOLLECT_CONTENTS_H

#include "tools/base/error.h"
#include "tools/base/roots.h"
#include "tools/formats/profile.h"

/* perf-PID.map for each process, with the JIT code that is on any of its stacks. */
size_t write_perf_maps(const struct profile *profile, const char *folder, struct error *error);

/* debuginfo/BUILD_ID/NAME.debuginfo for each native file on any stack: its separate debug file if
 * there is one, or else the file itself with what symbols it has. */
size_t write_debug_info(const struct profile *profile, const struct roots *roots,
                        const char *folder, struct error *error);

#endif
