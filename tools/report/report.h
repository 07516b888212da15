/* The report stage: a profile in, one format out. */
#ifndef TOOLS_REPORT_REPORT_H
#define TOOLS_REPORT_REPORT_H

#include "tools/formats/profile.h"
#include "tools/report/options.h"

/* The formats' names, ending with NULL. */
extern const char *const report_formats[];

/* `format` is an index into them, and `path` is NULL for stdout. */
bool report(const struct profile *profile, struct report_options options, size_t format,
            const char *path);

/* The overview and the hottest methods, on stderr. */
void report_summary(const struct profile *profile);

#endif
